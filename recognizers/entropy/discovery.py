"""The clusters of one flight, for a person to look at."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from recognizers.contract import Finding, Floats
from recognizers.entropy.complexity import RECURRENCE, entropies, recurrence_measures, recurrence_plots
from recognizers.entropy.isodata import clustered, nearest, ranges_of, statistics_of, vectors_of
from recognizers.entropy.measures import POINTS
from recognizers.entropy.phase import fused, series_of, shared_embedding
from recognizers.entropy.reading import Reader, times_of
from recognizers.entropy.signals import Spell
from recognizers.entropy.trends import Bounds, pieces_of

_BANKED_DEG, _SLOPED_DEG = 6.0, 1.5


def discovered(reader: Reader, spells: Sequence[Spell]) -> list[Finding]:
    """A model without a library has clusters to answer with, and those are shown. Else they are found afresh."""
    settings, cut = reader.settings, [(spell, *_stretches(reader, spell)) for spell in spells]
    if not cut:
        return []
    names = np.array([name for _, _, own in cut for name in own])
    times_s = np.vstack([times_of(spell, bounds) for spell, bounds, _ in cut])
    series = np.vstack([series_of(spell, bounds, settings.fused, POINTS) for spell, bounds, _ in cut])
    statistics, attitudes = (
        np.vstack([statistics_of(spell, bounds, channels) for spell, bounds, _ in cut])
        for channels in (settings.clustered, ("roll", "slope"))
    )
    vectors, centres = (
        vectors_of(statistics, ranges_of(statistics) if reader.library else reader.ranges),
        reader.centres,
    )
    if reader.library:
        wanted = min(settings.clusters, len(vectors) // 3 + 1)
        centres = clustered(vectors, wanted, settings.population, settings.generations, seed=0)[0]
    owners, embedding, rows = nearest(vectors, centres), shared_embedding(series), fused(series)
    entropy, seconds, findings = entropies(rows, embedding), np.diff(times_s)[:, 0], []
    for cluster in np.unique(owners):
        own = np.flatnonzero(owners == cluster)
        # A piece of a few seconds has too few samples for a plot.
        long = own[seconds[own] >= np.median(seconds[own])]
        typical = long[nearest(centres[cluster][None], vectors[long])[0]]
        plots = recurrence_plots(rows[typical][None], embedding)
        measures = dict(zip(RECURRENCE, recurrence_measures(plots)[0].tolist(), strict=True))
        roll, slope = np.average(attitudes[own, :, 0], 0, seconds[own])
        figures = {
            "entropy": float(entropy[own].mean()),
            **{"recurrence": measures["rate"], "determinism": measures["determinism"]},
            **{"roll_deg": float(roll), "slope_deg": float(slope), **embedding._asdict()},
        }
        spans_s = [(start_s, end_s) for start_s, end_s in times_s[[typical, *own[own != typical]]].tolist()]
        picture = np.where(plots[0][::-1], 0, 255).astype(np.uint8)
        about = _about(names[own].tolist(), seconds[own], roll, slope)
        findings.append(Finding(f"cluster {cluster + 1}", about, spans_s, figures, picture, "recurrence plot"))
    return findings


def _stretches(reader: Reader, spell: Spell) -> tuple[Bounds, list[str]]:
    """The pieces, with those of a named maneuver joined, and the library's name for each or none."""
    pieces = pieces_of(spell, reader.settings.keys, reader.settings.window_s)
    names = [""] * len(pieces)
    for span in reader.read(spell) if reader.library else ():
        starts_s = times_of(spell, pieces)[:, 0]
        first, after = np.searchsorted(starts_s, [span.start_s, span.end_s])
        pieces = np.vstack([pieces[:first], [pieces[first, 0], pieces[after - 1, 1]], pieces[after:]])
        names[first:after] = [span.label]
    return pieces, names


def _about(names: list[str], seconds: Floats, roll_deg: float, slope_deg: float) -> str:
    """The library's names if they cover most of the cluster's time, and else its mean attitude first."""
    named = ", ".join(f"{name} {count}" for name, count in Counter(filter(None, names)).most_common())
    if seconds @ np.array(names, bool) > 0.5 * seconds.sum():
        return named
    bank = "straight" if abs(roll_deg) < _BANKED_DEG else "right turn" if roll_deg > 0.0 else "left turn"
    slope = "level" if abs(slope_deg) < _SLOPED_DEG else "climbing" if slope_deg > 0.0 else "descending"
    return f"{bank}, {slope}" + (f"; also {named}" if named else "")
