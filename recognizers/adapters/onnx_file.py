"""An ONNX file of a classifier, as a recognizer."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from recognizers.adapters.classifying import LAYOUT, Classifier, WindowRecognizer, layout_declared
from recognizers.contract import Singles
from recognizers.guard import ContractError

# The earliest release that is known to keep external data inside the model's folder, through links too.
_CONFINED_SINCE = (1, 32)
_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}
_FATAL_ONLY = 4  # what else goes wrong is raised, and need not be logged too


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


_METADATA: dict[str, Callable[[str], Any]] = {
    "labels": _names,
    "channels": _names,
    "count": int,
    **dict.fromkeys(("window_s", "rate_hz", "step_s"), float),
}


def onnx_recognizer(path: Path, **declared: Any) -> WindowRecognizer:
    model = _Model(path)
    declared = model.metadata(ignored=set(declared)) | declared
    if "window_s" not in declared:
        raise ContractError(
            f"{path} does not say what windows it was trained on. Give it the metadata window_s and channels, "
            "or declare them: recognizers.recognizer(file, window_s=20, channels=['up_m'])."
        )
    classifier = Classifier(path.name, model.features, None, model.classify)
    layout = layout_declared(classifier, **{key: declared.pop(key) for key in LAYOUT if key in declared})
    classes = model.classes(len(layout.offsets_s), len(layout.channels))
    made = WindowRecognizer(classifier._replace(classes=classes), layout, **declared)
    made.source_file = path
    return made


class _Model:
    """It goes to another process as its path."""

    def __init__(self, path: Path, window: tuple[int, int] = (0, 0)) -> None:
        self._path, self._whole_path, self._window = path, path.absolute(), window
        self._session = _session_of(path)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].type not in _TYPES or len(inputs[0].shape) not in (2, 3):
            raise ContractError(
                f"{path} must have one input of floats, by example and feature, or by example, sample and channel."
            )
        self._input = inputs[0]
        sizes = self._input.shape[1:]
        self.features = math.prod(sizes) if all(isinstance(size, int) for size in sizes) else None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Model, (self._whole_path, self._window)

    def metadata(self, ignored: set[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, text in self._session.get_modelmeta().custom_metadata_map.items():
            try:
                found |= {key: _METADATA[key](text)} if key in _METADATA and key not in ignored else {}
            except ValueError:
                raise ContractError(f"{self._path}: the metadata {key} is {text!r:.60}, not a number.") from None
        return found

    def classes(self, samples: int, channels: int) -> list[Any] | None:
        """Tries it on a window of zeros. The classes are None where its outputs do not show them."""
        self._window = (samples, channels)
        try:
            given, scores, keys = self._run(np.zeros((1, samples * channels), np.float32))
        except ContractError:
            raise
        except Exception as error:
            window = f"{samples} samples of {channels} channels"
            raise ContractError(f"{self._path} cannot take a window of {window}: {error}") from None
        named = given is not None and given.dtype.kind not in "iu"
        return keys or (None if named else [0] if scores is None else list(range(scores.shape[1])))

    def classify(self, features: Singles) -> tuple[Any, Any]:
        if self._input.shape[0] == 1 and len(features) > 1:
            classes, sure = zip(*(self.classify(row[None]) for row in features), strict=True)
            return np.hstack(classes), np.hstack(sure)
        given, scores, keys = self._run(features)
        if scores is None:
            return given, 1.0
        if not np.isfinite(scores).all():
            raise ContractError(f"{self._path} gave scores that are not finite numbers.")
        are_chances = (scores >= 0).all(axis=1) & np.isclose(scores.sum(axis=1), 1.0, atol=1e-2)
        softmax = 1.0 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)
        best = scores.argmax(axis=1)
        classes = given if given is not None else np.array(keys)[best] if keys else best
        return classes, np.where(are_chances, scores.max(axis=1).clip(max=1.0), softmax)

    def _run(self, features: Singles) -> tuple[Any, Any, list[Any]]:
        """Its classes, its scores by example and class, and the classes of those scores: whichever it gives."""
        shaped = features.reshape(-1, *self._window) if len(self._input.shape) == 3 else features
        given, scores, keys = None, None, []
        for output in reversed(self._session.run(None, {self._input.name: shaped.astype(_TYPES[self._input.type])})):
            if isinstance(output, list) and output and isinstance(output[0], dict):
                scores, keys = np.array([list(row.values()) for row in output]), list(output[0])
            elif (array := np.asarray(output)).dtype.kind != "f":
                given = array
            elif array.ndim == 2 and array.shape[1] > 1:
                scores = array.astype(float)
        if given is None and scores is None:
            raise ContractError(f"{self._path} is not a classifier: it gives no class, and no score for each class.")
        return given, scores, keys


def _session_of(path: Path) -> Any:
    if not path.is_file():
        raise ContractError(f"There is no file {path}.")
    # onnxruntime reports to its maker unless this is set before it starts. The call covers Windows' own tracing.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = _FATAL_ONLY, 1
    release = tuple(map(int, onnxruntime.__version__.split(".")[:2]))
    try:
        if release < _CONFINED_SINCE and b"location" in path.read_bytes():
            raise ValueError("it may have external data, which needs onnxruntime {}.{}".format(*_CONFINED_SINCE))
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise ContractError(f"{path} cannot be opened as an ONNX model: {error}") from None
