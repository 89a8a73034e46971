"""Put failures together that are alike: of one kind, and in one region of the parameters."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.stats import kstest

from simharness.search.trials import Trial, common_names, points_of

_APART = 0.4  # in the unit cube; nearer failures are together whatever lies between them
_BETWEEN = 3  # flights that pass
_MOST_TELLING = 3
_CHANCE = 0.01


def grouped(trials: Sequence[Trial]) -> list[list[Trial]]:
    """The failures, with the largest group first."""
    by_kind = defaultdict(list)
    for trial in trials:
        if trial.failed:
            by_kind[trial.faults[0].kind].append(trial)
    names = common_names(trials)
    passed = points_of([trial.shares for trial in trials if trial.strains and not trial.failed], names)
    groups = []
    for failures in by_kind.values():
        points = points_of([trial.shares for trial in failures], names)
        links = minimum_spanning_tree(cdist(points, points) + 1.0).tolil()  # to SciPy, no distance is no link
        for one, other in zip(*links.nonzero(), strict=True):
            apart = np.linalg.norm(points[one] - points[other])
            between = np.linalg.norm(passed - (points[one] + points[other]) / 2, axis=1) < min(apart / 2, _APART)
            if apart > _APART and between.sum() >= _BETWEEN:
                links[one, other] = 0
        count, regions = connected_components(links, directed=False)
        groups += [[failures[at] for at in np.flatnonzero(regions == region)] for region in range(count)]
    return sorted(groups, key=lambda group: (-len(group), group[0].number))


def telling_names(failures: Sequence[Trial], names: Sequence[str]) -> list[str]:
    """The values in which these failures lie least as chance would have it, the most telling first."""
    shares = {name: [trial.shares[name] for trial in failures if name in trial.shares] for name in names}
    chances = {name: kstest(own, "uniform", method="asymp").pvalue for name, own in shares.items() if own}
    ranked = sorted(chances, key=chances.__getitem__)
    return [name for name in ranked if chances[name] < _CHANCE or len(names) <= 2 * _MOST_TELLING][: 2 * _MOST_TELLING]
