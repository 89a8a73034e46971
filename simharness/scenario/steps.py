"""The steps of a scenario. Values are SI once read; any of them may be a distribution until drawn."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from simharness.documents.fields import FieldError, Model, Name, Number, Quantity, Text
from simharness.errors import suggestion
from simharness.scenario.distributions import Drawn, read_weights

MOST_STEPS = 20_000
MOST_MESSAGE_BYTES = 100

Duration = Annotated[float, Drawn(Quantity("duration", "0.1 s", "48 h"))]
Distance = Annotated[float, Drawn(Quantity("length", "1 m", "20000 km"))]
PatternSize = Annotated[float, Drawn(Quantity("length", "1 m", "200 km"))]
Altitude = Annotated[float, Drawn(Quantity("length", "-400 m", "30 km"))]
Radius = Annotated[float, Drawn(Quantity("length", "2 cm", "200 km"))]
Height = Annotated[float, Drawn(Quantity("length", "10 cm", "30 km", relative=True))]
Airspeed = Annotated[float, Drawn(Quantity("speed", "1 kt", "1000 kt", relative=True))]
VerticalSpeed = Annotated[float, Drawn(Quantity("vertical speed", "10 ft/min", "50000 ft/min", relative=True))]
Bank = Annotated[float, Drawn(Quantity("angle", "1 deg", "89 deg", relative=True))]
Angle = Annotated[float, Drawn(Quantity("angle", "1 deg", "36000 deg"))]
Heading = Annotated[float, Drawn(Quantity("angle", "-720 deg", "720 deg"))]
TurnRate = Annotated[float, Drawn(Quantity("turn rate", "0.05 deg/s", "90 deg/s"))]
Direction = Annotated[str, Drawn(Name("direction", ("left", "right")))]
Laps = Annotated[int, Drawn(Number(1, 1000, whole=True))]
Turns = Annotated[float, Drawn(Number(1, 1000))]
# A quadrotor's quantities.
Size = Annotated[float, Drawn(Quantity("length", "2 cm", "500 m", relative=True, usual_unit="m"))]
Coordinate = Annotated[float, Drawn(Quantity("length", "-500 m", "500 m", usual_unit="m"))]
Pace = Annotated[float, Drawn(Quantity("speed", "0.01 m/s", "20 m/s", relative=True, usual_unit="m/s"))]
Plane = Annotated[str, Drawn(Name("plane", ("front", "side", "level")))]
UprightPlane = Annotated[str, Drawn(Name("plane that stands upright", ("front", "side")))]
Way = Annotated[str, Drawn(Name("direction", ("left", "right", "forward", "back", "up", "down")))]


class Condition(Model):
    recognized: str | None = None
    """A label that the recognizer can answer."""
    alert: str | None = None
    """A limit such as turn.bank, a rule, a quantity, or any."""

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.recognized is None and self.alert is None:
            raise ValueError("'recognized' is missing. Give that, 'alert' or both.")
        return self

    def describe(self) -> str:
        return " or ".join(filter(None, [self.recognized, self.alert and f"alert {self.alert}"]))


class Until(Condition):
    timeout: Duration = 600.0


class If(Condition):
    within: Duration | None = None
    """How far back to look; by default to the start of the step before."""


class Maneuver(Model):
    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict) and "until" in value:
            raise FieldError("until", f"'until' goes beside '{_KEYS[cls]}', indented like it, not inside it.")
        return super().from_shorthand(value)

    def until(self, recognized: str | None = None, timeout: Any = "10 min", *, alert: str | None = None) -> "Step":
        """This maneuver, flown until the recognizer announces a label, or a limit raises an alert."""
        until = {"recognized": recognized, "alert": alert, "timeout": timeout}
        return Step.model_validate({_KEYS[type(self)]: self, "until": until})

    @property
    def key(self) -> str:
        return _KEYS[type(self)]


class Straight(Maneuver):
    """Hold heading, altitude and airspeed."""

    duration: Duration | None = None
    distance: Distance | None = None

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        self.one_of("duration", "distance")
        return self


class Slope(Maneuver):
    by: Height | None = None
    to: Altitude | None = None
    duration: Duration | None = None
    rate: VerticalSpeed | None = None
    airspeed: Airspeed | None = None

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        self.one_of("by", "to", "duration")
        return self


class Climb(Slope):
    """Climb straight ahead."""


class Descend(Slope):
    """Descend straight ahead."""


class Speed(Maneuver):
    """Change airspeed in straight and level flight."""

    to: Airspeed | None = None
    by: Annotated[float, Drawn(Quantity("speed", "-1000 kt", "1000 kt"))] | None = None

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        self.one_of("to", "by", required=True)
        return self


class Turning(Maneuver):
    direction: Direction | None = None
    bank: Bank | None = None
    rate: TurnRate | None = None
    radius: Radius | None = None
    """Over the ground, whatever the wind."""
    climb: VerticalSpeed | None = None
    descend: VerticalSpeed | None = None

    @model_validator(mode="after")
    def _no_conflicts(self) -> Self:
        self.one_of("bank", "rate", "radius")
        self.one_of("climb", "descend")
        return self


class Turn(Turning):
    """Turn through an angle, to a heading, or for a time."""

    angle: Angle | None = None
    to: Heading | None = None
    duration: Duration | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, dict) and "heading" in value:
            raise FieldError("heading", "'heading' is not a key here. Did you mean 'to'?")
        return super().from_shorthand(value)

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        self.one_of("angle", "to", "duration")
        if self.direction is None and self.to is None:
            raise ValueError("Give 'direction' (left or right), or a heading in 'to'.")
        return self


class Round(Turning):
    size: Size | None = None
    """For a quadrotor: the radius."""
    speed: Pace | None = None
    """For a quadrotor: along the path."""
    plane: Plane = "level"
    """For a quadrotor."""

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        self.one_of("radius", "size")
        return self


class Orbit(Round):
    """Full circles."""

    turns: Turns | None = None


class Hold(Turning):
    """A racetrack that begins with a turn and ends where it began."""

    leg: Duration = 60.0
    laps: Laps | None = None


class Circuit(Turning):
    """A rectangular course or, straight after a take-off, the airfield's traffic pattern."""

    length: PatternSize | None = None
    width: PatternSize | None = None
    laps: Laps | None = None


class FigureEight(Round):
    """One full loop each way."""

    laps: Laps | None = None
    crossing: Annotated[float, Drawn(Quantity("angle", "0 deg", "120 deg"))] = 0.0
    """The angle at which straight lines between the loops cross. At 0 the loops touch."""


class Teardrop(Turning):
    """An outbound leg, a turn of more than half a circle, and a leg back to the start."""

    angle: Annotated[float, Drawn(Quantity("angle", "195 deg", "235 deg"))] | None = None


class STurns(Turning):
    """Half circles to alternate sides."""

    count: Annotated[int, Drawn(Number(3, 1000, whole=True))] | None = None


class Survey(Turning):
    """Parallel lines that work across an area, to the side of the first turn."""

    lines: Annotated[int, Drawn(Number(4, 1000, whole=True))] | None = None
    length: PatternSize | None = None
    spacing: PatternSize | None = None


class Spin(Maneuver):
    """Slow down, spin, recover and regain speed."""

    direction: Direction = "left"
    turns: Annotated[float, Drawn(Number(1, 20))] = 3.0


class Takeoff(Maneuver):
    """Take off and climb: along the runway's centre line, or straight up."""

    height: Height | None = None
    speed: Pace | None = None
    """For a quadrotor."""


class Land(Maneuver):
    """Land and stop: after the traffic pattern back to the runway, or straight down."""

    direction: Direction = "left"
    speed: Pace | None = None
    """For a quadrotor."""


class TouchAndGo(Land, Takeoff):
    """Fly the traffic pattern back to the runway, touch down and take off again."""


class Free(Maneuver):
    """A person flies as they like."""

    duration: Duration = 3600.0


class Hover(Maneuver):
    """A quadrotor stays where it is."""

    duration: Duration | None = None


class Move(Maneuver):
    """A quadrotor flies straight to a place, or some way in a direction."""

    east: Coordinate | None = None
    north: Coordinate | None = None
    altitude: Coordinate | None = None
    direction: Way | None = None
    size: Size | None = None
    speed: Pace | None = None

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        for key in ("east", "north", "altitude"):
            self.one_of("direction", key)
            self.one_of("size", key)
        if all(value is None for value in (self.east, self.north, self.altitude, self.direction)):
            raise ValueError("Give a 'direction', or a place in 'east', 'north' and 'altitude'.")
        return self


class Action(Maneuver):
    size: Size | None = None
    speed: Pace | None = None
    laps: Laps | None = None


class Sideways(Action):
    direction: Direction = "right"
    """Which way it goes first."""
    plane: UprightPlane = "front"


class VShape(Sideways):
    """A quadrotor flies a V that is twice its size wide, and back along it."""


class InvertedV(Sideways):
    """A quadrotor flies an upside-down V that is twice its size wide, and back along it."""


class LeftRight(Sideways):
    """A quadrotor flies its size to one side, as far to the other, and back to the middle."""


class UpDown(Action):
    """A quadrotor rises by its size and comes back."""

    direction: Annotated[str, Drawn(Name("direction", ("up", "down")))] = "up"
    """Which way it goes first."""


class Signal(Maneuver):
    """A quadrotor spells a message in maneuvers to a second one, which reads it from its camera and replies."""

    message: Annotated[str, Drawn(Text(MOST_MESSAGE_BYTES))]
    replies: dict[Annotated[str, Text(MOST_MESSAGE_BYTES)], Annotated[str, Text(MOST_MESSAGE_BYTES)]] = {}  # noqa: RUF012
    """The reply to each message that the second one knows. With none, it repeats what it has read."""
    size: Size | None = None
    speed: Pace | None = None


Steps = Annotated[tuple["Step", ...], Field(min_length=1)]


class Repeat(Model):
    times: Annotated[int, Drawn(Number(0, MOST_STEPS, whole=True))]
    steps: Steps


class Step(Model):
    """One maneuver, or one way of arranging other steps."""

    straight: Straight | None = None
    climb: Climb | None = None
    descend: Descend | None = None
    turn: Turn | None = None
    speed: Speed | None = None
    orbit: Orbit | None = None
    hold: Hold | None = None
    circuit: Circuit | None = None
    figure_eight: FigureEight | None = None
    teardrop: Teardrop | None = None
    s_turns: STurns | None = None
    survey: Survey | None = None
    spin: Spin | None = None
    takeoff: Takeoff | None = None
    touch_and_go: TouchAndGo | None = None
    land: Land | None = None
    free: Free | None = None
    hover: Hover | None = None
    move: Move | None = None
    v_shape: VShape | None = None
    inverted_v: InvertedV | None = None
    left_right: LeftRight | None = None
    up_down: UpDown | None = None
    signal: Signal | None = None
    until: Until | None = None
    """End the maneuver when the recognizer announces a label, or a limit raises an alert."""

    steps: Steps | None = None
    """Several steps that count as one option."""
    repeat: Repeat | None = None
    choice: Steps | None = None
    """One of these, at random."""
    weights: tuple[float, ...] | None = None
    shuffle: Steps | None = None
    """All of these, in random order."""
    if_: If | None = Field(None, alias="if")
    then: Steps | None = None
    else_: Steps | None = Field(None, alias="else")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, Maneuver):
            return {value.key: value}
        if isinstance(value, Repeat):
            return {"repeat": value}
        if isinstance(value, list | tuple):
            return {"steps": value}
        if isinstance(value, str):
            if value not in MANEUVERS:
                raise ValueError(f"{value!r} is not a step. {suggestion(value, MANEUVERS)}")
            return {value: {}}
        if isinstance(value, dict):
            return {key: {} if part is None and key in MANEUVERS else part for key, part in value.items()}
        return value

    @model_validator(mode="after")
    def _one_meaning(self) -> Self:
        self.one_of(*MANEUVERS, "steps", "repeat", "choice", "shuffle", "if_", required=True)
        for key, given, partner, needed in (
            ("until", self.until, "a single maneuver", self.maneuver),
            ("weights", self.weights, "'choice'", self.choice),
            ("then", self.then, "'if'", self.if_),
            ("else", self.else_, "'if'", self.if_),
            ("if", self.if_, "'then' or 'else'", self.then or self.else_),
        ):
            if given is not None and needed is None:
                raise FieldError(key, f"'{key}' goes with {partner}.")
        if self.until and isinstance(self.maneuver, Takeoff | Land | Signal):
            raise FieldError("until", "A take-off, a landing or a signal cannot be cut short.")
        if self.choice and self.weights is not None:
            read_weights(self.weights, len(self.choice))
        return self

    @property
    def maneuver(self) -> Maneuver | None:
        return next((getattr(self, key) for key in self.model_fields_set if key in MANEUVERS), None)


MANEUVERS: dict[str, type[Maneuver]] = {
    "straight": Straight,
    "climb": Climb,
    "descend": Descend,
    "turn": Turn,
    "speed": Speed,
    "orbit": Orbit,
    "hold": Hold,
    "circuit": Circuit,
    "figure_eight": FigureEight,
    "teardrop": Teardrop,
    "s_turns": STurns,
    "survey": Survey,
    "spin": Spin,
    "takeoff": Takeoff,
    "touch_and_go": TouchAndGo,
    "land": Land,
    "free": Free,
    "hover": Hover,
    "move": Move,
    "v_shape": VShape,
    "inverted_v": InvertedV,
    "left_right": LeftRight,
    "up_down": UpDown,
    "signal": Signal,
}
_KEYS = {maneuver: key for key, maneuver in MANEUVERS.items()}
