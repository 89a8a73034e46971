"""One flight's way through `sequence`, live or in hindsight."""

from itertools import count

from recognizers.book import Belief, Book
from recognizers.cleaning import Records
from recognizers.contract import Announcement, Floats, Stream, Track
from recognizers.room_fixes import Fix, Fixes
from recognizers.scale import Scale
from recognizers.sequence.description import Intake, in_room_units, is_long_gap, whole_stretches
from recognizers.sequence.reading import Part, Reading
from recognizers.vocabulary import TIERS, Segment

_BLOCK = 4096  # fixes at a time in hindsight, which bounds the memory


def segments_of(parts: tuple[Part, Part], track: Track, kind: str | None, scale: Scale) -> list[Segment]:
    segments = []
    for fixes, instruments in whole_stretches(track, scale):
        reading, beliefs = Reading(parts, fixes, kind, scale), []
        for start in range(0, len(fixes), _BLOCK):
            beliefs += reading.extend(fixes[start : start + _BLOCK], instruments[start : start + _BLOCK], eager=False)
        for tier, spans, from_s in beliefs + reading.finish():
            segments += [Segment("", tier, *span[:-1]) for span in spans if span.end_s <= from_s]
    return sorted(segments, key=lambda segment: (segment.start_s, segment.tier))


class SequenceStream(Stream):
    """After each fix it believes about what it would answer if the flight ended there."""

    def __init__(self, parts: tuple[Part, Part], kind: str | None, scale: Scale) -> None:
        self._parts, self._kind, self._scale, self._intake = parts, kind, scale, Intake(scale)
        ids = count()
        self._books = {tier: Book(tier, ids) for tier in TIERS}
        self._reading: Reading | None = None

    @property
    def fixes(self) -> Fixes:
        """Indoors: for a caller that looks at each fix first, and then gives it to `push_fix`."""
        assert isinstance(self._intake.source, Fixes)
        return self._intake.source

    def push(self, chunk: Track) -> list[Announcement]:
        return self._follow(*self._intake.push(chunk))

    def push_fix(self, fix: Fix) -> list[Announcement]:
        return self._follow(*in_room_units([fix], self.fixes))

    def close(self) -> list[Announcement]:
        at_s = self._intake.latest_s
        # What the last sample brought to light stands, so that a track cut there gives the same announcement.
        said = [each for book in self._books.values() if book.opened_s == at_s for each in book.seal(at_s)]
        said += self._follow(*self._intake.close())
        reading, self._reading = self._reading, None
        said += self._tell(reading.finish(), at_s) if reading else []
        return said + [each for book in self._books.values() for each in book.seal(at_s)]

    def _follow(self, fixes: Records, instruments: Floats) -> list[Announcement]:
        said = []
        for row, (time_s, at_s) in enumerate(zip(fixes["time_s"].tolist(), fixes["arrival_s"].tolist(), strict=True)):
            if self._reading and is_long_gap(self._reading.stretch.end_s, time_s):
                said += self._tell(self._reading.finish(), at_s)
                self._reading = None
            self._reading = self._reading or Reading(self._parts, fixes[row:], self._kind, self._scale)
            said += self._tell(self._reading.extend(fixes[row : row + 1], instruments[row : row + 1], True), at_s)
        return said

    def _tell(self, beliefs: list[Belief], at_s: float) -> list[Announcement]:
        return [said for belief in beliefs for said in self._books[belief.tier].update(belief, at_s)]
