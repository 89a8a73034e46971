"""The flights to evaluate: recordings, or logs that are imported for the while."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from simharness.datasets.dataset import Dataset, open_dataset
from simharness.recording import layout


class Opened(NamedTuple):
    dataset: Dataset
    names: dict[str, str]  # what the user called a temporary recording
    unread: dict[str, str]  # the error of each log that could not be opened


@contextmanager
def opened(given: Dataset | str | Path | Sequence[str | Path], logs_too: bool, workers: int | None) -> Iterator[Opened]:
    if isinstance(given, Dataset):
        yield Opened(given, {}, {})
        return
    sources = [given] if isinstance(given, str | Path) else list(given)
    logs = [each for each in sources if logs_too and each and _are_logs(Path(str(each)))]
    if not logs:
        yield Opened(open_dataset(*sources), {}, {})
        return
    from simharness.jobs.importing import import_logs

    with TemporaryDirectory(prefix="simharness-") as scratch:
        made = import_logs(*logs, out=Path(scratch) / "logs", workers=workers)
        dataset = open_dataset(*(each for each in sources if each not in logs), made.recording)
        unread = {Path(each.path).name: each.error for each in made.files if each.error}
        yield Opened(dataset, {str(made.recording): ", ".join(map(str, logs))}, unread)


def _are_logs(path: Path) -> bool:
    """A damaged recording must not pass for a folder of logs."""
    return path.exists() and not any((path / name).exists() for name in (layout.MANIFEST, layout.COMMITS))
