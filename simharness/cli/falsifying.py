"""The command that searches for a recognizer's failures."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import simharness
from simharness.cli import printing
from simharness.cli.answering import answer, working
from simharness.cli.options import Cluster, Json, Recognizer, Workers

if TYPE_CHECKING:
    from simharness.search import Falsification

_MOST_SHOWN = 10


def falsify(
    scenario: Annotated[str, typer.Argument(help="A scenario file, or the name of a shipped one.")],
    recognizer: Recognizer = None,
    backend: Annotated[
        str | None, typer.Option(help="jsbsim (the default where it has the vehicle), or the quicker synthetic.")
    ] = None,
    flights: Annotated[int, typer.Option(help="How many to try.")] = 300,
    seed: Annotated[int | None, typer.Option(help="Replaces the scenario's seed.")] = None,
    vehicle: Annotated[str | None, typer.Option(help="Replaces the scenario's vehicle.")] = None,
    sensor: Annotated[str | None, typer.Option(help="Replaces the scenario's sensor.")] = None,
    max_delay: Annotated[float | None, typer.Option(help="Seconds from a maneuver's start to its being late.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Any fault fails, whatever the scenario expects.")] = False,
    random: Annotated[bool, typer.Option("--random", help="Draw at random, which measures a failure rate.")] = False,
    shrink: Annotated[int, typer.Option(help="The most failures to shrink; the groups take turns.")] = 20,
    out: Annotated[Path | None, typer.Option(help="The folder; by default a new one in recordings/.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier search in that folder.")] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Search a scenario's distributions for flights that are recognized wrongly or late. Exits 1 if it finds any."""
    options = dict(locals())
    del options["as_json"]
    with working(as_json), printing.stage_bars() as progress:
        found = simharness.falsify(**options, progress=progress)
    answer(asdict(found) if as_json else _summary(found))
    raise typer.Exit(0 if found.passed else 1)


def _summary(found: "Falsification") -> str:
    tried = f"{found.flights} flights" + (f" ({found.invalid_flights} not valid)" if found.invalid_flights else "")
    failed = f"{len(found.failures)} of {tried} failed, in {len(found.groups)} group(s)."
    lines = [f"No failure in {tried}." if found.passed else failed]
    for group in found.groups[:_MOST_SHOWN]:
        lines += ["", f"{group.number}. {group.kind}: {group.failures} flight(s)"]
        lines += [f"   {name}: {values}" for name, values in group.where.items()]
        lines.append(f"   {group.command or group.scenario}")
    if len(found.groups) > _MOST_SHOWN:
        lines += ["", f"The report has {len(found.groups) - _MOST_SHOWN} more."]
    dataset = [] if found.passed else ["", f"Dataset: {found.recording}"]
    return "\n".join([*lines, *dataset, f"Report: {found.report}"])
