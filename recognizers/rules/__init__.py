"""`rules`: names maneuvers from time and position alone, with no training. docs/rules.md describes the method."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizers.cleaning import FIX, Cleaner, Records
from recognizers.contract import Recognizer, Stream, Track, fold
from recognizers.kinds import infer_kind
from recognizers.room import AnyVehicleStream, is_in_room
from recognizers.rules.quadrotor.stream import QuadrotorStream
from recognizers.rules.stream import RulesStream
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import Segment

_ROUGH_M = 10.0  # more noise than any altimeter has by itself
_REACH, _REACH_S = 4, 10.0  # of the median, on each side


class Rules(Recognizer):
    """Thresholds on climb and bank for the basic maneuvers, and the geometry of turns and lines for the patterns."""

    def open(self, kind: str | None = None) -> Stream:
        if kind == QUADROTOR:
            return QuadrotorStream()
        winged = RulesStream(kind, eager=True)
        return AnyVehicleStream(winged, QuadrotorStream()) if kind is None else winged

    def hindsight(self, track: Track, kind: str | None = None) -> list[Segment]:
        """As the stream, but with no early guesses, and with the kind inferred from the whole flight."""
        if kind == QUADROTOR or (kind is None and is_in_room(track)):
            return super().hindsight(track, QUADROTOR)
        cleaner = Cleaner()
        fixes = np.concatenate([cleaner.push(track), cleaner.close()], dtype=FIX)
        _calm(fixes)
        stream = RulesStream(kind or infer_kind(fixes), eager=False)
        return _joined(fold([*stream.push_fixes(fixes), *stream.close()]))


def _calm(fixes: Records) -> None:
    """Where spikes come too thickly to be picked out, take a running median. It leaves a steady slope as it is."""
    known = np.flatnonzero(np.isfinite(fixes["altitude_m"]))
    if len(known) > 2 * _REACH:
        times_s, altitudes_m = (
            sliding_window_view(fixes[name][known], 2 * _REACH + 1) for name in ("time_s", "altitude_m")
        )
        middles = known[_REACH:-_REACH]
        rough = (fixes["vertical_noise_m"][known[2 * _REACH :]] > _ROUGH_M) & (
            times_s[:, -1] - times_s[:, 0] < 2 * _REACH_S
        )
        fixes["altitude_m"][middles[rough]] = np.median(altitudes_m[rough], axis=1)


def _joined(segments: list[Segment]) -> list[Segment]:
    """A slope that spikes broke into pieces is one."""
    joined: list[Segment] = []
    last = None  # the place of the last slope
    for segment in segments:
        if segment.tier == "vertical":
            if last is not None and (joined[last].label, joined[last].end_s) == (segment.label, segment.start_s):
                confidence = max(joined[last].confidence, segment.confidence)
                joined[last] = joined[last]._replace(end_s=segment.end_s, confidence=confidence)
                continue
            last = len(joined)
        joined.append(segment._replace(detected_s=None))
    return joined
