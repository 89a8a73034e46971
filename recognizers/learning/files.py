"""A model's folder: JSON and safetensors, so that opening one runs no code."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

FORMAT_VERSION = 1
DESCRIPTION, WEIGHTS, CARD = "model.json", "weights.safetensors", "README.md"

Arrays: TypeAlias = Mapping[str, NDArray[Any]]


class ModelError(ValueError):
    """A model's folder is missing, damaged or of another recognizer."""


def put(path: Path, data: bytes) -> None:
    """A reader finds the old file or the new one, and never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def packed(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.array(values, order="C") for name, values in arrays.items()})


def unpacked(path: Path) -> dict[str, NDArray[Any]]:
    return safetensors.numpy.load(path.read_bytes())


def write_model(folder: Path, description: Mapping[str, Any], arrays: Arrays) -> None:
    """The description comes last and has the weights' checksum, so a folder that was cut short does not open."""
    folder.mkdir(parents=True, exist_ok=True)
    weights = packed(arrays)
    whole = {"format_version": FORMAT_VERSION, **description, "sha256": _checksum(weights)}
    text = json.dumps(whole, indent=1, ensure_ascii=False) + "\n"
    put(folder / WEIGHTS, weights)
    put(folder / DESCRIPTION, text.encode())


def read_description(folder: Path) -> dict[str, Any]:
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
    except OSError as error:
        raise ModelError(f"{folder} is not a finished model: {DESCRIPTION}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{folder / DESCRIPTION} is damaged: {error}.") from None
    expected = {"format_version": int, "recognizer": str, "settings": dict, "facts": dict, "sha256": str}
    for key, kind in expected.items():
        if not isinstance(description, dict) or not isinstance(description.get(key), kind):
            raise ModelError(f"{folder / DESCRIPTION} is not a model's description: it has no '{key}'.")
        if description["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{folder} was saved by a later release of simharness. Upgrade to open it.")
    return description  # type: ignore[no-any-return]


def read_arrays(folder: Path, checksum: str) -> dict[str, NDArray[Any]]:
    try:
        weights = (folder / WEIGHTS).read_bytes()
        if _checksum(weights) != checksum:
            raise ModelError(f"{folder / WEIGHTS} is damaged, or belongs to another model. Copy the folder again.")
        return safetensors.numpy.load(weights)
    except OSError as error:
        raise ModelError(f"{folder / WEIGHTS} cannot be read: {error.strerror}.") from None
    except (safetensors.SafetensorError, KeyError) as error:
        raise ModelError(f"{folder / WEIGHTS} is not a file of weights: {error}.") from None


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
