"""Each quantity through one flight: measured where a channel gives it, and otherwise estimated from position."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.cleaning import SHORTEST_GAP_S, Records
from recognizers.contract import Announcement, Event, Floats, Track, arrival_s
from recognizers.thresholds import GRAVITY_MPS2, QUADROTOR
from simharness.limits.frozen import FROZEN_MISS, unfrozen
from simharness.limits.growing import Growing
from simharness.limits.motion import Motion, RoomMotion
from simharness.limits.quantities import QUANTITIES
from simharness.limits.rules import ALWAYS
from simharness.limits.wind import Wind

_SAMPLE = np.dtype([(name, "f8") for name in ("time_s", "known_s", "value")])
_DEVIATIONS = 2.0  # of an estimate's noise, which make its doubt


class Series(NamedTuple):
    time_s: Floats
    values: Floats
    doubts: Floats  # how far each may be out; a measured value is believed
    estimated: NDArray[np.bool_]

    def only(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Series":
        return Series(self.time_s[rows], self.values[rows], self.doubts[rows], self.estimated[rows])

    def joined(self, other: "Series") -> "Series":
        both = Series._make(np.concatenate(pair) for pair in zip(self, other, strict=True))
        return both.only(np.argsort(both.time_s, kind="stable"))


class Readings:
    def __init__(self, quantities: Iterable[str], kind: str | None) -> None:
        self.hovers = kind == QUADROTOR
        self.latest_s = -math.inf  # when the last sample arrived
        self._measured = {QUANTITIES[name].channel: Growing(_SAMPLE) for name in quantities}
        self._motion: Motion | RoomMotion = Motion(kind)
        self._wind, self._sampled_s = Wind(), -math.inf
        self._aloft: Announcement | None = None
        self._rows_seen = self._stretches = 0

    def push(self, chunk: Track) -> list[Announcement]:
        """Gives the beginnings and ends of time in the air, as segments labelled `always`."""
        if not len(time_s := chunk.get("time_s", np.empty(0))):
            return []
        known_s = np.fmax.accumulate(np.fmax(arrival_s(chunk), self.latest_s))
        newest_s = np.fmax.accumulate(np.append(self._sampled_s, time_s))
        if not (in_order := time_s > newest_s[:-1]).any():
            return []
        is_first, self.latest_s, self._sampled_s = self._sampled_s == -math.inf, float(known_s[-1]), newest_s[-1]
        chunk = {name: values[in_order] for name, values in {**chunk, "received_s": known_s}.items()}
        for channel in self._measured.keys() & chunk.keys():
            given = np.isfinite(chunk[channel])
            samples = self._measured[channel].extend(int(given.sum()))
            for name, source in (("time_s", "time_s"), ("known_s", "received_s"), ("value", channel)):
                samples[name] = chunk[source][given]
        if is_first and self.hovers and "latitude" not in chunk:
            self._motion = RoomMotion()
        self._motion.push(chunk)
        if self.hovers:  # position does not tell standing from hovering
            return [self._take_off(chunk["time_s"][0], chunk["received_s"][0])] if is_first else []
        return self._follow()

    def close(self) -> list[Announcement]:
        self._motion.close()
        said = [] if self.hovers else self._follow()
        return said + self._come_down(self._sampled_s, self.latest_s)

    def drop_frozen(self) -> None:
        """With hindsight."""
        for channel in self._measured.keys() & FROZEN_MISS.keys():
            samples, guess = self._measured[channel].rows, self._estimated(channel, self._motion.rows.rows, math.inf)
            if len(samples) and len(guess.time_s):
                guessed = np.interp(samples["time_s"], guess.time_s, guess.values)
                kept = samples[np.isfinite(unfrozen(channel, samples["time_s"], samples["value"], guessed))]
                self._measured[channel] = Growing(_SAMPLE)
                self._measured[channel].extend(len(kept))[:] = kept

    def reach(self, time_s: float, known_s: float) -> bool:
        """Whether the estimates, which trail the samples, had got this far."""
        return len(self._motion.rows.between(time_s, math.inf, known_s)) > 0

    def series(self, quantity: str, from_s: float, to_s: float, known_s: float) -> Series:
        """As far as it was known at `known_s`."""
        channel = QUANTITIES[quantity].channel
        samples = self._measured[channel].between(from_s - SHORTEST_GAP_S, to_s, known_s)
        rows = self._motion.rows.between(from_s, to_s, known_s)
        time_s = samples["time_s"].copy()
        series = Series(time_s, samples["value"], np.zeros(len(time_s)), np.zeros(len(time_s), bool))
        measured_s = np.append(-np.inf, time_s)[time_s.searchsorted(rows["time_s"], "right")]
        if (unmeasured := rows["time_s"] - measured_s > SHORTEST_GAP_S).any():
            series = series.joined(self._estimated(channel, rows[unmeasured], known_s))
        series = series.only(slice(series.time_s.searchsorted(from_s), None))
        if channel == "heading_deg":
            return series._replace(values=np.unwrap(series.values, period=360.0))
        if quantity in ("bank", "turn_rate"):
            return series._replace(values=np.abs(series.values))
        return series._replace(values=-series.values) if quantity == "descent_rate" else series

    def _estimated(self, channel: str, rows: Records, known_s: float) -> Series:
        values, doubts = self._estimate(channel, rows, known_s)
        return Series(rows["time_s"], values, doubts, np.ones(len(rows), bool)).only(np.isfinite(values + doubts))

    def _estimate(self, channel: str, rows: Records, known_s: float) -> tuple[Floats, Floats]:
        """As in a balanced turn, which a quadrotor does not fly."""
        turn_g, turn_doubt_g = rows["turn_mps2"] / GRAVITY_MPS2, _DEVIATIONS * rows["turn_noise_mps2"] / GRAVITY_MPS2
        match channel:
            case "climb_mps":
                return rows["climb_mps"], _DEVIATIONS * rows["climb_noise_mps"]
            case "ground_speed_mps":
                return rows["speed_mps"], _DEVIATIONS * rows["speed_noise_mps"]
            case "roll_deg" if not self.hovers:
                return np.degrees(np.arctan(turn_g)), np.degrees(turn_doubt_g / (1 + turn_g**2))
            case "turn_rate_dps" if not self.hovers:
                per_g = np.degrees(GRAVITY_MPS2 / np.maximum(rows["speed_mps"], 1.0))
                return turn_g * per_g, turn_doubt_g * per_g
            case "load_factor_g" if not self.hovers:
                up_g = 1 + rows["up_mps2"] / GRAVITY_MPS2
                load_g = np.copysign(np.hypot(turn_g, up_g), up_g)
                across_g = turn_doubt_g * turn_g / np.maximum(np.abs(load_g), 1.0)
                return load_g, np.hypot(across_g, _DEVIATIONS * rows["up_noise_mps2"] / GRAVITY_MPS2)
            case "airspeed_mps" if not self.hovers:
                airspeed_mps, doubt_mps = self._wind.airspeed(rows, known_s)
                return airspeed_mps, np.hypot(doubt_mps, _DEVIATIONS * rows["speed_noise_mps"])
            case "heading_deg" if not self.hovers:
                return rows["track_deg"], np.degrees(rows["speed_noise_mps"] / np.maximum(rows["speed_mps"], 1.0))
        return np.full(len(rows), np.nan), np.zeros(len(rows))

    def _follow(self) -> list[Announcement]:
        rows, said = self._motion.rows.rows, []
        if "airspeed_mps" in self._measured:
            self._wind.follow(rows)
        flying, after_gap = rows["flying"], rows["after_gap"]
        for place in range(self._rows_seen, len(rows)):
            if self._aloft and (after_gap[place] or not flying[place]):
                end_s = rows["end_s"][place - 1] if after_gap[place] else rows["since_s"][place]
                said += self._come_down(end_s, rows["known_s"][place])
            if flying[place] and not self._aloft:
                said.append(self._take_off(rows["since_s"][place], rows["known_s"][place]))
        self._rows_seen = len(rows)
        return said

    def _take_off(self, start_s: float, known_s: float) -> Announcement:
        self._stretches += 1
        start_s = float(start_s)
        self._aloft = Announcement("opened", self._stretches, ALWAYS, ALWAYS, start_s, start_s, 1.0, float(known_s))
        return self._aloft

    def _come_down(self, end_s: float, known_s: float) -> list[Announcement]:
        aloft, self._aloft = self._aloft, None
        if not aloft:
            return []
        event: Event = "closed" if end_s > aloft.start_s else "withdrawn"
        return [aloft._replace(event=event, end_s=float(end_s), at_s=float(known_s))]
