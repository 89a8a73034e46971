"""The command line: parse, call the Python API, print."""

import json
import signal
import sys
from dataclasses import asdict
from typing import Annotated

import typer

import simharness
from simharness.cli import (
    evaluating,
    exchange,
    falsifying,
    footage,
    generating,
    printing,
    recognizing,
    reviewing,
    rigs,
    running,
    splitting,
    training,
)
from simharness.cli.answering import answer, working
from simharness.cli.options import Address as Address
from simharness.cli.options import (
    Backend,
    Json,
    Recognizer,
)
from simharness.cli.options import BatteryWait as BatteryWait
from simharness.cli.options import Camera as Camera
from simharness.cli.options import Start as Start
from simharness.cli.options import Transport as Transport
from simharness.cli.options import Video as Video
from simharness.cli.options import WebPort as WebPort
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


app.command()(running.run)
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
app.command()(falsifying.falsify)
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
