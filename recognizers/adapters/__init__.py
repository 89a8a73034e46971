"""Make a recognizer of a plain function, a scikit-learn estimator or an ONNX file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias, overload

from recognizers.contract import Recognizer

__all__ = ["Adaptable", "adapted", "recognizer"]


class Estimator(Protocol):
    def predict(self, features: Any, /) -> Any: ...


Adaptable: TypeAlias = Recognizer | Callable[..., Any] | Estimator | str | Path


@overload
def recognizer(own: Adaptable, /, **declared: Any) -> Recognizer: ...
@overload
def recognizer(**declared: Any) -> Callable[[Adaptable], Recognizer]: ...
def recognizer(own: Any = None, /, **declared: Any) -> Any:
    """A recognizer of a function, an estimator or an ONNX file, with what is declared of it. Also a decorator."""
    from recognizers.adapters.function import FunctionRecognizer

    if own is None:
        return partial(recognizer, **declared)
    return FunctionRecognizer(own, **declared)


def adapted(own: Any) -> Any:
    """A recognizer, if it is something that one can be made of. Anything else is given back."""
    if isinstance(own, type) or hasattr(own, "open"):
        return own
    return recognizer(own) if callable(own) else own
