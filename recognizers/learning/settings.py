"""Checks of a recognizer's settings, which may come from a user's hand or from a stranger's model."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from recognizers.learning.contract import TrainingError


def check_settings(settings: Any, ranges: Mapping[str, tuple[float, float]]) -> None:
    """Each must suit its annotation and its range. It also takes that type, since JSON has no tuples."""
    for name, adapter in _adapters(settings.__class__).items():
        value = getattr(settings, name)
        try:
            setattr(settings, name, adapter.validate_python(value))
        except ValidationError as error:
            raise TrainingError(f"{name}={value}: {error.errors()[0]['msg']}.") from None
    for name, (low, high) in ranges.items():
        if not low <= getattr(settings, name) <= high:
            raise TrainingError(f"{name} must be from {low} to {high}, not {getattr(settings, name)}.")


@cache
def _adapters(owner: Any) -> dict[str, TypeAdapter[Any]]:
    parameters = inspect.signature(owner, eval_str=True).parameters
    return {name: TypeAdapter(parameter.annotation) for name, parameter in parameters.items()}
