"""The folder that an import writes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from simharness.datasets import splits
from simharness.errors import InputError, RigError
from simharness.recording.writing import RecordingWriter, holds_recording, require_free


def destination(sources: Sequence[Path], out: str | Path, overwrite: bool) -> Path:
    """Refuses what is wrong before any work is done."""
    if not sources:
        raise InputError("Name at least one log or video, or a folder of them.")
    if "://" in str(out):
        raise InputError(f"{out} is a URL. Import into a folder on this computer.")
    require_free(folder := Path(out), overwrite)
    for source in sources:
        if not source.exists():
            raise InputError(f"{source} does not exist.")
        if holds_recording(source):
            raise InputError(f"{source} is a recording already.")
        if source.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{source} lies within {out}. Choose a folder of its own for the recording.")
    return folder


@contextmanager
def writing(folder: Path, manifest: Mapping[str, Any], overwrite: bool) -> Iterator[RecordingWriter]:
    try:
        with RecordingWriter(folder) as writer:
            writer.begin(manifest, overwrite)
            yield writer
    except OSError as error:
        raise RigError(f"{folder} cannot be written: {error.strerror or error}.") from error


def store_split(folder: Path, part_of: Mapping[str, str]) -> dict[str, int]:
    """Takes each flight's part, if it has one, and gives the size of each part."""
    parts = {part: [flight for flight, own in part_of.items() if own == part] for part in splits.PARTS}
    if not any(parts.values()):
        return {}
    splits.write_split(folder, "default", splits.Split("flight", parts))
    return {part: len(names) for part, names in parts.items()}
