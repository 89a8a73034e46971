"""The command that trains a recognizer."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import simharness
from simharness.cli import printing
from simharness.cli.answering import answer, working
from simharness.cli.options import Json, Workers
from simharness.errors import InputError

if TYPE_CHECKING:
    from simharness.jobs.training import Trained


def train(
    recognizer: Annotated[str, typer.Argument(help="A name, module:attribute, or a model's folder to go on from.")],
    out: Annotated[Path, typer.Option(help="The new model's folder.")],
    datasets: Annotated[list[str] | None, typer.Argument(help="Recordings with labels.")] = None,
    preset: Annotated[str | None, typer.Option(help="A named group of settings, such as a size.")] = None,
    settings: Annotated[list[str] | None, typer.Option("--set", help="KEY=VALUE; repeat it for more.")] = None,
    split: Annotated[str, typer.Option(help="The stored split whose train and validation parts are used.")] = "default",
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or mps; by default a GPU where there is one.")] = None,
    workers: Workers = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model in that folder.")] = False,
    as_json: Json = False,
) -> None:
    """Train or adapt a recognizer. Run again, it goes on where it was stopped."""
    with working(as_json), printing.stage_bars() as progress:
        trained = simharness.train(
            recognizer,
            *datasets or (),
            out=out,
            preset=preset,
            settings=dict(map(_setting, settings or ())),
            split=split,
            seed=seed,
            device=device,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
        )
    answer(vars(trained) | {"card": trained.card} if as_json else _summary(trained))


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, not '{text}'.")
    return key.strip(), value.strip()


def _summary(trained: "Trained") -> str:
    practice = f" and {trained.practice_flights:,} practice flights" if trained.practice_flights else ""
    lines = [f"Trained {trained.recognizer} on {trained.flights:,} flights{practice}."]
    if trained.scores and trained.scores["f1"] is not None:
        lines.append(f"F1 on {trained.validation_flights:,} validation flights: {trained.scores['f1']:.3f}")
    return "\n".join([*lines, f"Card: {trained.card}", f"Use it with: --recognizer {trained.model}"])
