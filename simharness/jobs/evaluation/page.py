"""The evaluation's page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from recognizers.vocabulary import TIERS, tier_of
from simharness.errors import InputError
from simharness.jobs.card.sheet import masthead, note, require_ours, row, section, sheet, signature
from simharness.jobs.evaluation import wording
from simharness.jobs.evaluation.counts import LOWER_IS_BETTER
from simharness.jobs.evaluation.results import BadFlight, Evaluation, Figures, Group, Result
from simharness.report.markup import Html, chip, counted, table, tag, tile
from simharness.report.score_tables import confusion_table

_KIND = "evaluation"
_MOST_TILES = 4


def require_free(path: Path) -> None:
    require_ours(path, signature(_KIND), "an evaluation")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} cannot be the report. Choose a name that ends in .html.")


def write(path: Path, evaluation: Evaluation) -> None:
    title = ", ".join(Path(each).name or each for each in evaluation.recordings)
    sections = [
        _masthead(title, evaluation),
        _gates(evaluation),
        _failures(evaluation),
        _by_segment(evaluation),
        _by_clip(evaluation),
        _worst(evaluation.worst),
        *(_breakdown(evaluation, *each) for each in evaluation.breakdowns.items()),
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(sheet(_KIND, title, *sections))


def _masthead(title: str, evaluation: Evaluation) -> Html:
    method = wording.method(evaluation)
    if any(each.differences for each in evaluation.results):
        method += (
            f" Beneath a figure is its paired difference from {evaluation.results[0].recognizer},"
            " in colour where the interval leaves out zero."
        )
    sentences = [
        tag("p", evaluation.used, class_="lead"),
        *(tag("p", text, class_="trouble") for text in wording.cautions(evaluation)),
        note(method),
    ]
    tiles = [
        tile(f"F1: {each.recognizer}, {each.mode}", *wording.written("f1", each.figures["f1"]))
        for each in evaluation.results[:_MOST_TILES]
    ]
    return masthead(title, "Evaluation", sentences, tiles, {"Recordings": ", ".join(evaluation.recordings)})


def _gates(evaluation: Evaluation) -> Html:
    if not evaluation.gates:
        return Html("")
    rows = [
        row(each.recognizer, each.mode, tag("span", each.message, *map(note, each.details.splitlines())))
        for each in evaluation.gates
        if each.outcome != "passed"
    ]
    headline = tag("p", wording.gate_headline(evaluation), class_="trouble" if rows else "lead")
    failed = table(("Recognizer", "Mode", "What failed"), rows) if rows else ""
    return section("gates", "Gates", headline, failed, *map(note, wording.gate_notes(evaluation)))


def _cell(result: Figures, figure: str) -> Html:
    value, interval = wording.written(figure, result.figures.get(figure))
    cell = tag("span", value, tag("small", interval), class_="estimate")
    if not (difference := result.differences.get(figure)) or difference["value"] is None:
        return cell
    low, high = difference["low"] or 0.0, difference["high"] or 0.0
    verdict = "" if low <= 0 <= high else "better" if (high < 0) == (figure in LOWER_IS_BETTER) else "worse"
    value, interval = wording.written(figure, difference, signed=True)
    return Html(cell + tag("span", value, tag("small", interval), class_=f"estimate change {verdict}"))


def _side_by_side(results: Sequence[Figures], corner: str, rows: Sequence[Html], *before: str) -> Html:
    headings = (corner, *before, *(f"{each.recognizer}, {each.mode}" for each in results))
    return table(headings, rows, "compared few" if len(results) <= 2 else "compared")


def _figure_rows(evaluation: Evaluation, figures: Mapping[str, str]) -> list[Html]:
    """Those that are defined for some recognizer."""
    results = evaluation.results
    return [
        row(heading, *(_cell(each, name) for each in results))
        for name, heading in figures.items()
        if any(name in each.figures and each.figures[name]["value"] is not None for each in results)
    ]


def _by_segment(evaluation: Evaluation) -> Html:
    results = evaluation.results
    labels = sorted(dict.fromkeys(label for each in results for label in each.labels), key=_tier_place)
    tiers = dict.fromkeys(map(tier_of, labels))
    figures = {"f1": "F1"} | {f"{tier}.f1": f"{tier.capitalize()} F1" for tier in tiers if len(tiers) > 1}
    figures |= wording.worth_showing(evaluation, wording.SEGMENT_FIGURES)
    tallies = ("{hits:,} / {missed:,} / {false_alarms:,}".format(**each.scores) for each in results)
    counts = [row("Hits / missed / false alarms", *tallies), row("Flights", *(f"{each.flights:,}" for each in results))]
    return section(
        "segments",
        "By segment",
        _side_by_side(results, "", [*_figure_rows(evaluation, figures), *counts]),
        tag("h3", "F1 of each class"),
        _side_by_side(results, "", _figure_rows(evaluation, {f"{label}.f1": chip(label) for label in labels})),
        note("A segment is a hit when an answer with its label overlaps it by half of their joint span."),
    )


def _tier_place(label: str) -> int:
    return -list(TIERS).index(tier_of(label))


def _by_clip(evaluation: Evaluation) -> Html:
    results = evaluation.results
    rows = _figure_rows(evaluation, wording.worth_showing(evaluation, wording.CLIP_FIGURES))
    return section(
        "clips",
        "By clip",
        _side_by_side(results, "", [*rows, row("Clips", *(f"{each.clips['clips']:,}" for each in results))]),
        note(
            "Each true segment is a clip. Its answer is the label that the recognizer, run on the whole flight, gave "
            "for the longest part of it, or none. False alarms outside the clips cost nothing here."
        ),
        tag("h3", "Confusion", tag("small", "clips; rows are the truth, columns the answers")),
        *(_confusion(each, opened=each is results[0]) for each in results),
    )


def _confusion(result: Result, opened: bool) -> Html:
    matrices = [
        confusion_table(tier, {true: dict(answers) for true, answers in rows.items()})
        for tier, rows in reversed(result.clips["confusion"].items())
    ]
    name = tag("summary", f"{result.recognizer}, {result.mode}")
    return tag("details", name, tag("div", *matrices, class_="matrices"), open="open" * opened)


def _breakdown(evaluation: Evaluation, parameter: str, groups: Sequence[Group]) -> Html:
    figures = {"f1": "F1", "pattern.f1": "Pattern F1", "clip_accuracy": "Clip accuracy"}
    tables = []
    for figure, heading in wording.worth_showing(evaluation, figures).items():
        rows = [row(each.value, f"{each.flights:,}", *(_cell(own, figure) for own in each.results)) for each in groups]
        tables.append(_side_by_side(evaluation.results, heading, rows, "Flights"))
    return section("", f"By {parameter}", *tables)


def _failures(evaluation: Evaluation) -> Html:
    if not (failures := evaluation.failures):
        return Html()
    rows = [row(each.recognizer, each.mode, each.flight, each.error) for each in failures[: wording.MOST_FAILURES]]
    more = note(f"The first {len(rows)} of {counted(len(failures), 'failure')}.") if len(rows) < len(failures) else ""
    return section("failures", "Failures", table(("Recognizer", "Mode", "Flight", "Error"), rows, "words"), more)


def _worst(worst: Sequence[BadFlight]) -> Html:
    if not worst:
        return section("worst", "Worst flights", tag("p", "No flight has a miss or a false alarm."))
    rows = [
        row(
            tag("a", each.flight, href=quote("/".join(each.replay.parts[-2:]) if each.replay else "")),
            f"{each.recognizer}, {each.mode}",
            "failed" if each.failed else f"{each.hits} / {each.missed} / {each.false_alarms}",
            tag("code", each.command or "-"),
        )
        for each in worst
    ]
    headings = ("Replay", "Recognizer", "Hits / missed / false", "To fly it again")
    return section("worst", "Worst flights", table(headings, rows, "words"))
