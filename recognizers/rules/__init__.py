"""`rules`: names maneuvers from time and position alone, with no training. docs/rules.md describes the method."""

import numpy as np

from recognizers.cleaning import FIX, Cleaner
from recognizers.contract import Recognizer, Stream, Track, fold
from recognizers.rules.kinds import infer_kind
from recognizers.rules.quadrotor.room import AnyVehicleStream, is_in_room
from recognizers.rules.quadrotor.stream import QuadrotorStream
from recognizers.rules.stream import RulesStream
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import Segment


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
        stream = RulesStream(kind or infer_kind(fixes), eager=False)
        return [segment._replace(detected_s=None) for segment in fold([*stream.push_fixes(fixes), *stream.close()])]
