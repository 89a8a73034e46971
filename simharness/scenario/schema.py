"""A scenario: the distribution from which flights are drawn."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import PrivateAttr, model_validator

from simharness.documents.fields import Field, FieldError, Model, Name, Number, Quantity
from simharness.documents.reading import Document, read_document
from simharness.errors import InputError, suggestion
from simharness.limits.rules import Rules, load_rules, shipped_names
from simharness.scenario.camera import CameraSetup
from simharness.scenario.distributions import Drawn
from simharness.scenario.steps import MANEUVERS, Airspeed, Altitude, Coordinate, Heading, Step, Steps
from simharness.vehicles.loading import VehicleField
from simharness.vehicles.vehicle import Vehicle

MOST_SEED = 2**53
SENSORS = ("perfect", "gnss", "adsb", "radar", "ahrs", "lighthouse", "mocap")
# Standard deviation of each component of the gusts.
TURBULENCE_MPS = {"none": 0.0, "light": 0.7, "moderate": 1.5, "severe": 3.0}

_IN_WHEEL = Path(__file__).parent / "shipped"
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "scenarios"
_DEGREES = "deg|°"
_Side = Annotated[float, Drawn(Quantity("length", "0.5 m", "1 km", usual_unit="m"))]


class RunwayName(Field):
    PATTERN = "^[A-Za-z0-9]{3,7} [0-9]{1,2}[LCRlcr]?$"

    def read(self, value: Any, folder: Path) -> bool | str:
        if isinstance(value, bool):
            return value
        if not re.match(self.PATTERN, name := " ".join(str(value).upper().split())):
            raise ValueError(f"{value!r} is not true, false, or an airport and a runway such as 'ZBAD 11L'.")
        return name

    def json_schema(self) -> dict[str, Any]:
        return {"anyOf": [{"type": "boolean"}, {"type": "string", "pattern": self.PATTERN}]}


class Start(Model):
    latitude: Annotated[float, Drawn(Number(-85, 85, suffix=_DEGREES))] = 39.51
    longitude: Annotated[float, Drawn(Number(-180, 180, suffix=_DEGREES))] = 116.41
    elevation: Altitude = 0.0
    """Of the ground, which is flat."""
    altitude: Altitude | None = None
    """Above sea level; by default the vehicle's usual height above the ground."""
    airspeed: Airspeed | None = None
    heading: Heading = 0.0
    runway: Annotated[bool | str, RunwayName()] = False
    """Start at rest, on a runway that points along the heading. A name such as 'ZBAD 11L' picks one in X-Plane."""
    east: Coordinate = 0.0
    """For a quadrotor, in the room."""
    north: Coordinate = 0.0

    @model_validator(mode="after")
    def _at_rest_on_a_runway(self) -> Self:
        for key in ("altitude", "airspeed"):
            if self.runway and getattr(self, key) is not None:
                raise FieldError(key, f"A runway start has no '{key}'. The runway's own altitude is 'elevation'.")
        return self


class Arena(Model):
    """The box in which a quadrotor may fly. It stands on the floor."""

    width: _Side = 5.0
    """From west to east."""
    length: _Side = 5.0
    height: _Side = 3.0
    east: Coordinate = 0.0
    """Of its centre."""
    north: Coordinate = 0.0

    def room_m(self, east_m: float, north_m: float, altitude_m: float) -> float:
        """How far a point is inside the nearest wall or the ceiling; negative outside."""
        sideways = (self.width / 2 - abs(east_m - self.east), self.length / 2 - abs(north_m - self.north))
        return min(*sideways, self.height - altitude_m)


class Weather(Model):
    wind_from: Heading = 0.0
    wind_speed: Annotated[float, Drawn(Quantity("speed", "0 kt", "250 kt", relative=True))] = 0.0
    turbulence: Annotated[str, Drawn(Name("level of turbulence", tuple(TURBULENCE_MPS)))] = "none"


class Pilot(Model):
    skill: Annotated[float, Drawn(Number(0, 1))] = 1.0
    """1 is an autopilot. 0 is a student who wanders, banks unevenly and rolls out late."""


class Sensor(Model):
    type: Annotated[str, Drawn(Name("sensor", SENSORS))] = "gnss"
    """By default gnss, or lighthouse for a quadrotor."""
    rate: Annotated[float, Drawn(Quantity("frequency", "0.02 Hz", "100 Hz"))] | None = None
    noise: Annotated[float, Drawn(Number(0, 100))] = 1.0
    """A factor on the sensor's usual errors."""
    gaps: Annotated[float, Drawn(Number(0, 0.5))] | None = None
    """The share of time in which it gives nothing."""
    latency: Annotated[float, Drawn(Quantity("duration", "0 s", "60 s"))] | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        bare_type = isinstance(value, str) or (isinstance(value, dict) and "choice" in value)
        return {"type": value} if bare_type else super().from_shorthand(value)


class Limits(Model):
    min: Annotated[float, Number()] | None = None
    max: Annotated[float, Number()] | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give 'min', 'max' or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"'min' ({self.min}) is above 'max' ({self.max}).")
        return self


class Scenario(Model):
    name: str = "scenario"
    description: str = ""
    seed: Annotated[int, Number(0, MOST_SEED, whole=True)] = 0
    vehicle: Annotated[Vehicle, Drawn(VehicleField())]
    start: Start = Start()
    weather: Weather = Weather()
    pilot: Pilot = Pilot()
    sensor: Sensor = Sensor()
    arena: Arena = Arena()
    camera: CameraSetup = CameraSetup()
    steps: Annotated[tuple[Step, ...], pydantic.Field(min_length=1)]
    limits: Rules | None = None
    """On bank, speed and the like, by maneuver: a file beside the scenario, a shipped name, or the rules in place."""
    recovery: Steps | None = None
    """What to fly after any alert, before going on with the next step."""
    expect: dict[str, Limits] = {}  # noqa: RUF012 (pydantic copies it)
    """Limits on scores, such as f1, median_delay_s, pattern.f1, orbit.recall, failed_steps or alerts."""

    _document: Document = PrivateAttr(Document())

    @pydantic.field_validator("limits", mode="before")
    @classmethod
    def _limits_from_a_file(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        """They are held and written in place, so that a stored scenario needs no other file."""
        return load_rules(value, info.context or Path()) if isinstance(value, str | Path) else value

    @property
    def document(self) -> Document:
        return self._document

    def to_dict(self) -> dict[str, Any]:
        """What a scenario file would hold."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)

    def changed(self, **keys: Any) -> "Scenario":
        """A copy with other values for some top-level keys."""
        checked = Document({"vehicle": "c172", "steps": self.steps} | keys).parse(Scenario)
        return self.model_copy(update={key: getattr(checked, key) for key in keys})


def scenario_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_scenario(source: "str | Path | dict[str, Any] | Scenario") -> Scenario:
    """From a file, a shipped scenario's name, or the data that a file would hold."""
    if isinstance(source, Scenario):
        return source
    if isinstance(source, dict):
        return Document(source).parse(Scenario)
    path = Path(source)
    if not path.is_file():
        if str(source) not in scenario_names():
            nearby = [*scenario_names(), *map(str, path.parent.glob("*.y*ml"))]
            raise InputError(f"'{source}' is not a file or a shipped scenario. {suggestion(source, nearby)}")
        path = SHIPPED / f"{source}.yaml"
    document = read_document(path)
    if isinstance(document.data, dict):
        document.data.setdefault("name", path.stem)
    scenario = document.parse(Scenario)
    scenario._document = document
    return scenario


def json_schema() -> dict[str, Any]:
    """For editors. It admits the shorthands that `from_shorthand` reads."""
    schema = Scenario.model_json_schema()
    parts = schema["$defs"]
    step_list = {"type": "array", "items": {"$ref": "#/$defs/Step"}, "minItems": 1}
    parts["Step"] = {"anyOf": [parts["Step"], {"enum": list(MANEUVERS)}, step_list]}
    parts["Sensor"] = {"anyOf": [parts["Sensor"], *parts["Sensor"]["properties"]["type"]["anyOf"]]}
    parts["Rules"] = {"anyOf": [parts["Rules"], {"enum": shipped_names()}, {"type": "string"}]}
    parts["Rule"]["properties"]["during"]["anyOf"].append({"type": "string"})
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_without_defaults(schema)}


def _without_defaults(schema: Any) -> Any:
    """Defaults are held in SI without a unit, which is not how a file writes them."""
    if not isinstance(schema, dict):
        return schema
    return {key: _without_defaults(part) for key, part in schema.items() if key != "default"}
