"""A torch network as a model's arrays, and back. It needs torch."""

from collections.abc import Callable
from typing import Any

import torch

from recognizers.learning.files import Arrays

_PREFIX = "network."


def arrays_of(network: Any) -> Arrays:
    return {_PREFIX + name: values.detach().cpu().numpy() for name, values in network.state_dict().items()}


def restored(make: Callable[[], Any], arrays: Arrays) -> Any:
    """The network that `make` gives, with these weights, ready to answer."""
    state = {
        name.removeprefix(_PREFIX): torch.tensor(values) for name, values in arrays.items() if name.startswith(_PREFIX)
    }
    try:
        with torch.device("meta"):  # a stranger's settings may ask for more memory than the weights account for
            shapes = {name: values.shape for name, values in make().state_dict().items()}
    except RuntimeError as error:
        raise ValueError(str(error)) from None
    if shapes != {name: values.shape for name, values in state.items()}:
        raise ValueError("its weights do not fit its settings")
    network = make()
    network.load_state_dict(state)
    return network.eval().requires_grad_(False)


def parameters_in(network: Any) -> int:
    return sum(each.numel() for each in network.parameters())
