"""Which of a table's columns to read as what, from their names alone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from simharness.errors import InputError
from simharness.logs.columns import IGNORE, Column, candidates, meaning, options
from simharness.logs.layouts import Layout, layout_of
from simharness.logs.source import NoPosition, Source

_GEOGRAPHIC = ("latitude", "longitude")
_LOCAL = ("east_m", "north_m")
# How other names for these columns start. They find the header and shape the advice, and are never read.
_STARTS = {
    "time_s": "time",
    "latitude": "lat",
    "longitude": "lon",
    "east_m": "east",
    "north_m": "north",
    "altitude_m": "alt",
}
_AXES = {"east_m": "x", "north_m": "y", "altitude_m": "z"}  # which is which, and whether z is up, varies
_TEXT = ("time_s", "date", "position", "on_ground", "flight", "aircraft")
# A column named with a unit is a channel, so text in it is a mistake; any other may be a note.
_CHANNEL_ENDINGS = ("_s", "_m", "_mps", "_mps2", "_deg", "_dps", "latitude", "longitude")


@dataclass(frozen=True)
class Plan:
    columns: dict[str, list[Column]]  # by channel, best first
    position: tuple[str, str]  # its channels
    layout: Layout | None
    numeric: list[str]  # names of columns that must hold numbers
    loose: list[str]  # that are kept if they do
    text: list[str]

    @property
    def keeps_time(self) -> bool:
        """The table has a `time_s` of its own."""
        best = self.columns["time_s"][0]
        return best.unit == "s" and (best.name == "time_s" or best.given)

    def facts(self, container: str) -> dict[str, str | bool]:
        """What a reader's `describe` gives."""
        name = f"{self.layout.name} {container}" if self.layout else f"{container} table"
        return {"format": name, "own_flights": self.keeps_time or "flight" in self.columns}


def likeness(names: Collection[str], mapping: Mapping[str, str]) -> int:
    """How much a line looks like the header. One near name is not enough: a title may have that."""
    known = {column.channel for name in names if (column := meaning(mapping.get(name, name)))}
    near = {channel for channel, start in _STARTS.items() if any(name.startswith(start) for name in names)}
    points = len(near | known)
    return points + len(known) if points > 1 and (near | known).intersection(_STARTS) else 0


def plan_for(source: Source, names: list[str], place: str) -> Plan:
    """`place` is where the names stand, for messages."""
    layout = layout_of(names)
    preset = {name: ours for name, ours in (layout.columns if layout else {}).items() if name not in source.columns}
    columns = candidates(names, {**source.columns, **preset})
    if "time_s" not in columns and "date" in columns:
        columns["time_s"] = [column._replace(channel="time_s") for column in columns.pop("date")]
    if columns.keys() >= set(_GEOGRAPHIC) or columns.keys() >= set(_LOCAL):
        columns.pop("position", None)
    elif "position" in columns:
        columns |= {channel: [] for channel in _GEOGRAPHIC}
    position = max(_GEOGRAPHIC, _LOCAL, key=lambda channels: _presence(channels, columns, names))
    _check(source, names, place, columns, position)
    if "flight" in columns:
        columns.pop("aircraft", None)
    if columns["time_s"][0].name == "time_s":
        columns["time_s"] = columns["time_s"][:1]
        columns.pop("date", None)

    text = [column.name for channel in _TEXT for column in columns.get(channel, ()) if column.name != "time_s"]
    settled = [
        column.name
        for channel, found in columns.items()
        for column in found
        if column.is_settled and (column.given or column.unit or channel in position) and column.name not in text
    ]
    # A known layout's other columns are codes and counters.
    further = [name for name in ([] if layout else names) if name and source.columns.get(name) != IGNORE]
    further = [name for name in further if name not in (*text, *settled)]
    numeric = [*settled, *(name for name in further if name.endswith(_CHANNEL_ENDINGS))]
    loose = [name for name in further if name not in numeric and further.count(name) == 1]
    return Plan(columns, position, layout, numeric, loose, text)


def _presence(channels: tuple[str, str], columns: Collection[str], names: Collection[str]) -> tuple[int, int]:
    near = sum(bool(_alike(channel, names)) for channel in channels)
    return sum(channel in columns for channel in channels), near


def _check(
    source: Source, names: list[str], place: str, columns: dict[str, list[Column]], position: tuple[str, str]
) -> None:
    used = {column.name for found in columns.values() for column in found}
    others = [name for name in names if name and name not in used]
    advice = []
    for channel in ("time_s", *position, "altitude_m"):
        if channel not in columns:
            alike = [Column(name, channel, "", 1.0, 0) for name in _alike(channel, others)]
            hint = f": if that is '{alike[0].name}', give {options(alike[0])}" if alike else ""
            advice.append(f"There is no column {channel}{hint}.")
        elif channel != "time_s" and columns[channel] and not (column := columns[channel][0]).is_settled:
            advice.append(f"The column '{column.name}' has no unit. Give {options(column)}.")
    if not advice:
        return
    advice += [f"--column names '{name}', which is not there." for name in source.columns if name not in names]
    listed = f"The columns are {', '.join(name for name in names[:40] if name)}."
    if not any(channel in columns or _alike(channel, others) for channel in position):
        advice = ["If it has one under other names, give --column THEIRS=latitude and --column THEIRS=longitude."]
        raise NoPosition(f"{place}: the table has no position. {listed} {advice[0]}")
    if any(channel not in columns for channel in ("time_s", *position, "altitude_m")):
        advice.append(f"{listed} --column THEIRS=OURS says what one holds.")
    raise InputError(f"{place}: {' '.join(advice)}")


def _alike(channel: str, names: Collection[str]) -> list[str]:
    rivals = tuple(start for other, start in _STARTS.items() if other != channel)
    names = [name for name in names if not name.startswith(rivals)]
    start = _STARTS[channel]
    alike = [name for name in names if any(word.startswith(start) for word in name.split("_"))]
    alike += [name for name in names if _AXES.get(channel) in name.split("_")[:2]]
    return sorted(alike, key=lambda name: not name.startswith(start)) or get_close_matches(channel, names, cutoff=0.7)
