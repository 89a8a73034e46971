"""Make a recognizer of a plain function, a scikit-learn estimator or an ONNX file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias, overload

from recognizers.contract import Recognizer
from recognizers.guard import ContractError

__all__ = ["Adaptable", "adapted", "is_onnx", "recognizer"]


class Estimator(Protocol):
    def predict(self, features: Any, /) -> Any: ...


Adaptable: TypeAlias = Recognizer | Callable[..., Any] | Estimator | str | Path


@overload
def recognizer(own: Adaptable, /, **declared: Any) -> Recognizer: ...
@overload
def recognizer(**declared: Any) -> Callable[[Adaptable], Recognizer]: ...
def recognizer(own: Any = None, /, **declared: Any) -> Any:
    """A recognizer of a function, an estimator or an ONNX file, with what is declared of it. Also a decorator."""
    if own is None:
        return partial(recognizer, **declared)
    # Imported here, since pandas and numba are slow to load.
    from recognizers.adapters.estimator import estimator_recognizer
    from recognizers.adapters.function import FunctionRecognizer
    from recognizers.adapters.onnx_file import onnx_recognizer

    if is_onnx(own):
        return onnx_recognizer(Path(own), **declared)
    if not _needs_adapter(own):
        raise ContractError(f"{own!r:.80} is not a function, a fitted estimator or the path of an ONNX file.")
    return estimator_recognizer(own, **declared) if hasattr(own, "predict") else FunctionRecognizer(own, **declared)


def adapted(own: Any) -> Any:
    """A recognizer, if it is something that one can be made of. Anything else is given back."""
    return recognizer(own) if is_onnx(own) or _needs_adapter(own) else own


def is_onnx(own: object) -> bool:
    return isinstance(own, str | Path) and str(own).lower().endswith(".onnx") and not Path(own).is_dir()


def _needs_adapter(own: object) -> bool:
    return not (isinstance(own, type) or hasattr(own, "open")) and (callable(own) or hasattr(own, "predict"))
