"""Compares many queries with many templates: all pairs as they stand, and then the likeliest with warping."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats
from recognizers.dtw.warping import distances


class Matches(NamedTuple):
    queries: NDArray[np.intp]
    templates: NDArray[np.intp]
    distances: Floats


class Matcher:
    """The first `vectors` pairs of channels are east and north. A query is turned to fit each template best."""

    def __init__(self, templates: Floats, vectors: int, band: int, penalty: float) -> None:
        self._templates, self._vectors, self._band, self._penalty = templates, vectors, band, float(penalty)
        level, rest, self._sizes = self._parts(templates)
        self._level, self._rest = level.conj().T.copy(), rest.T.copy()

    def matches(self, queries: Floats, limits: Floats, most: int, favour: Floats | float = 1.0) -> Matches:
        """The pairs within their template's limit, among the `most` that are nearest unwarped, divided by `favour`."""
        level, rest, sizes = self._parts(queries)
        products = level @ self._level
        unwarped = sizes[:, None] + self._sizes - 2.0 * (np.abs(products) + rest @ self._rest)
        likeliest = np.argpartition(unwarped / favour, min(most, unwarped.size) - 1, axis=None)[:most]
        rows, columns = np.divmod(np.sort(likeliest), len(self._templates))
        turned = queries[rows]
        turned[..., : 2 * self._vectors].view(complex)[:] *= np.exp(-1j * np.angle(products[rows, columns]))[
            :, None, None
        ]
        found = distances(turned, self._templates[columns], self._band, self._penalty, limits[columns])
        near = np.isfinite(found)
        return Matches(rows[near], columns[near], found[near])

    def _parts(self, series: Floats) -> tuple[NDArray[np.complex128], Floats, Floats]:
        level, rest = (
            np.ascontiguousarray(part).reshape(len(series), -1)
            for part in np.split(series, [2 * self._vectors], axis=2)
        )
        return level.view(complex), rest, np.einsum("ijk,ijk->i", series, series)
