"""The command `run`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import simharness
from simharness.cli import (
    printing,
)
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


def run(
    scenario: Annotated[str, typer.Argument(help="A scenario file, or the name of a shipped one.")],
    backend: Backend = None,
    recognizer: Recognizer = None,
    seed: Annotated[int | None, typer.Option(help="Replaces the scenario's seed.")] = None,
    number: Annotated[int, typer.Option(min=0, help="Which of that seed's draws, as in a generated set.")] = 0,
    vehicle: Annotated[str | None, typer.Option(help="Replaces the scenario's vehicle.")] = None,
    sensor: Annotated[str | None, typer.Option(help="Replaces the scenario's sensor.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="The recording's folder; by default a new one in recordings/.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a recording in that folder.")] = False,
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
    """Fly a scenario in closed loop; record, score and report it."""
    with working(as_json), printing.progress_bar("Flying") as progress:
        result = simharness.run(
            scenario,
            backend=backend,
            recognizer=recognizer,
            seed=seed,
            number=number,
            vehicle=vehicle,
            sensor=sensor,
            out=out,
            overwrite=overwrite,
            progress=None if pilot else progress,
            video=video,
            camera=camera,
            address=address,
            transport=transport,
            web_port=web_port,
            start=start,
            autopilot=autopilot,
            battery_wait=battery_wait,
            pilot=pilot,
            stick=stick,
            button=button,
            speak=speak,
        )
    outcome = {
        "passed": result.passed,
        "recording": result.recording,
        "report": result.report,
        "scores": result.scores,
        "checks": [asdict(check) for check in result.checks],
        "steps": [step._asdict() for step in result.flight.steps],
    }
    answer(outcome if as_json else printing.run_summary(result))
    raise typer.Exit(0 if result.passed else 1)
