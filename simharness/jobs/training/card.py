"""A model's card: what it is, what it learned from, and how well it did."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recognizers.guard import declared_labels
from recognizers.learning import Trainable
from simharness.datasets import splits
from simharness.datasets.dataset import Dataset

if TYPE_CHECKING:
    from simharness.jobs.training import Trained


def card_of(recognizer: Trainable, trained: "Trained", train: Dataset, began_as: str, seed: int) -> str:
    needs = ["video"] if recognizer.frames else ["time", "position", *recognizer.channels]
    lines = [
        f"# A model of {_text(trained.recognizer)}",
        "",
        f"Trained by simharness {version('simharness')} from {_text(began_as)}, with seed {seed}.",
        f"It reads {_listed(needs)}, and answers {_listed(declared_labels(recognizer))}.",
        "",
        "## Data",
        "",
        *_data(train, trained),
        "",
        "## Settings",
        "",
        *_table(["setting", "value"], trained.settings.items()),
    ]
    if trained.history:
        best = {name: min(epochs, key=lambda each: each["validation_loss"]) for name, epochs in trained.history.items()}
        rows = [
            (name, len(epochs), epochs.index(best[name]) + 1, best[name]["loss"], best[name]["validation_loss"])
            for name, epochs in trained.history.items()
        ]
        lines += ["", "## Training", "", *_table(["network", "epochs", "kept", "loss", "validation loss"], rows)]
    return "\n".join([*lines, "", "## Scores", "", *_scores(trained.scores), ""])


def _data(train: Dataset, trained: "Trained") -> list[str]:
    lines = []
    if len(train):
        flights, labels = train.flights, splits.true_labels(train.table("labels"))
        names = [Path(each).resolve().name for each in flights["recording"].unique()]
        lines += [
            f"- {len(train):,} flights of {_listed(names)}, {flights['duration_s'].sum() / 3600:.1f} hours in all. "
            f"{trained.validation_flights:,} more validated it, and {trained.unused_flights:,} not used.",
            *(f"- By {key}: {_counted(flights[key].fillna(''))}." for key in ("backend", "vehicle", "sensor")),
            f"- By the origin of their labels: {_counted(flights['label_origin'])}.",
            f"- Segments: {_counted(labels['label'])}.",
        ]
    if trained.practice_flights:
        lines.append(f"- {trained.practice_flights:,} practice flights, simulated on `synthetic`.")
    return lines


def _scores(scores: Mapping[str, Any] | None) -> list[str]:
    if not scores:
        return ["No labelled flights were held out. Judge it on new ones with `simharness evaluate`."]
    rows = [(label, own["hits"] + own["missed"], own["f1"]) for label, own in scores["classes"].items()]
    return [
        "Segment F1 with hindsight, on the validation flights. Training may have been stopped and tuned by them,",
        "so judge it on others with `simharness evaluate`. Flights unlike these may score far lower.",
        "",
        *_table(["label", "segments", "F1"], [("all", scores["hits"] + scores["missed"], scores["f1"]), *rows]),
    ]


def _table(heads: list[str], rows: Iterable[Iterable[Any]]) -> list[str]:
    def cell(value: Any) -> str:
        return f"{value:.3g}" if isinstance(value, float) else "" if value is None else _text(value)

    return [
        f"| {' | '.join(heads)} |",
        "|---" * len(heads) + "|",
        *(f"| {' | '.join(map(cell, row))} |" for row in rows),
    ]


def _counted(values: Iterable[str]) -> str:
    return ", ".join(f"{_text(value or 'unknown')} {count:,}" for value, count in Counter(values).most_common())


def _listed(values: Iterable[str]) -> str:
    return ", ".join(map(_text, values))


def _text(value: Any) -> str:
    """A user's name stays text in Markdown."""
    return re.sub(r"([\\`*|<>\[\]&])", r"\\\1", " ".join(str(value).split()))
