"""Compare what is found in unlabelled flights with what was approved."""

from collections.abc import Collection, Iterator, Sequence

from simharness.jobs.evaluation.gates.baseline import Detection, Record
from simharness.jobs.evaluation.verdicts import Verdict, outcome_of
from simharness.report.markup import counted

# How far a segment's start and end may move, and how much later it may be announced: the larger of the two.
_SLACK_S, _SLACK_SHARE = 1.0, 0.1


def compare_detections(
    recognizer: str, mode: str, old: Record, new: Record, labelled: Collection[str]
) -> Iterator[Verdict]:
    """A flight that has since been labelled is scored instead."""
    for flight in sorted(old.detections.keys() | new.detections.keys()):
        changes: list[str] = []
        if flight not in old.detections:
            passed, message = False, f"{flight} has no approved detections."
        elif flight in new.detections:
            changes = list(_changes(old.detections[flight], new.detections[flight]))
            passed, approved = not changes, counted(len(old.detections[flight]), "approved detection")
            message = f"{flight} has {counted(len(changes), 'change') if changes else 'no change'} in {approved}."
        elif flight in labelled:
            continue
        else:
            passed, message = False, f"{flight} has approved detections, and is now missing or was not read."
        yield Verdict(recognizer, mode, "detections", flight, outcome_of(passed), message, "\n".join(changes))


def _changes(approved: Sequence[Detection], found: Sequence[Detection]) -> Iterator[str]:
    unclaimed, changes = list(found), []
    for old in approved:
        alike = (each for each in unclaimed if each.label == old.label)
        new = min(alike, key=lambda each: _moved_s(old, each), default=None)
        slack_s = max(_SLACK_S, _SLACK_SHARE * (old.end_s - old.start_s))
        if new is None or _moved_s(old, new) > max(slack_s, (old.end_s - old.start_s) / 2):
            changes.append((old.start_s, f"gone:  {_told(old)}"))
            continue
        unclaimed.remove(new)
        if _moved_s(old, new) > slack_s:
            changes.append((old.start_s, f"moved: {_told(old)} is now from {new.start_s:.1f} to {new.end_s:.1f} s"))
        elif (later_s := (new.detected_s or 0) - (old.detected_s or 0)) > slack_s:
            changes.append((old.start_s, f"later: {_told(old)} is announced {later_s:.1f} s later"))
    changes += [(new.start_s, f"new:   {_told(new)}") for new in unclaimed]
    return (change for _, change in sorted(changes))


def _moved_s(old: Detection, new: Detection) -> float:
    return max(abs(new.start_s - old.start_s), abs(new.end_s - old.end_s))


def _told(detection: Detection) -> str:
    return f"{detection.label} from {detection.start_s:.1f} to {detection.end_s:.1f} s"
