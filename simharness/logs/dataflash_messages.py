"""Chosen messages of an ArduPilot .bin file, decoded by the file's own definitions and pymavlink's table of types."""

import struct
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from simharness.errors import needs_extra
from simharness.logs import framing
from simharness.logs.autopilot import Fields
from simharness.logs.source import Source

_INSTANCE_FIELDS = ("I", "C")


def contents(source: Source, wanted: Collection[str]) -> tuple[dict[str, Fields], list[str]]:
    """One instance of each wanted message, with "time_s" and its offset "at", and the names of all that were logged."""
    data = np.frombuffer(source.data, np.uint8)
    starts = framing.dataflash_messages(data)
    types = data[starts + 2]
    layout = np.dtype([("type", "u1"), ("size", "u1"), ("name", "S4"), ("codes", "S16"), ("fields", "S64")])
    definitions = framing.records(data, starts[types == framing.DATAFLASH_FORMAT] + 3, layout)
    counts = np.bincount(types, minlength=256)
    messages: dict[str, Fields] = defaultdict(Fields)
    names = []
    for number, size, *texts in definitions[np.unique(definitions["type"], return_index=True)[1]].tolist():
        name, codes, fields = (text.partition(b"\0")[0].decode(errors="replace") for text in texts)
        if counts[number] and name.isalnum():
            names.append(name)
            if name in wanted:
                messages[name] = _decoded(data, starts[types == number] + 3, size - 3, codes, fields.split(","))
    return messages, sorted(names)


def _decoded(data: framing.Bytes, starts: framing.Offsets, size: int, codes: str, names: list[str]) -> Fields:
    """Empty if the definition is damaged."""
    with needs_extra("logs"):
        from pymavlink.DFReader import FORMAT_TO_STRUCT

    forms = [FORMAT_TO_STRUCT[code] for code in codes if code in FORMAT_TO_STRUCT]
    if len(forms) != len(names) or struct.calcsize("<" + "".join(form[0] for form in forms)) != size:
        return Fields()
    layout = np.dtype([("", f"S{code[:-1]}" if code.endswith("s") else f"<{code}") for code, _, _ in forms])
    records = framing.records(data, starts, layout)
    fields = Fields()
    for index, (name, (_, factor, kind)) in enumerate(zip(names, forms, strict=True)):
        if kind is not str:
            fields[name] = records[f"f{index}"].astype(np.float64) * (factor or 1.0)
    # Before TimeUS, the GPS message had the boot's time in T and the week's in TimeMS.
    fields["time_s"] = (
        fields["TimeUS"] / 1e6 if "TimeUS" in fields else fields["T" if "T" in fields else "TimeMS"] / 1e3
    )
    fields["at"] = starts.astype(np.float64)
    instance = next((fields[name] for name in _INSTANCE_FIELDS if name in fields), np.zeros(len(starts)))
    chosen = instance == np.bincount(instance.astype(np.uint8), fields["U"] == 1).argmax()  # U marks the one in use
    return Fields({name: values[chosen] for name, values in fields.items()})
