"""What people call classes and the parts of a split."""

import re

from recognizers.vocabulary import GROUPS, LABELS, UNSCORED

METADATA = "metadata.csv"
NO_MANEUVER = "none"
PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}

# Only names that can mean one thing: "left" may be a turn or a move, and "circle" an orbit or a marker's shape.
_OTHER_NAMES = {
    "v_shape": ("v", "v shaped"),
    "inverted_v": ("inv v", "inv v shape", "inverted v shape", "inverse v", "inverse v shape"),
    "left_right": ("left and right",),
    "up_down": ("up and down",),
    "hover": ("hovering",),
    "climb": ("climbing",),
    "descent": ("descend", "descending"),
    "left_turn": ("turn left",),
    "right_turn": ("turn right",),
    "figure_eight": ("figure 8", "figure of eight", "figure of 8"),
    "s_turns": ("s turn",),
    "hold": ("holding pattern", "racetrack"),
    "circuit": ("traffic pattern",),
    NO_MANEUVER: ("no pattern", "no maneuver"),
}


def _squeezed(name: str) -> str:
    """Without case, separators or a number in front, as in `02_Left-Right`."""
    return re.sub(r"(?<=\w)[\s_.\u2010-\u2015-]+(?=\w)", "", re.sub(r"^\d+[\s_.-]+", "", name.strip())).casefold()


_MEANINGS = {
    _squeezed(name): label
    for label in (*LABELS, *GROUPS, UNSCORED, NO_MANEUVER)
    for name in (label, *_OTHER_NAMES.get(label, ()))
}


def in_vocabulary(name: str) -> str | None:
    return _MEANINGS.get(_squeezed(name))
