"""What each edit does to a flight's labels. Nothing here reads or writes a file."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from recognizers.vocabulary import UNSCORED, tier_of
from simharness.errors import InputError
from simharness.jobs.logged import is_blank, uncovered
from simharness.recording.corrections import PERSON, Label, Revision, checked
from simharness.recording.tables import PROPOSED
from simharness.report.markup import counted, spoken

SHORTEST_S = 0.01
_SAME_S = 1e-6
_TILED = ("vertical", "lateral")  # in these tiers one label begins where the last ends

Seconds: TypeAlias = Annotated[float, Field(allow_inf_nan=False)]


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)


class Span(_Request):
    tier: str
    label: str
    start: Seconds
    end: Seconds

    def as_label(self, origin: str) -> Label:
        return Label(self.tier, self.label, self.start, self.end, 1.0, origin)


class Edit(_Request):
    """As the page sends it. `target` is one of the flight's labels, unless `proposed`."""

    revision: int
    action: Literal["accept", "accept_all", "add", "delete", "move", "rename", "split", "undo", "redo", "restore"]
    target: Span | None = None
    proposed: bool = False
    proposals: tuple[Span, ...] = ()  # to accept all of
    start: Seconds | None = None
    end: Seconds | None = None
    at: Seconds | None = None
    name: str = ""


class Outcome(NamedTuple):
    labels: Sequence[Label]
    rejected: Sequence[Label]
    words: str
    selected: Label | None = None


def edited(now: Revision, edit: Edit, bounds_s: tuple[float, float]) -> Outcome:
    if not (edit.proposed and edit.action == "delete"):  # any other edit makes the flight a labelled one
        now = now._replace(labels=[each._replace(origin=PERSON) if is_blank(each) else each for each in now.labels])
    if edit.action == "accept_all":
        return _accept_all(now, [_within(span.as_label(PROPOSED), bounds_s) for span in edit.proposals])
    if edit.target is None:
        raise InputError(f"To {edit.action}, choose a label first.")
    is_new = edit.proposed or edit.action == "add"
    target = edit.target.as_label(PROPOSED) if is_new else _find(now.labels, edit.target)
    others, name = [each for each in now.labels if is_new or each is not target], spoken(target.label)
    if edit.action == "delete":
        if edit.proposed:
            return Outcome(others, [*now.rejected, *checked([target])], f"Rejected {name}")
        return Outcome(others, now.rejected, f"Deleted {name}")
    pieces, words = _pieces(_persons(target), edit)
    pieces = [_within(piece, bounds_s) for piece in checked(pieces)]
    if any(piece.end_s - piece.start_s < SHORTEST_S for piece in pieces):
        raise InputError(f"A label must lie within the flight, and last at least {SHORTEST_S} s.")
    displaced = [each for each in others if not is_blank(each) and any(_overlap(each, piece) for piece in pieces)]
    if edit.proposed and edit.action != "accept" and any(each.origin != PROPOSED for each in displaced):
        raise InputError("This proposal overlaps a label. Accept it first, which replaces what it overlaps.")
    if edit.action == "move" and not is_new and (edit.start is None) != (edit.end is None):
        others = [_following(each, target, pieces[0]) for each in others]
    for piece in pieces:
        others = [rest for each in others for rest in _without(each, piece)]
    if displaced:
        words += f", over {spoken(displaced[0].label) if len(displaced) == 1 else counted(len(displaced), 'label')}"
    return Outcome(checked([*others, *pieces]), now.rejected, words, pieces[-1])


def _pieces(label: Label, edit: Edit) -> tuple[list[Label], str]:
    """What takes the label's place, and the edit in words."""
    name = spoken(label.label)
    match edit.action:
        case "move":
            start_s = label.start_s if edit.start is None else edit.start
            end_s = label.end_s if edit.end is None else edit.end
            return [label._replace(start_s=start_s, end_s=end_s)], f"Moved {name}"
        case "split":
            if edit.at is None or not label.start_s + SHORTEST_S <= edit.at <= label.end_s - SHORTEST_S:
                raise InputError(f"To split {name}, put the cursor inside it.")
            return [label._replace(end_s=edit.at), label._replace(start_s=edit.at)], f"Split {name}"
        case "rename":
            return [_named(label, edit.name)], f"Renamed {name} to {spoken(edit.name.strip())}"
        case "add":
            return [_named(label, label.label)], f"Added {name}"
    return [label], f"Accepted {name}"


def _named(label: Label, name: str) -> Label:
    if (name := name.strip()) and name != UNSCORED and tier_of(name) != label.tier:
        raise InputError(f"'{name}' belongs to the {tier_of(name)} tier, not the {label.tier} one. Add it there.")
    return label._replace(label=name)


def _accept_all(now: Revision, proposals: Sequence[Label]) -> Outcome:
    """Proposals fill only time that has no label."""
    rejected = {each[:4] for each in now.rejected}
    waiting = [each for each in proposals if each[:4] not in rejected and each.end_s - each.start_s >= SHORTEST_S]
    free = [each for each in waiting if _is_free(each, now.labels)]
    count = len(free) + sum(each.origin == PROPOSED for each in now.labels)
    if not count:
        hint = " Those that overlap a label are accepted one at a time." if waiting else ""
        raise InputError(f"There is nothing to accept.{hint}")
    labels = list(now.labels)
    for proposal in free:
        labels = [rest for each in labels for rest in _without(each, proposal)]
    labels = [_persons(each) if each.origin == PROPOSED else each for each in (*labels, *free)]
    words = f"Accepted {counted(count, 'proposal')}"
    if left := len(waiting) - len(free):
        words += f", and left {left} that would replace a label"
    return Outcome(checked(labels), now.rejected, words)


def _is_free(proposal: Label, labels: Sequence[Label]) -> bool:
    """In a flight with blanks, a person has emptied the time that has not even one."""
    if blanks := [each for each in labels if is_blank(each)]:
        return not uncovered(*proposal[2:4], [each[2:4] for each in blanks if each.tier == proposal.tier]) and not any(
            _overlap(proposal, each) for each in labels if not is_blank(each)
        )
    return not any(_overlap(proposal, each) for each in labels)


def _find(labels: Sequence[Label], span: Span) -> Label:
    for label in labels:
        if label[:4] == (span.tier, span.label, span.start, span.end):
            return label
    raise InputError(f"The flight no longer has that {spoken(span.label)}.")


def _persons(label: Label) -> Label:
    return label._replace(origin=PERSON, confidence=1.0)


def _within(label: Label, bounds_s: tuple[float, float]) -> Label:
    return label._replace(start_s=max(label.start_s, bounds_s[0]), end_s=min(label.end_s, bounds_s[1]))


def _overlap(one: Label, other: Label) -> bool:
    return one.tier == other.tier and min(one.end_s, other.end_s) - max(one.start_s, other.start_s) > _SAME_S


def _resized(neighbour: Label, start_s: float, end_s: float) -> Label:
    """Making room does not accept a proposal, or fill a blank."""
    resized = neighbour._replace(start_s=start_s, end_s=end_s)
    return resized if neighbour.origin == PROPOSED or is_blank(neighbour) else _persons(resized)


def _without(label: Label, piece: Label) -> list[Label]:
    if not _overlap(label, piece):
        return [label]
    sides = (label.start_s, piece.start_s), (piece.end_s, label.end_s)
    return [_resized(label, start_s, end_s) for start_s, end_s in sides if end_s - start_s >= SHORTEST_S]


def _following(neighbour: Label, before: Label, after: Label) -> Label:
    """An edge that two labels share stays shared."""
    if neighbour.tier != before.tier or before.tier not in _TILED:
        return neighbour
    if abs(neighbour.end_s - before.start_s) <= _SAME_S and after.start_s > before.start_s:
        return _resized(neighbour, neighbour.start_s, after.start_s)
    if abs(neighbour.start_s - before.end_s) <= _SAME_S and after.end_s < before.end_s:
        return _resized(neighbour, after.end_s, neighbour.end_s)
    return neighbour
