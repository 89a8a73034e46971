"""How the drawn values spread, counted in bins that the scenario's own ranges fix."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from simharness.jobs.card.parameters import Declared, Parameters, pooled_name
from simharness.jobs.card.sheet import meter, note, section
from simharness.jobs.logged import START_UTC
from simharness.report.markup import Html, counted, tag

_BINS = 20
_MOST_KEPT = 200
_MOST_SHOWN = 6


@dataclass
class Options:
    """Counts of the first values that are met, so that memory stays flat."""

    declared: Declared = field(default_factory=Declared)
    counts: Counter[str] = field(default_factory=Counter)
    total: int = 0

    def add(self, value: Any) -> None:
        self.total += 1
        text = value if isinstance(value, str) else self.declared.show(value)
        if len(self.counts) < _MOST_KEPT or text in self.counts:
            self.counts[text] += 1

    def commonest(self, most: int = _MOST_SHOWN) -> list[tuple[str, int]]:
        shown = sorted(self.counts.items(), key=lambda item: (-item[1], item[0]))[:most]
        others = self.total - sum(count for _, count in shown)
        return [*shown, ("others", others)] if others else shown

    def drawing(self) -> Html:
        cells = (
            cell
            for text, count in self.commonest()
            for cell in (tag("span", text), meter(count / self.total, "#5b93cc"), tag("span", f"{count:,}"))
        )
        return tag("div", *cells, class_="options")


class Histogram:
    def __init__(self, declared: Declared, least: float, most: float, whole: bool) -> None:
        self.declared, self.total = declared, 0
        self._ends = (round(least), round(most)) if whole else (least, most)
        self.counts = [0] * (min(_BINS, round(most - least) + 1) if whole else _BINS)
        self._least, self._bins_per_unit = least, len(self.counts) / (most - least + whole or 1)

    def add(self, value: float) -> None:
        self.total += 1
        self.counts[max(0, min(int((value - self._least) * self._bins_per_unit), len(self.counts) - 1))] += 1

    def drawing(self) -> Html:
        heights = [count / max(self.counts) for count in self.counts]
        bars = "".join(f"M{at + 0.06:g} 1v-{height:.2f}h.88V1z" for at, height in enumerate(heights) if height)
        chart = tag("svg", tag("path", d=bars), viewBox=f"0 0 {len(heights)} 1", preserveAspectRatio="none")
        return Html(chart + tag("div", *(tag("span", self.declared.show(end)) for end in self._ends), class_="ends"))


class Coverage:
    def __init__(self, manifest: Mapping[str, Any]) -> None:
        self._parameters = Parameters(manifest)
        self._spreads: dict[tuple[bool, str, str, bool], Options | Histogram] = {}
        self._spread_at: Callable[..., Options | Histogram | None] = lru_cache(8192)(self._find)

    def add(self, scenario: str, draws: Mapping[str, Any]) -> None:
        for place, value in draws.items():
            if spread := self._spread_at(scenario, place, type(value)):
                spread.add(value)

    def _find(self, scenario: str, place: str, kind: type) -> Options | Histogram | None:
        if place == START_UTC or not (name := pooled_name(place)):
            return None
        declared = self._parameters.declared(scenario, place)
        ranged = bool(declared.limits) and kind in (int, float)
        key = (name != place, name, declared.unit, ranged)
        if key not in self._spreads:
            self._spreads[key] = (
                Histogram(declared, *self._parameters.limits(name, declared.unit), whole=kind is int)
                if ranged
                else Options(declared)
            )
        return self._spreads[key]

    def section(self) -> Html:
        if not self._spreads:
            return Html()
        parts = []
        for of_steps, heading in ((False, "Drawn once a flight"), (True, "Drawn for each step")):
            own = [(key[1], spread) for key, spread in sorted(self._spreads.items()) if key[0] == of_steps]
            if own:
                parts += [tag("h3", heading), tag("div", *(spread_figure(*each) for each in own), class_="spreads")]
        explained = note(
            "A histogram spans the range that the scenario allows, so a gap is a part that was never drawn. "
            "Percent is of what is usual for the vehicle. Draws of steps that were never reached count too."
        )
        return section("coverage", "Coverage of the drawn parameters", *parts, explained)


def spread_figure(name: str, spread: Options | Histogram, noun: str = "draw") -> Html:
    return tag("figure", tag("figcaption", tag("b", name), " ", counted(spread.total, noun)), spread.drawing())
