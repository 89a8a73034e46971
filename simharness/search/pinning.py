"""Write one drawn flight as a scenario that leaves nothing to chance."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML

from simharness.documents.fields import Model
from simharness.scenario.plan import Branch, Plan, Task, fields_of
from simharness.vehicles.loading import VehicleField

PARTS = ("start", "weather", "pilot", "sensor", "arena", "camera")
MARK = "# Found by simharness falsify"


def pinned(plan: Plan, rounded: bool = False) -> dict[str, Any]:
    """The data of a file that flies this very flight or, rounded, one very like it. It expects nothing."""
    kept = plan.scenario.model_dump(
        mode="json", by_alias=True, exclude_unset=True, exclude={"vehicle", "steps", "expect", "description", *PARTS}
    )
    parts = {name: values for name in PARTS if (values := _values(getattr(plan, name), rounded))}
    vehicle = VehicleField().write(plan.vehicle)
    return kept | {"seed": plan.seed, "vehicle": vehicle, **parts, "steps": _steps(plan.steps, rounded)}


def as_yaml(data: Mapping[str, Any], *comments: str) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.width, yaml.representer.sort_base_mapping_type_on_output = 4096, False
    yaml.representer.ignore_aliases = lambda _: True
    yaml.indent(sequence=4, offset=2)
    yaml.dump(dict(data), text)
    printable = ("".join(each if each.isprintable() else " " for each in comment) for comment in comments)
    return "".join(f"{line}\n" for line in (MARK, *(f"# {each}" for each in printable))) + text.getvalue()


def _steps(steps: Sequence[Task | Branch], rounded: bool) -> list[dict[str, Any]]:
    written = []
    for step in steps:
        if isinstance(step, Branch):
            sides = {"then": _steps(step.then, rounded), "else": _steps(step.otherwise, rounded)}
            if sides := {key: side for key, side in sides.items() if side}:
                written.append({"if": _values(step.condition, rounded), **sides})
        else:
            until = {"until": _values(step.until, rounded)} if step.until else {}
            written.append({step.maneuver.key: _values(step.maneuver, rounded), **until})
    return written


def _values(model: Model, rounded: bool) -> dict[str, Any]:
    values = model.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
    for key, written in values.items() if rounded else ():
        if isinstance(value := getattr(model, key, None), float):
            values[key] = fields_of(type(model))[key].show(value) if isinstance(written, str) else float(f"{value:.2g}")
    return values
