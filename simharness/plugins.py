"""Find a backend or a recognizer by its name, by an entry point, as `module:attribute`, or in a model's folder."""

import importlib
import inspect
import sys
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from recognizers.adapters import Adaptable, adapted, is_onnx
from recognizers.contract import Recognizer
from recognizers.guard import ContractError, Timed, answer_timeout_of, declared_labels
from recognizers.learning import ModelError, NotFittedError, Trainable, files
from simharness.errors import InputError, describe_exception, needs_extra, suggestion

_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")


@dataclass(frozen=True)
class Registry:
    what: str
    built_in: dict[str, str]
    methods: tuple[str, ...]

    def targets(self) -> dict[str, str]:
        return {entry.name: entry.value for entry in entry_points(group=f"simharness.{self.what}s")} | self.built_in

    def find(self, wanted: Any) -> Any:
        return self._import(wanted) if isinstance(wanted, str) else wanted

    def load(self, wanted: Any, **options: Any) -> Any:
        """An instance, from a name, a class or an instance. The options go to the constructor."""
        found = self.find(wanted)
        if missing := [method for method in self.methods if not hasattr(found, method)]:
            base = self.what.capitalize()
            raise InputError(f"{wanted!r} is not a {self.what}: it has no '{missing[0]}'. Derive it from {base}.")
        for option in options.keys() - (inspect.signature(found).parameters if isinstance(found, type) else {}):
            raise InputError(
                f"--{option.replace('_', '-')} is not an option of the {self.what} {self.name_of(wanted)}."
            )
        try:
            return found(**options) if isinstance(found, type) else found
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"The {self.what} {wanted!r} cannot be made: {describe_exception(error)}") from error

    def name_of(self, wanted: Any) -> str:
        return wanted if isinstance(wanted, str) else getattr(wanted, "__name__", type(wanted).__name__)

    def _import(self, name: str) -> Any:
        target = self.built_in.get(name) or (name if ":" in name else self.targets().get(name))
        if target is None:
            raise InputError(f"'{name}' is not a {self.what} or module:attribute. {suggestion(name, self.targets())}")
        module_name, _, attribute = target.rpartition(":")
        module_path = Path(module_name.removesuffix(".py"))
        folder = str(module_path.parent.resolve())
        if target == name and folder not in sys.path:  # a console script does not look there by itself
            sys.path.append(folder)
        try:
            module = importlib.import_module(module_path.name)
        except Exception as error:
            raise InputError(f"The {self.what} '{name}' cannot be imported: {describe_exception(error)}") from error
        if not hasattr(module, attribute):
            public = [name for name in vars(module) if not name.startswith("_")]
            raise InputError(f"{module_name} has no '{attribute}'. {suggestion(attribute, public)}")
        return getattr(module, attribute)


class RecognizerRegistry(Registry):
    """Also adapts functions, estimators and ONNX files, and opens a model's folder.

    A recognizer of the user's own is named with its folder, as module:attribute@folder.
    """

    def find(self, wanted: Any) -> Any:
        found = wanted if is_onnx(wanted) else self._located(wanted)
        try:
            with needs_extra("onnx"):
                return adapted(found)
        except ContractError as error:
            raise InputError(str(error)) from None

    def _located(self, wanted: Any) -> Any:
        if not isinstance(wanted, str | Path):
            return wanted
        name = str(wanted)
        owner, at, folder = name.partition("@")
        if at and ":" in owner and not Path(name).exists():
            return self._open(Path(folder), self._import(owner))
        is_name = isinstance(wanted, str) and name in self.built_in
        if is_name and (Path(name) / files.DESCRIPTION).exists():
            raise InputError(
                f"'{name}' is both a recognizer and a model's folder here. "
                f"Say ./{name} for the folder, or {self.built_in[name]} for the other."
            )
        if not is_name and Path(name).suffix.lower() in _PICKLES and not Path(name).is_dir() and Path(name).exists():
            raise InputError(
                f"{name} is a pickle, which can run any code, so it is not opened. "
                "Convert the model to ONNX, or load it in a module of your own and say module:attribute."
            )
        if not is_name and (isinstance(wanted, Path) or (Path(name).is_dir() and name not in self.targets())):
            return self._open(Path(name), None)
        return self._import(name)

    def name_of(self, wanted: Any) -> str:
        return str(wanted) if isinstance(wanted, Path) else super().name_of(wanted)

    def _open(self, folder: Path, owner: Any) -> Trainable:
        try:
            name = files.read_description(folder)["recognizer"]
            # A stranger's model must not choose what is imported.
            if owner is None and name not in self.targets():
                registered = [key for key, target in self.targets().items() if target == name]
                if not registered:
                    advice = f"If that is yours, say {name}@{folder}." if ":" in name else "Install what provides it."
                    raise InputError(f"{folder} holds a model of '{name}', which is not installed. {advice}")
                name = registered[0]
            owner = owner or self._import(name)
            if not (isinstance(owner, type) and issubclass(owner, Trainable)):
                raise InputError(f"{folder} cannot be opened by {self.name_of(owner)}, which does not learn.")
            with needs_extra("train"):
                return owner.load(folder)
        except ModelError as error:
            raise InputError(str(error)) from None


BACKENDS = Registry(
    "backend",
    {
        "crazyflie": "simharness.backends.crazyflie.backend:Crazyflie",
        "jsbsim": "simharness.backends.jsbsim:Jsbsim",
        "synthetic": "simharness.backends.synthetic:Synthetic",
        "xplane": "simharness.backends.xplane.backend:XPlane",
    },
    ("adapt", "check", "prepare", "start", "advance", "take_events", "close"),
)
RECOGNIZERS = RecognizerRegistry(
    "recognizer",
    {
        "bo_svm": "recognizers.bo_svm:BoSvm",
        "dtw": "recognizers.dtw:Dtw",
        "dualview": "recognizers.dualview:DualView",
        "entropy": "recognizers.entropy:Entropy",
        "mavr": "recognizers.mavr:Mavr",
        "mmts": "recognizers.mmts:Mmts",
        "rules": "recognizers.rules:Rules",
        "sequence": "recognizers.sequence:Sequence",
        "silent": "recognizers.silent:Silent",
        "tracker": "recognizers.tracker:Tracker",
    },
    ("open", "hindsight", "labels", "label_map", "channels", "frames"),
)


def default_recognizer(frames: bool = False) -> str:
    return "tracker" if frames else "rules"


def trainable_names() -> list[str]:
    return [name for name, target in RECOGNIZERS.built_in.items() if issubclass(RECOGNIZERS.find(target), Trainable)]


def load_recognizer(
    recognizer: Adaptable, answer_timeout: float | None = None, charge_compute: float | None = None
) -> Recognizer:
    loaded: Recognizer = RECOGNIZERS.load(recognizer)
    try:
        if isinstance(loaded, Trainable):
            loaded.require_fitted()
        declared_labels(loaded)
        answer_timeout_of(loaded)
        if answer_timeout is None and charge_compute is None:
            return loaded
        return Timed(loaded, answer_timeout, charge_compute)
    except (ContractError, NotFittedError) as error:
        raise InputError(str(error)) from None
