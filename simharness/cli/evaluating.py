"""The commands that describe a dataset, and that compare recognizers on it."""

from pathlib import Path
from typing import Annotated

import typer

import simharness
from simharness.cli import printing
from simharness.cli.answering import answer, working
from simharness.cli.options import Cluster, Json, Workers


def evaluate(
    datasets: Annotated[
        list[str], typer.Argument(help="One or more recordings: folders or URLs. With --baseline, logs too.")
    ],
    recognizer: Annotated[
        list[str] | None,
        typer.Option(
            help="A name, or module:attribute; repeat it to compare. By default rules, or tracker for videos."
        ),
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="Break down by a column or a drawn parameter; it may be repeated.")
    ] = None,
    part: Annotated[str | None, typer.Option(help="Only this part of a split: train, validation or test.")] = None,
    split: Annotated[str, typer.Option(help="The stored split that --part is of.")] = "default",
    seed: Annotated[int, typer.Option(min=0, help="Of the bootstrap.")] = 0,
    workers: Workers = None,
    cluster: Cluster = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML page, and replays of the worst flights.")] = None,
    expect: Annotated[Path | None, typer.Option(help="A YAML file of limits, as in a scenario's 'expect'.")] = None,
    baseline: Annotated[Path | None, typer.Option(help="A JSON file of approved results to be no worse than.")] = None,
    approve: Annotated[bool, typer.Option("--approve", help="Write this run's results as the baseline.")] = False,
    junit: Annotated[Path | None, typer.Option(help="Write each check as JUnit XML.")] = None,
    as_json: Json = False,
) -> None:
    """Compare recognizers on a dataset, offline and live.

    Exits with 1 if a gate fails, and with 3 if a recognizer raised on a flight.
    """
    with working(as_json), printing.progress_bar("Evaluating") as progress:
        result = simharness.evaluate(
            datasets,
            recognizer or (),
            by=by or (),
            part=part,
            split=split,
            seed=seed,
            workers=workers,
            cluster=cluster,
            report=report,
            expect=expect,
            baseline=baseline,
            approve=approve,
            junit=junit,
            progress=progress,
        )
    answer(result.to_dict() if as_json else str(result))
    raise typer.Exit(result.exit_status)


def card(
    dataset: Annotated[str, typer.Argument(help="A recording: a folder or a URL.")], as_json: Json = False
) -> None:
    """Write card.html into a recording: its classes, coverage, failures, splits and a gallery."""
    with working(as_json):
        path = simharness.write_card(dataset)
    answer({"card": str(path)} if as_json else f"Card: {path}")
