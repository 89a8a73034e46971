"""A recognizer's settings from a preset and from what the user typed."""

import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from recognizers.learning import Trainable
from simharness.errors import InputError, suggestion


def settings_for(recognizer: Trainable, preset: str | None, given: Mapping[str, Any]) -> dict[str, Any]:
    name = recognizer.registered_name()
    if preset is not None and preset not in recognizer.presets:
        advice = suggestion(preset, recognizer.presets) if recognizer.presets else "It has none."
        raise InputError(f"'{preset}' is not a preset of {name}. {advice}")
    parameters = inspect.signature(type(recognizer), eval_str=True).parameters
    settings = recognizer.get_params() | dict(recognizer.presets[preset] if preset else {})
    for key, value in given.items():
        if (parameter := parameters.get(key.replace("-", "_"))) is None:
            advice = suggestion(key, parameters) if parameters else "It has none."
            raise InputError(f"'{key}' is not a setting of {name}. {advice}")
        settings[parameter.name] = _typed(parameter, value)
    return settings


def _typed(parameter: inspect.Parameter, value: Any) -> Any:
    annotated = parameter.annotation is not parameter.empty
    adapter: TypeAdapter[Any] = TypeAdapter(parameter.annotation if annotated else type(parameter.default))
    if isinstance(value, str):
        names = json.dumps([each.strip(" '") for each in value.strip("[]").split(",")])
        for text in (value, f"[{value}]", names):  # a list may be typed without its brackets or quotes
            with suppress(ValidationError):
                return adapter.validate_json(text)
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise InputError(f"{parameter.name}={value}: {error.errors()[0]['msg']}.") from None
