"""Patterns as lines and arcs over the ground. In wind, a step's bank is the steepest that its arcs need."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from simharness.documents.units import shown
from simharness.scenario import steps
from simharness.scenario.maneuvers import SIDES, turning
from simharness.scenario.route import Route, UnflyableError

_RIGHT_ANGLE = math.pi / 2


def hold(route: Route, step: steps.Hold, open_s: float | None) -> None:
    # Holds turn right unless they are told otherwise.
    with _arcs(route, step, "right") as radius_m:
        for _ in _repeats(route, step.laps, 1, open_s):
            for _half in range(2):
                route.arc(radius_m, math.pi)
                route.line(step.leg * route.true_airspeed_mps)


def rectangle(route: Route, step: steps.Circuit, open_s: float | None) -> None:
    with _arcs(route, step) as radius_m:
        corners_m = 2 * abs(radius_m)
        width_m = step.width or corners_m + max(0.75 * corners_m, 12 * route.true_airspeed_mps)
        length_m = step.length or 2.5 * width_m
        for key, side_m in (("width", width_m), ("length", length_m)):
            require_room(side_m, corners_m, key)
        for _ in _repeats(route, step.laps, 1, open_s):
            for side_m in (width_m, length_m) * 2:
                route.arc(radius_m, _RIGHT_ANGLE)
                route.line(side_m - corners_m)


def figure_eight(route: Route, step: steps.FigureEight, open_s: float | None) -> None:
    with _arcs(route, step) as radius_m:
        for _ in _repeats(route, step.laps, 1, open_s):
            for side in (1, -1):
                route.arc(side * radius_m, math.tau - step.crossing)
                if step.crossing:
                    route.line(2 * abs(radius_m) * math.tan(step.crossing / 2))


def teardrop(route: Route, step: steps.Teardrop, open_s: float | None) -> None:
    with _arcs(route, step) as radius_m:
        angle_rad = step.angle or math.radians(210)
        leg_m = abs(radius_m) / math.tan((angle_rad - math.pi) / 2)
        route.line(leg_m)
        route.arc(radius_m, angle_rad)
        route.line(leg_m)


def s_turns(route: Route, step: steps.STurns, open_s: float | None) -> None:
    with _arcs(route, step) as radius_m:
        for half in _repeats(route, step.count, 4, open_s):
            route.arc(radius_m * (-1) ** half, math.pi)


def survey(route: Route, step: steps.Survey, open_s: float | None) -> None:
    with _arcs(route, step) as radius_m:
        spacing_m = step.spacing or 2 * abs(radius_m)
        length_m = step.length or max(4 * spacing_m, 8 * abs(radius_m))
        for line in _repeats(route, step.lines, 5, open_s):
            if line:
                _to_next_line(route, -radius_m * (-1) ** line, spacing_m)
            route.line(length_m)


def require_room(side_m: float, corners_m: float, key: str) -> None:
    if side_m < corners_m:
        raise UnflyableError(
            f"A {key} of {shown(side_m, 'length')} leaves no room for the corners, which take "
            f"{shown(corners_m, 'length')}. Make it larger, or the bank steeper.",
            key,
        )


def _to_next_line(route: Route, radius_m: float, spacing_m: float) -> None:
    spare_m = spacing_m - 2 * abs(radius_m)
    if abs(spare_m) < 0.05 * spacing_m:
        route.arc(math.copysign(spacing_m / 2, radius_m), math.pi)
    elif spare_m > 0:
        route.arc(radius_m, _RIGHT_ANGLE)
        route.line(spare_m)
        route.arc(radius_m, _RIGHT_ANGLE)
    else:  # the lines are closer than it can turn, so it swings wide first
        away_rad = math.acos(1 + spare_m / (4 * abs(radius_m)))
        route.arc(-radius_m, away_rad)
        route.arc(radius_m, math.pi + 2 * away_rad)
        route.arc(-radius_m, away_rad)


@contextmanager
def _arcs(route: Route, step: steps.Turning, usual_direction: str = "left") -> Iterator[float]:
    """Gives the radius of the step's turns, negative to the left."""
    with turning(route, step) as bank_rad:
        radius_m = SIDES[step.direction or usual_direction] * route.radius_at(bank_rad)
        route.lead_in(radius_m)
        yield radius_m


def _repeats(route: Route, given: int | None, usual: int, open_s: float | None) -> Iterator[int]:
    """As many as the step gives; else as many as outlast its `until`."""
    done = 0
    while done < (given or usual) or (not given and open_s and route.seconds < 1.5 * open_s):
        yield done
        done += 1
