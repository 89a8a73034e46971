"""The top of the page: passed or not and why, or what a log holds. It reads without scripts."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from recognizers.vocabulary import LABELS, tier_of
from simharness.limits.results import summary as limits_summary
from simharness.recording.tables import PROPOSED
from simharness.report.content import Check, Report
from simharness.report.markup import Html, chip, counted, duration, number, spoken, tag, tile
from simharness.report.palette import QUIET
from simharness.report.scale import span_s
from simharness.report.signal_scores import signal_table, signal_tiles

if TYPE_CHECKING:
    from simharness.scoring import Scores

_MOST_STEPS_LISTED = 5
_MOST_NOTES_UNFOLDED = 3


def verdict_section(report: Report) -> Html:
    tone, word = _verdict(report)
    sentences = [report.problem] if report.problem else []
    sentences += _about_checks(report) + (_about_scores(report.scores) if report.scores else _about_findings(report))
    sentences += _about_corrections(report)
    if inspections := [flight.limits for flight in report.flights if flight.limits]:
        sentences.append(limits_summary(inspections))
    heading = tag("div", tag("span", word, id="verdict"), tag("h1", report.title), class_="heading")
    checks = [tag("ul", *map(_check, report.checks), class_="checks")] if report.checks else []
    notes = [tag("p", text, class_="trouble") for text in _failed_steps(report)]
    summary = tag("p", " ".join(map(_full_stop, sentences)), class_="lead")
    lead = tag("div", heading, summary, *notes, _about_logs(report), *checks, signal_table(report.scores or {}))
    tiles = signal_tiles(report.scores) + _score_tiles(report.scores) if report.scores else _finding_tiles(report)
    return tag(
        "header", tag("div", lead, tag("div", *tiles, class_="tiles"), class_="top"), _facts(report), class_=tone
    )


def _about_logs(report: Report) -> Html:
    notes = [tag("p", text, class_="note") for text in report.notes]
    if len(notes) > _MOST_NOTES_UNFOLDED:
        return tag("details", tag("summary", f"{counted(len(notes), 'note')} on the logs", class_="note"), *notes)
    return Html("".join(notes))


def _verdict(report: Report) -> tuple[str, str]:
    if report.problem:
        return "incomplete", "Incomplete"
    if report.passed is None:
        return "unjudged", "Not judged" if report.scores else "Video" if _only_video(report) else "Flight log"
    return ("passed", "Passed") if report.passed else ("failed", "Failed")


def _only_video(report: Report) -> bool:
    return bool(report.flights) and all(flight.video and not flight.track for flight in report.flights)


def _full_stop(sentence: str) -> str:
    return sentence if sentence.endswith((".", "?", "!")) else f"{sentence}."


def _about_checks(report: Report) -> list[str]:
    missed = [check.name for check in report.checks if not check.met]
    if missed:
        return [f"Missed {len(missed)} of {counted(len(report.checks), 'expectation')}: {', '.join(missed)}"]
    return ["Every expectation was met"] if report.checks else []


def _about_corrections(report: Report) -> list[str]:
    corrected = sum(bool(flight.origins) for flight in report.flights)
    proposed = sum(flight.origins.count(PROPOSED) for flight in report.flights)
    sentences = [f"A person has reviewed the labels of {counted(corrected, 'flight')}"] if corrected else []
    return sentences + ([f"Unscored until accepted: {counted(proposed, 'proposed label')}"] if proposed else [])


def _about_scores(scores: Scores) -> list[str]:
    sentences = [f"The recognizer found {scores['hits']} of {counted(scores['hits'] + scores['missed'], 'maneuver')}"]
    missed = {label: figures["missed"] for label, figures in scores["classes"].items()}
    false_alarms = {label: figures["false_alarms"] for label, figures in scores["classes"].items()}
    if scores["missed"]:
        sentences.append(f"Not found: {_listed(missed)}")
    sentences.append(f"False alarms: {_listed(false_alarms)}" if scores["false_alarms"] else "No false alarms")
    return sentences


def _about_findings(report: Report) -> list[str]:
    noun = "video" if _only_video(report) else "flight"
    flown = f"{counted(len(report.flights), noun)}, {duration(sum(map(span_s, report.flights)))}"
    counts = Counter({label: len(spans) for label, spans in _found_durations_s(report).items()})
    if counts:
        return [flown, f"Found {_listed(counts)}"]
    if any(flight.found for flight in report.flights):
        return [flown, "Straight and level throughout"]
    if _only_video(report):
        return [flown, "No maneuvers were found"]
    return [flown, "No maneuvers were found. Time on the ground and gaps in the data have none"]


def _listed(counts: dict[str, int]) -> str:
    names = [
        counted(count, f"{label} stretch" + "es" * (count > 1) if label in QUIET else spoken(label))
        for label, count in counts.items()
        if count
    ]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _found_durations_s(report: Report) -> dict[str, list[float]]:
    """By label, patterns first."""
    spans = defaultdict(list)
    for flight in report.flights:
        for segment in flight.found:
            if segment.label not in QUIET:
                spans[segment.label].append(segment.end_s - segment.start_s)
    order = sorted(dict.fromkeys((*LABELS, *spans)), key=lambda label: tier_of(label) != "pattern")
    return {label: spans[label] for label in order if label in spans}


def _failed_steps(report: Report) -> list[str]:
    notes = [
        f"{f'{flight.name}: ' if len(report.flights) > 1 else ''}Step {place} ({spoken(step.name)}) "
        + _full_stop(": ".join(filter(None, (spoken(step.outcome), step.reason))))
        for flight in report.flights
        for place, step in enumerate(flight.steps, 1)
        if step.outcome in ("failed", "timed_out")
    ]
    more = len(notes) - _MOST_STEPS_LISTED
    return notes[:_MOST_STEPS_LISTED] + ([f"And {more} more, in the tables of steps."] if more > 0 else [])


def _check(check: Check) -> Html:
    limits = [(word, limit) for word, limit in (("least", check.minimum), ("most", check.maximum)) if limit is not None]
    wanted = " and ".join(f"at {word} {limit:g}" for word, limit in limits)
    return tag(
        "li",
        tag("b", "\N{CHECK MARK}" if check.met else "\N{BALLOT X}"),
        tag("code", check.name),
        tag("strong", _beside_limits(check.value, [limit for _, limit in limits])),
        tag("span", f"expected {wanted}"),
        class_="met" if check.met else "missed",
    )


def _beside_limits(value: float | None, limits: list[float]) -> str:
    """With enough digits that a near miss does not read as the limit itself."""
    if value is None:
        return "undefined"
    short = f"{round(value, 3):g}"
    return repr(float(value)) if float(short) in limits and value not in limits else short


def _score_tiles(scores: Scores) -> list[Html]:
    slowest = scores["p95_delay_s"]
    return [
        tile("Segment F1", number(scores["f1"]), "at 50% overlap"),
        tile("Accuracy", number(scores["accuracy"], "{:.1%}"), "of scored time"),
        tile(
            "Median delay",
            number(scores["median_delay_s"], "{:.1f} s"),
            "none announced" if slowest is None else f"95% within {slowest:.{int(slowest < 10)}f} s",
        ),
        tile("False alarms", number(scores["false_alarms_per_hour"], "{:.1f}"), "per hour"),
    ]


def _finding_tiles(report: Report) -> list[Html]:
    return [
        tile(chip(label), f"{len(spans):,}", duration(sum(spans)))
        for label, spans in _found_durations_s(report).items()
    ]


def _facts(report: Report) -> Html:
    facts = [tag("div", tag("dt", name), tag("dd", value)) for name, value in report.facts.items()]
    if report.command:
        facts.append(tag("div", tag("dt", "To repeat"), tag("dd", tag("code", report.command, id="command"))))
    return tag("dl", *facts, class_="facts") if facts else Html()
