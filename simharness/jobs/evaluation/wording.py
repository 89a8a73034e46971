"""An evaluation in words and figures, for the terminal and for the page."""

from collections.abc import Iterator, Sequence

from simharness.jobs.evaluation.counts import LEAST_FLIGHTS, LOWER_IS_BETTER, RESAMPLES, Estimate
from simharness.jobs.evaluation.results import Evaluation, Figures
from simharness.report.markup import counted

SEGMENT_FIGURES = {
    "f1": "F1",
    "pattern.f1": "Pattern F1",
    "accuracy": "Time accuracy",
    "false_alarms_per_hour": "False alarms / h",
    "median_delay_s": "Median delay, s",
}
CLIP_FIGURES = {
    "clip_accuracy": "Clip accuracy",
    "balanced_clip_accuracy": "Balanced clip accuracy",
    "pattern.clip_accuracy": "Pattern clip accuracy",
}
MOST_FAILURES = 10
_MOST_VERDICTS, _MOST_DETAILS = 30, 8


def written(figure: str, estimate: Estimate | None, signed: bool = False) -> tuple[str, str]:
    """The value and its interval."""
    if not estimate or estimate["value"] is None:
        return "-", ""
    pattern = f"{'+' * signed}z.{1 if figure in LOWER_IS_BETTER else 3}f"
    interval = "" if estimate["low"] is None else f"[{estimate['low']:{pattern}}, {estimate['high']:{pattern}}]"
    return f"{estimate['value']:{pattern}}", interval


def worth_showing(evaluation: Evaluation, figures: dict[str, str]) -> dict[str, str]:
    """The pattern tier has its own figures only where there are other tiers."""
    tiers = {tier for each in evaluation.results for tier in each.scores["tiers"]}
    both = "pattern" in tiers and len(tiers) > 1
    return {name: heading for name, heading in figures.items() if both or not name.startswith("pattern.")}


def cautions(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.skipped:
        reasons = " and ".join(f"{count:,} with {reason}" for reason, count in evaluation.skipped.items())
        yield f"Skipped: {reasons}."
    first = evaluation.results[0]
    for each in (result for result in evaluation.results if result.mode == first.mode):
        for reason, count in each.unread.items():
            yield f"{each.recognizer} was not run on {counted(count, 'flight')}: each {reason}."
        if failed := {failure.flight for failure in evaluation.failures if failure.recognizer == each.recognizer}:
            yield f"{each.recognizer} FAILED on {counted(len(failed), 'flight')}, where it counts as finding nothing."
        if set(each.labels) != set(first.labels):
            yield (
                f"{each.recognizer} declares other labels than {first.recognizer}, "
                "so their pooled figures measure different tasks."
            )


def method(evaluation: Evaluation) -> str:
    if evaluation.flights < LEAST_FLIGHTS:
        return f"There are no intervals, as they need {LEAST_FLIGHTS} flights."
    return f"In brackets: 95% intervals, from {RESAMPLES:,} resamples of whole flights with seed {evaluation.seed}."


def summary(evaluation: Evaluation) -> str:
    parts = ["\n".join([evaluation.used, *cautions(evaluation), *[method(evaluation)] * bool(evaluation.flights)])]
    for title, figures in (("By segment", SEGMENT_FIGURES), ("By clip", CLIP_FIGURES)) if evaluation.flights else ():
        shown = worth_showing(evaluation, figures)
        rows = [row for each in evaluation.results for row in _rows(each, list(shown), evaluation)]
        parts.append(_table(title, [("", "", *shown.values()), *rows]))
    for parameter, groups in evaluation.breakdowns.items():
        header = ("", "flights", *(f"{each.recognizer} {each.mode}" for each in evaluation.results))
        rows = [(group.value, str(group.flights), *(_cell(each, "f1") for each in group.results)) for group in groups]
        parts.append(_table(f"F1 by {parameter}", [header, *rows]))
    if failures := evaluation.failures:
        rows = [(each.recognizer, each.mode, each.flight, each.error) for each in failures[:MOST_FAILURES]]
        parts.append(_table(f"Failures ({len(rows)} of {len(failures):,})", rows))
    if evaluation.worst:
        rows = [
            (each.recognizer, each.mode, each.flight, str(each.missed), str(each.false_alarms), each.command or "")
            for each in evaluation.worst
        ]
        parts.append(_table("Worst flights", [("", "", "", "missed", "false", "to fly it again"), *rows]))
    if evaluation.gates:
        parts.append("\n".join([gate_headline(evaluation), *_gate_lines(evaluation), *gate_notes(evaluation)]))
    return "\n\n".join(parts + ([f"Report: {evaluation.report}"] if evaluation.report else []))


def gate_headline(evaluation: Evaluation) -> str:
    failed, checks = sum(each.outcome != "passed" for each in evaluation.gates), counted(len(evaluation.gates), "check")
    return f"FAILED {failed:,} of {checks}." if failed else f"Passed {checks}."


def gate_notes(evaluation: Evaluation) -> Iterator[str]:
    yield from evaluation.gate_notes
    if evaluation.approved:
        yield f"Approved: {evaluation.approved}"
    if any(each.outcome != "passed" and each.gate in ("baseline", "detections") for each in evaluation.gates):
        yield "If the change is intended, run again with --approve."


def _gate_lines(evaluation: Evaluation) -> Iterator[str]:
    failed = [each for each in evaluation.gates if each.outcome != "passed"]
    for each in failed[:_MOST_VERDICTS]:
        yield f"  {' '.join(filter(None, (each.recognizer, each.mode)))}: {each.message}"
        details = each.details.splitlines()
        yield from (f"    {line}" for line in details[:_MOST_DETAILS])
        if len(details) > _MOST_DETAILS:
            yield f"    and {len(details) - _MOST_DETAILS:,} more"
    if len(failed) > _MOST_VERDICTS:
        yield f"  and {len(failed) - _MOST_VERDICTS:,} more, which --json and --junit give"


def _rows(result: Figures, figures: Sequence[str], evaluation: Evaluation) -> Iterator[tuple[str, ...]]:
    yield result.recognizer, result.mode, *(_cell(result, name) for name in figures)
    if result.differences:
        cells = (" ".join(written(name, result.differences.get(name), signed=True)) for name in figures)
        yield f"  less {evaluation.results[0].recognizer}", "", *cells


def _cell(result: Figures, figure: str) -> str:
    return " ".join(written(figure, result.figures.get(figure)))


def _table(title: str, rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join([title, *("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)])
