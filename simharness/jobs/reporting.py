"""What the report of a run says."""

import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simharness.documents.units import shown
from simharness.recording.tables import PROPOSED, Flight, Frame
from simharness.recording.video import video_of
from simharness.report import FlightView, Report
from simharness.report.markup import counted

if TYPE_CHECKING:
    from simharness.jobs.preflight import ScenarioLike
    from simharness.jobs.running import Run
    from simharness.loop import Sortie
    from simharness.scenario.plan import Plan


def flight_view(flight: Flight, folder: Path) -> FlightView:
    """Labels that are all proposals are shown as such. Among others, a proposal is an unscored span."""
    truth, origin = flight.truth, flight.setting.label_origin
    if origin == PROPOSED and truth is not None:
        origin = "person"
    return FlightView(
        flight.name,
        flight.telemetry,
        flight.detections,
        (flight.labels or None) if flight.origins is None else truth,
        flight.steps,
        flight.observations,
        events=flight.events,
        label_origin=origin,
        video=video_of(folder, flight.frames),
        kind=flight.kind,
        origins=flight.origins or (),
        limits=flight.limits,
    )


def run_report(plan: "Plan", result: "Run", command: str | None) -> Report:
    flight, setting = result.flight, result.flight.setting
    flights = [flight, result.partner] if result.partner else [flight]
    facts = {
        "Vehicle": setting.vehicle,
        "Backend": setting.backend,
        "Sensor": setting.sensor,
        "Recognizer": setting.recognizer,
        "Seed": str(setting.seed),
        **(_room_facts(plan) if plan.is_quadrotor else _air_facts(plan, shown(abs(plan.wind_mps), "speed"))),
        "Pilot skill": f"{plan.pilot.skill:.2g}",
        **_video_facts(plan, [frame for each in flights for frame in each.frames]),
    }
    views = [flight_view(each, result.recording) for each in flights]
    return Report(
        setting.scenario, views, facts, result.passed, result.checks, result.scores, flight.reason or None, command
    )


def _air_facts(plan: "Plan", wind_speed: str) -> dict[str, str]:
    wind = f"{math.degrees(plan.weather.wind_from) % 360:03.0f}° at {wind_speed}"
    return {"Wind": wind if plan.wind_mps else "calm", "Turbulence": plan.weather.turbulence}


def _room_facts(plan: "Plan") -> dict[str, str]:
    sides_m = plan.arena.width, plan.arena.length, plan.arena.height
    still = not plan.wind_mps and plan.weather.turbulence == "none"
    facts = {"Arena": " \N{MULTIPLICATION SIGN} ".join(f"{side_m:.3g}" for side_m in sides_m) + " m"}
    return facts if still else facts | _air_facts(plan, f"{abs(plan.wind_mps):.2g} m/s")


def _video_facts(plan: "Plan", frames: list[Frame]) -> dict[str, str]:
    if not frames:
        return {}
    dropped = sum(frame.frame is None for frame in frames)
    parts = [counted(len(frames) - dropped, "frame"), *([f"{dropped:,} dropped"] if dropped else [])]
    if frames[0].mask is not None:  # only the rendered camera knows masks
        parts.append(f"rendered from {plan.camera.distance:.3g} m" if plan.camera.distance else "rendered")
    return {"Video": ", ".join(parts)}


def command_line(scenario: "ScenarioLike", sortie: "Sortie", **given: Any) -> str | None:
    """How to fly it again, if it can be said on a command line."""
    setting = sortie.setting
    options = {"backend": setting.backend, "recognizer": setting.recognizer, "seed": str(setting.seed)}
    options |= {name.replace("_", "-"): value for name, value in given.items() if value is not None}
    if not all(isinstance(word, str | Path | int | float) for word in (scenario, *options.values())):
        return None
    return shlex.join(["simharness", "run", str(scenario), *(_flag(name, value) for name, value in options.items())])


def _flag(name: str, value: Any) -> str:
    return {True: f"--{name}", False: f"--no-{name}"}[value] if isinstance(value, bool) else f"--{name}={value}"
