"""Any CSV table with a time, a position and an altitude, for one aircraft or many."""

from functools import partial

from recognizers.contract import Track
from simharness.logs.columns import meaning
from simharness.logs.source import Source
from simharness.logs.table import Header, find_header, read_table
from simharness.logs.table_plan import Plan, likeness, plan_for
from simharness.logs.table_tracks import tracks_of

FORMAT = (
    "CSV with the columns time_s, latitude and longitude (or east_m and north_m) and altitude_m, "
    "or with other names for them (OpenSky's, Flightradar24's, common ones, or those given with --column)"
)


def recognizes(source: Source) -> bool:
    return _header(source) is not None


def is_mapped(source: Source) -> bool:
    """The user has said where this table's position is, so it is no other reader's."""
    channels = {name: column.channel for name, ours in source.columns.items() if (column := meaning(ours))}
    places = {name for name, channel in channels.items() if channel in ("latitude", "east_m") and not meaning(name)}
    return bool(places and (header := _header(source)) and places.intersection(header.names))


def read(source: Source) -> dict[str, Track]:
    header, plan = _planned(source)
    return tracks_of(source, read_table(source, header, plan.numeric, [*plan.loose, *plan.text]), plan)


def describe(source: Source) -> dict[str, str | bool]:
    return _planned(source)[1].facts("CSV")


def _header(source: Source) -> Header | None:
    return find_header(source, partial(likeness, mapping=source.columns))


def _planned(source: Source) -> tuple[Header, Plan]:
    header = _header(source)
    assert header is not None
    return header, plan_for(source, header.names, f"{source.path}, line {header.line}")
