"""The command line: parse, call the Python API, print."""

import json
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import simharness
from simharness.cli import (
    evaluating,
    exchange,
    footage,
    generating,
    printing,
    recognizing,
    reviewing,
    rigs,
    splitting,
    training,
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
from simharness.errors import SimharnessError as SimharnessError

app = typer.Typer(
    help="Fly scenarios, record labelled flights, and test maneuver recognizers.\n\n"
    "Exit status: 0 fine, 1 an expectation was missed, 2 bad input, 3 the rig failed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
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


app.command()(recognizing.recognize)


@app.command()
def check(
    source: Annotated[str, typer.Argument(help="A scenario or a recording.")],
    backend: Backend = None,
    recognizer: Recognizer = None,
    recover: Annotated[bool, typer.Option("--recover", help="Move a killed run's journal into the tables.")] = False,
    as_json: Json = False,
) -> None:
    """Check a scenario without flying it, or a recording for damage."""
    with working(as_json):
        checked = (
            simharness.recover(source) if recover else simharness.check(source, backend=backend, recognizer=recognizer)
        )
    answer({"ok": True, **asdict(checked)} if as_json else printing.check_summary(checked))


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the scenarios, vehicles, backends, sensors, recognizers, steps and labels."""
    with working(as_json):
        catalogue = simharness.catalogue()
    answer(catalogue if as_json else printing.catalogue_summary(catalogue))


@app.command()
def schema(as_json: Json = True) -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from simharness.scenario.schema import json_schema

    answer(json.dumps(json_schema(), indent=1))


app.command()(generating.generate)
app.command()(training.train)
app.command()(evaluating.evaluate)
app.command()(evaluating.card)
app.command()(splitting.split)
app.command()(reviewing.review)
app.command("import")(exchange.import_)
app.command()(exchange.export)
app.command()(footage.attach)
app.command()(rigs.doctor)
app.add_typer(rigs.standin, name="standin")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as tidily as on Ctrl-C
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="simharness")
