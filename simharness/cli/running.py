"""The command `run`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import simharness
from simharness.cli import printing
from simharness.cli.answering import answer, working
from simharness.cli.options import (
    Address,
    Backend,
    BatteryWait,
    Camera,
    Json,
    Recognizer,
    Start,
    Transport,
    Video,
    WebPort,
)
from simharness.jobs.seeds import parse_seeds

if TYPE_CHECKING:
    from simharness.jobs.running import Run
    from simharness.jobs.suite import Suite
    from simharness.jobs.trials import Trial
    from simharness.recording.tables import FlownStep


def run(
    scenarios: Annotated[
        list[str], typer.Argument(metavar="SCENARIO...", help="Scenario files, or the names of shipped ones.")
    ],
    backend: Backend = None,
    recognizer: Recognizer = None,
    seed: Annotated[
        list[str] | None,
        typer.Option(metavar="N", help="Replaces the scenario's seed. Repeat it, or give a range such as 0-9."),
    ] = None,
    number: Annotated[int, typer.Option(min=0, help="Which of that seed's draws, as in a generated set.")] = 0,
    vehicle: Annotated[str | None, typer.Option(help="Replaces the scenario's vehicle.")] = None,
    sensor: Annotated[str | None, typer.Option(help="Replaces the scenario's sensor.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The recording's folder, or the folder of several; by default a new one in recordings/."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a recording in that folder.")] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the results as JUnit XML.")] = None,
    charge_compute: Annotated[
        float | None,
        typer.Option(metavar="FACTOR", help="Charge the recognizer's compute time, times this, to the flight's clock."),
    ] = None,
    answer_timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Fail the run if the recognizer takes longer to answer.")
    ] = None,
    video: Video = False,
    camera: Camera = None,
    address: Address = None,
    transport: Transport = None,
    web_port: WebPort = None,
    start: Start = None,
    autopilot: Annotated[
        str | None, typer.Option(help="'xplane' uses X-Plane's own for the steps that it can fly.")
    ] = None,
    battery_wait: BatteryWait = None,
    pilot: Annotated[str | None, typer.Option(help="'joystick': a person flies, from cue cards.")] = None,
    stick: Annotated[str | None, typer.Option(help="On JSBSim: a joystick mapping file, or a shipped profile.")] = None,
    button: Annotated[
        int | None, typer.Option(help="In X-Plane: the joystick button that marks or rejects a take.")
    ] = None,
    speak: Annotated[bool | None, typer.Option("--speak/--no-speak", help="Whether cues are spoken.")] = None,
    as_json: Json = False,
) -> None:
    """Fly scenarios in closed loop; record, score and report each."""
    options: dict[str, Any] = {
        "backend": backend,
        "recognizer": recognizer,
        "number": number,
        "vehicle": vehicle,
        "sensor": sensor,
        "out": out,
        "overwrite": overwrite,
        "junit": junit,
        "charge_compute": charge_compute,
        "answer_timeout": answer_timeout,
        "video": video,
        "camera": camera,
        "address": address,
        "transport": transport,
        "web_port": web_port,
        "start": start,
        "autopilot": autopilot,
        "battery_wait": battery_wait,
        "pilot": pilot,
        "stick": stick,
        "button": button,
        "speak": speak,
    }
    with working(as_json), printing.progress_bar("Flying") as progress:
        options["progress"] = None if pilot else progress
        seeds = parse_seeds(seed) if seed else []
        if len(scenarios) == 1 and len(seeds) <= 1:
            result = simharness.run(scenarios[0], seed=seeds[0] if seeds else None, **options)
            status = 0 if result.passed else 1
            said = _run_json(result, result.flight.steps) if as_json else printing.run_summary(result)
        else:
            from simharness.jobs.suite import run_suite

            suite = run_suite(*scenarios, seeds=seeds or None, **options)
            status, said = suite.exit_status, _suite_json(suite) if as_json else printing.suite_summary(suite)
    answer(said)
    raise typer.Exit(status)


def _run_json(result: "Run | Trial", steps: Sequence["FlownStep"]) -> dict[str, Any]:
    return {
        "passed": result.passed,
        "recording": result.recording,
        "report": result.report,
        "scores": result.scores,
        "checks": [asdict(check) for check in result.checks],
        "steps": [step._asdict() for step in steps],
    }


def _suite_json(suite: "Suite") -> dict[str, Any]:
    keys = ("scenario", "seed", "outcome", "exit_status", "message")
    runs = [{key: getattr(trial, key) for key in keys} | _run_json(trial, trial.steps) for trial in suite.trials]
    return {"passed": suite.passed, "exit_status": suite.exit_status, "runs": runs}
