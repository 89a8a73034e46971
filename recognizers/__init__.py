"""Maneuver recognizers: tracks in, segments out. The names here are all that a new one needs.

PYTEST_DONT_REWRITE, for the same reason as in simharness.
"""

from recognizers.adapters import recognizer
from recognizers.checker import check_recognizer
from recognizers.contract import Announcement, Recognizer, Stream, Track, arrival_s, fold, images_of
from recognizers.guard import ContractError
from recognizers.vocabulary import Segment

__all__ = [
    "Announcement",
    "ContractError",
    "Recognizer",
    "Segment",
    "Stream",
    "Track",
    "arrival_s",
    "check_recognizer",
    "fold",
    "images_of",
    "recognizer",
]
