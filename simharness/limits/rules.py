"""What a file of limits holds. Values are SI once read."""

from pathlib import Path
from typing import Annotated, Any, Generic, Self, TypeVar

import pydantic
from pydantic import PrivateAttr, RootModel, model_validator

from recognizers.vocabulary import GROUPS, LABELS
from simharness.documents.fields import FieldError, Model, Number, Quantity
from simharness.documents.reading import Document, read_document
from simharness.errors import InputError, suggestion

ALWAYS, ANY = "always", "any"
TURN, TURNS = "turn", ("left_turn", "right_turn")
KNOWN_MANEUVERS = (ALWAYS, TURN, *LABELS, *GROUPS)

_SHIPPED = Path(__file__).parent / "shipped"
# A maneuver builds these up from nothing, so their value at its entry is no target.
_NOTHING_AT_ENTRY = ("bank", "turn_rate", "climb_rate", "descent_rate")

_Size = TypeVar("_Size")
_Bank = Annotated[float, Quantity("angle", "0 deg", "180 deg")]
_Pitch = Annotated[float, Quantity("angle", "-90 deg", "90 deg")]
_Heading = Annotated[float, Quantity("angle", "0 deg", "720 deg")]
_TurnRate = Annotated[float, Quantity("turn rate", "0 deg/s", "720 deg/s")]
_Climb = Annotated[float, Quantity("vertical speed", "-100000 ft/min", "100000 ft/min")]
_Speed = Annotated[float, Quantity("speed", "0 kt", "3000 kt")]
_Altitude = Annotated[float, Quantity("length", "-2000 ft", "100000 ft")]
_Load = Annotated[float, Number(-30, 30, suffix="g|G")]


class Bound(Model, Generic[_Size]):
    """A limit, with `min`, `max` or both; or a tolerance, with `within`."""

    min: _Size | None = None
    max: _Size | None = None
    within: _Size | None = None
    of: _Size | None = None
    """The target of 'within'; by default the value at the maneuver's entry."""
    for_: Annotated[float, Quantity("duration", "0 s", "10 min")] | None = pydantic.Field(None, alias="for")
    """How long it must be outside to count."""

    @model_validator(mode="after")
    def _can_be_met(self: "Bound[Any]") -> "Bound[Any]":
        self.one_of("min", "within")
        self.one_of("max", "within")
        if self.within is None and self.of is not None:
            raise FieldError("of", "'of' goes with 'within'.")
        if self.min is None and self.max is None and self.within is None:
            raise ValueError("Give 'min', 'max' or 'within'.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise FieldError("min", "'min' is above 'max'.")
        if self.within is not None and self.within <= 0:
            raise FieldError("within", "'within' must be more than 0.")
        return self


class Bounds(Model):
    bank: Bound[_Bank] | None = None
    """To either side."""
    pitch: Bound[_Pitch] | None = None
    turn_rate: Bound[_TurnRate] | None = None
    """Of the track, to either side."""
    climb_rate: Bound[_Climb] | None = None
    descent_rate: Bound[_Climb] | None = None
    airspeed: Bound[_Speed] | None = None
    ground_speed: Bound[_Speed] | None = None
    load_factor: Bound[_Load] | None = None
    altitude: Bound[_Altitude] | None = None
    heading: Bound[_Heading] | None = None
    roll_out: Bound[_Heading] | None = None
    """The heading at the end against that at entry; 'of' is the turn between them."""

    @property
    def bounds(self) -> dict[str, Bound[float]]:
        return {name: bound for name in Bounds.model_fields if (bound := getattr(self, name))}

    @model_validator(mode="after")
    def _each_has_a_meaning(self) -> Self:
        if not self.bounds:
            raise ValueError(f"Give at least one of: {', '.join(Bounds.model_fields)}.")
        for name, bound in self.bounds.items():
            if name in ("heading", "roll_out") and bound.within is None:
                raise FieldError(name, f"'{name}' takes 'within', and no 'min' or 'max'.")
            if name in _NOTHING_AT_ENTRY and bound.within is not None and bound.of is None:
                raise FieldError(name, f"Say what the {name.replace('_', ' ')} should be, with 'of'.")
        return self


class Rule(Bounds):
    during: Annotated[tuple[str, ...], pydantic.Field(min_length=1)] | None = None
    """The maneuvers to which it applies; by default the one that its name says."""
    when: Bounds | None = None
    """It applies only to a maneuver whose median lies between 'min' and 'max', or that stays 'within'."""

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(value.get("during"), str):
            return value | {"during": [value["during"]]}
        return super().from_shorthand(value)


class Rules(RootModel[dict[str, Rule]]):
    """Rules by name."""

    model_config = pydantic.ConfigDict(defer_build=True)
    _document: Document | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _named_well(cls, value: Any) -> Any:
        if isinstance(value, Rules):
            return value.root
        if not isinstance(value, dict) or not value:
            raise ValueError("Limits are given by maneuver, as in 'turn: {bank: {max: 30 deg}}'.")
        for name, rule in value.items():
            if name in Bounds.model_fields:
                raise FieldError(name, f"'{name}' goes under a maneuver, such as 'turn' or '{ALWAYS}'.")
            if not isinstance(name, str) or "." in name or name == ANY:
                raise FieldError(name, f"A rule's name is text without a full stop, other than '{ANY}'.")
            during = rule.get("during") if isinstance(rule, dict) else getattr(rule, "during", None)
            if name not in KNOWN_MANEUVERS and during is None:
                advice = f"{suggestion(name, KNOWN_MANEUVERS)} A rule of another name needs 'during'."
                raise FieldError(name, f"'{name}' is not a maneuver. {advice}")
        return value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self.root == other.root  # wherever each was read from

    __hash__ = None  # type: ignore[assignment]

    @property
    def document(self) -> Document | None:
        """Where they have a file of their own."""
        return self._document

    def maneuvers(self, name: str) -> tuple[str, ...]:
        given = self.root[name].during or (name,)
        return tuple(label for each in given for label in (TURNS if each == TURN else (each,)))

    def limits(self) -> list[str]:
        return [f"{name}.{quantity}" for name, rule in self.root.items() for quantity in rule.bounds]


def names_for(limit: str) -> tuple[str, ...]:
    """What a step may call this limit's alerts."""
    return (ANY, limit, *limit.split("."))


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def load_rules(source: "str | Path | dict[str, Any] | Rules", folder: Path = Path()) -> Rules:
    """From a file, a shipped file's name, or the data that a file would hold."""
    if isinstance(source, Rules):
        return source
    if isinstance(source, dict):
        return Document(source).parse(Rules)
    path = folder / source
    if not path.is_file():
        if str(source) not in shipped_names():
            nearby = [*shipped_names(), *(each.name for each in path.parent.glob("*.y*ml"))]
            raise InputError(f"'{path}' is not a file or shipped limits. {suggestion(source, nearby)}")
        path = _SHIPPED / f"{source}.yaml"
    document = read_document(path)
    rules = document.parse(Rules)
    rules._document = document
    return rules
