"""Tacview's ACMI 2.2 text. Each flight is an object; the format lets time run again from 0 for the next."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from recognizers.contract import Track
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import UNSCORED
from simharness.exports import flights
from simharness.recording.corrections import labels_of
from simharness.recording.tables import Flight

_MOST_HZ = 10
_FIRST_ID = 0x101
_PROPERTIES = {
    "CAS": "airspeed_mps",
    "TAS": "true_airspeed_mps",
    "AOA": "angle_of_attack_deg",
    "AOS": "sideslip_deg",
    "AGL": "height_m",
}


def write(path: Path, exported: Iterable[flights.Exported], several: bool) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("FileType=text/acmi/tacview\nFileVersion=2.2\n")
        file.write(f"0,ReferenceTime={flights.START:%Y-%m-%dT%H:%M:%SZ}\n0,DataRecorder=simharness\n")
        for number, (flight, _) in enumerate(exported, _FIRST_ID):
            flights.require_time_from_0(flight, "ACMI")
            if not several:
                file.write(f"0,Title={_text(flight.name)}\n")
            file.writelines(_frames(flight, f"{number:x}"))


def _frames(flight: Flight, key: str) -> Iterator[str]:
    path = flights.path_of(flight, _MOST_HZ)
    lines = list(zip(path["time_s"].tolist(), _states(path, key), strict=True))
    kind = "Air+Rotorcraft" if flight.kind == QUADROTOR else "Air+FixedWing"
    names = f"Type={kind},Name={_text(flight.setting.vehicle)},CallSign={_text(flight.name)},Color=Blue"
    lines[0] = lines[0][0], f"{lines[0][1]},{names}"
    first_s, last_s = lines[0][0], lines[-1][0]
    for at_s, tiers in flights.changes(flight.labels):
        shown = _text(" / ".join(filter(None, tiers.values())))
        lines.append((min(max(at_s, first_s), last_s), f"{key},Label={shown}"))
    for label in labels_of(flight):
        if label.label != UNSCORED:
            event = "Bookmark" if label.tier == "pattern" else "Message"
            text = _text(f"{flights.title_of(label)} for {label.end_s - label.start_s:.1f} s")
            lines.append((max(label.start_s, first_s), f"0,Event={event}|{key}|{text}"))
    current = None
    for at_s, line in sorted(lines, key=lambda each: each[0]):
        frame = f"#{max(at_s, 0):.3f}\n"
        yield f"{line}\n" if frame == current else f"{frame}{line}\n"
        current = frame


def _states(path: Track, key: str) -> list[str]:
    room = flights.in_a_room(path)
    columns = [*flights.on_the_globe(path), path["altitude_m"]]
    form = f"{key},T=%.9f|%.9f|%.3f" if room else f"{key},T=%.7f|%.7f|%.2f"
    if flights.has_attitude(path):
        columns += [path[name] for name in flights.ATTITUDE]
        form += "|%.2f|%.2f|%.2f"
    for name, channel in _PROPERTIES.items():
        if channel in path and np.isfinite(path[channel]).all():
            columns.append(path[channel])
            form += f",{name}=%.1f"
    return [form % tuple(row) for row in np.column_stack(columns).tolist()]


def _text(text: str) -> str:
    """A comma is escaped. A backslash and an event's bar have no escape, and a name needs no second line."""
    return re.sub(r"[\x00-\x1f\x85\u2028\u2029]", " ", re.sub(r"[\\|]", "/", text)).replace(",", "\\,")
