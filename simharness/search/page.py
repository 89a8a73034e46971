"""The page that shows where in a scenario's parameters the failures lie."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from simharness.jobs.card.parameters import Parameters
from simharness.jobs.card.sheet import masthead, note, row, section, sheet
from simharness.randomness import share_of
from simharness.report.markup import Html, counted, table, tag, tile
from simharness.scenario.schema import Scenario
from simharness.search.grouping import telling_names
from simharness.search.results import Falsification, Group
from simharness.search.trials import Trial, common_names

KIND = "falsify"
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#aa4499", "#e69f00", "#332288", "#56b4e9", "#882255")
_OTHER, _PASSED = "#444444", "#b9c2cd"
_MOST_PAIRED, _MOST_STRIPS, _MOST_PASSED = 4, 36, 600


class Ranges:
    """Says drawn values in the units that the scenario was written in."""

    def __init__(self, scenario: Scenario) -> None:
        self._name, self._parameters = scenario.name, Parameters({"scenarios": [scenario.to_dict()]})

    def ends(self, name: str, trials: Sequence[Trial]) -> list[str]:
        """Its first and last value among these flights or, for a name, every one in order."""
        values = [
            each.draws[name] for each in sorted(trials, key=lambda t: t.shares.get(name, 0)) if name in each.draws
        ]
        values = values if isinstance(values[0], str) else [values[0], values[-1]]
        return list(dict.fromkeys(map(self._parameters.declared(self._name, name).show, values)))

    def where(self, failures: Sequence[Trial], names: Sequence[str]) -> dict[str, str]:
        def joint(name: str) -> str:
            return ", " if any(isinstance(each.draws.get(name), str) for each in failures) else " to "

        return {name: joint(name).join(self.ends(name, failures)) for name in telling_names(failures, names)}


def page_of(found: Falsification, scenario: Scenario, trials: Sequence[Trial], facts: Mapping[str, str]) -> bytes:
    valid = [trial for trial in trials if not trial.invalid]
    failures, passed = [each for each in valid if each.failed], [each for each in valid if not each.failed]
    words = (
        f"{counted(len(failures), 'flight')} of {found.flights:,} failed, in {counted(len(found.groups), 'group')}. "
        "The search seeks failures, so their share is not a failure rate."
        if failures
        else f"No failure in {counted(found.flights, 'flight')}. That does not prove that there is none."
    )
    tiles = [
        tile("Failures", f"{len(failures):,}", counted(len(found.groups), "group")),
        tile("Flights", f"{found.flights:,}", f"{found.invalid_flights:,} not valid"),
    ]
    colours = {failure.number: _colour(failure.group) for failure in found.failures}
    plots = _Plots(Ranges(scenario), passed[:: 1 + len(passed) // _MOST_PASSED] + failures, colours)
    common = common_names(valid)
    names = list(dict.fromkeys([*telling_names(failures, common), *common]))
    legend = note("A dot is a flight: grey if it passed, else in its group's colour. Equal lengths are equally likely.")
    pairs = [plots.figure(*pair) for pair in combinations(names[:_MOST_PAIRED], 2)]
    strips = [plots.figure(name) for name in names[:_MOST_STRIPS]]
    groups = table(("group", "fault", "flights", "where", "smallest scenario"), map(_row, found.groups), "words")
    return sheet(
        KIND,
        scenario.name,
        masthead(scenario.name, KIND, [tag("p", words)], tiles, facts),
        section("groups", "Failures", groups) if failures else "",
        section("values", "Where they lie", legend, tag("div", *strips, class_="spreads")) if strips else "",
        section("pairs", "Two values at a time", tag("div", *pairs, class_="columns")) if pairs else "",
    )


def _colour(group: int) -> str:
    return _COLOURS[group - 1] if group <= len(_COLOURS) else _OTHER


def _row(group: Group) -> Html:
    dot = tag("span", tag("i", style=f"background:{_colour(group.number)}"), str(group.number), class_="chip")
    where = tag("div", *(tag("div", f"{name}: ", tag("b", values)) for name, values in group.where.items()))
    text = tag("pre", group.scenario.read_text(encoding="utf-8"), style="white-space:pre-wrap")
    return row(dot, group.kind, f"{group.failures:,}", where, tag("details", tag("summary", group.scenario.name), text))


class _Plots:
    def __init__(self, ranges: Ranges, trials: Sequence[Trial], colours: Mapping[int, str]) -> None:
        self._ranges, self._trials, self._colours = ranges, trials, colours

    def figure(self, across: str, up: str = "") -> Html:
        """With one value, the dots are spread in height so that they can be told apart."""
        shown = [each for each in self._trials if across in each.draws and (not up or up in each.draws)]
        if not shown:
            return Html()
        height, dots = 130 if up else 42, []
        for trial in shown:
            x, y = 200 * trial.shares[across], height * (1 - (trial.shares[up] if up else share_of(trial.number)))
            title = [tag("title", f"{trial.number}: {trial.faults[0].kind}")] if trial.failed else []
            colour, radius = self._colours.get(trial.number, _PASSED), "2.2" if trial.failed else "1.3"
            dots.append(tag("circle", *title, cx=f"{x:.1f}", cy=f"{y:.1f}", r=radius, fill=colour))
        frame = "display:block;height:auto;background:var(--wash)"
        chart = tag("svg", *dots, viewBox=f"-3 -3 206 {height + 6}", style=frame, role="img")
        upwards = f" against {up}, upwards: {' to '.join(self._ranges.ends(up, shown))}" if up else ""
        return tag("figure", tag("figcaption", tag("b", across), upwards), chart, self._axis(across, shown))

    def _axis(self, name: str, shown: Sequence[Trial]) -> Html:
        """Each label stands under its own dots, since the options of a choice need not be equally likely."""
        ends = self._ranges.ends(name, shown)
        places = [min(each.shares[name] for each in shown), max(each.shares[name] for each in shown)]
        if isinstance(shown[0].draws[name], str):
            places = [fmean(each.shares[name] for each in shown if each.draws[name] == end) for end in ends]
        labels = (
            tag("span", end, style=f"position:absolute;white-space:nowrap;left:{at:.0%};translate:-{at:.0%}")
            for end, at in zip(ends, places, strict=False)
        )
        return tag("div", *labels, class_="ends", style="position:relative;height:2em")
