"""Choose the next flights: fresh draws, and climbs by CMA-ES from the most promising of them."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from simharness.errors import needs_extra
from simharness.randomness import key_of
from simharness.search.landscape import Landscape
from simharness.search.trials import Trial, is_value

with needs_extra("search"):
    from cmaes import CMA

Shares: TypeAlias = Mapping[str, float]

_FIRST_DRAWS = 8
_BROOD = 4  # flights in a generation of one climb
_CANDIDATES = 96  # from which the landscape picks them
_FIRST_STEP = 0.15
_PATIENCE = 2  # generations without a rise
_MOST_GENERATIONS = 10
_FRESH_SHARE = 0.3
_ROUND_SHARE, MOST_IN_A_ROUND = 0.1, 256  # of the flights so far: a long search keeps many workers busy
_EDGE = 1e-6
_LEAST_SPREAD = 1e-9


class Climb:
    """Follows one strain uphill, until a flight fails or it rises no more. The order of the steps stays the start's."""

    def __init__(self, start: Trial, landscape: Landscape, seed: int) -> None:
        self.landscape, self.over = landscape, False
        self._start, self._names = start, [name for name in start.shares if is_value(name)]
        self._highest, self._stalled = start.strains[landscape.strain], 0
        mean = np.array([start.shares[name] for name in self._names] + [0.5] * (len(self._names) < 2))
        self._cma = CMA(mean, _FIRST_STEP, seed=seed, population_size=_BROOD)

    def ask(self) -> list[Shares]:
        points = [np.clip(self._cma.ask(), _EDGE, 1 - _EDGE) for _ in range(_CANDIDATES)]
        shares = [{**self._start.shares, **dict(zip(self._names, each.tolist(), strict=False))} for each in points]
        best = np.argsort(-self.landscape.promise(shares), kind="stable")[:_BROOD]
        self._asked = [points[at] for at in best]
        return [shares[at] for at in best]

    def tell(self, trials: Sequence[Trial]) -> None:
        heights = [trial.strains.get(self.landscape.strain, -1.0) for trial in trials]
        self._cma.tell([(point, -height) for point, height in zip(self._asked, heights, strict=True)])
        self._stalled = 0 if max(heights) > self._highest else self._stalled + 1
        self._highest = max(self._highest, *heights)
        spent = self._stalled >= _PATIENCE or self._cma.generation >= _MOST_GENERATIONS
        self.over = spent or any(trial.failed for trial in trials)


class Optimiser:
    """Works in rounds whose size follows from the flights so far, so that the number of workers changes nothing."""

    def __init__(self, seed: int) -> None:
        self._seed, self._flown, self._fresh = seed, 0, 0
        self._valid: list[Trial] = []
        self._climbs: list[Climb] = []
        self._started: set[tuple[str, int]] = set()
        self._landscapes: dict[str, Landscape] = {}
        self._spent: dict[str, int] = {}

    def ask(self) -> list[Shares]:
        """A fresh draw is one that names no share."""
        size = int(np.clip(_ROUND_SHARE * self._flown, _BROOD, MOST_IN_A_ROUND))
        if len(self._valid) >= _FIRST_DRAWS:
            self._survey(max(1, int(size * (1 - _FRESH_SHARE)) // _BROOD))
        asked = [shares for climb in self._climbs for shares in climb.ask()]
        fresh = max(size - len(asked), int(_FRESH_SHARE * (self._flown + size)) - self._fresh)
        self._fresh += fresh
        return asked + [{}] * fresh

    def tell(self, trials: Sequence[Trial]) -> None:
        """All that were asked for, in that order."""
        for place, climb in enumerate(self._climbs):
            climb.tell(trials[place * _BROOD : (place + 1) * _BROOD])
            self._spent[climb.landscape.strain] += 1
        self._climbs = [climb for climb in self._climbs if not climb.over]
        self._flown += len(trials)
        self._valid += [trial for trial in trials if trial.strains]

    def _survey(self, climbs: int) -> None:
        """Start climbs until there are this many. The strains that vary take turns."""
        passed = [trial for trial in self._valid if not trial.failed]
        for strain in self._valid[0].strains:
            if np.ptp([trial.strains[strain] for trial in passed or self._valid]) > _LEAST_SPREAD:
                self._landscapes.setdefault(strain, Landscape(strain)).learn(self._valid)
                self._spent.setdefault(strain, 0)
        due = sorted(self._landscapes, key=self._spent.__getitem__)
        starts = {strain: self._starts(strain) for strain in due} if len(self._climbs) < climbs else {}
        for strain in due * climbs:
            if len(self._climbs) < climbs and starts[strain]:
                start = starts[strain].pop()
                self._started.add((strain, start.number))
                seed = key_of(self._seed, "climb", len(self._started)) % 2**32
                self._climbs.append(Climb(start, self._landscapes[strain], seed))

    def _starts(self, strain: str) -> list[Trial]:
        """The best last."""
        ranked = sorted(self._landscapes[strain].foothills(), key=lambda each: each[0])
        unused = (trial for _, trial in ranked if (strain, trial.number) not in self._started)
        return [trial for trial in unused if any(map(is_value, trial.shares))]
