"""Find a user's recognizer beside the scenario, whatever the working directory."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from simharness.plugins import RECOGNIZERS


@contextmanager
def located(name: str | None, folders: Sequence[Path]) -> Iterator[str | None]:
    """The name with its paths made absolute, so that it also replays from anywhere. Others stay as they are."""
    if name is None or name in RECOGNIZERS.targets():
        yield name
        return
    if model := _first(name, folders):
        yield str(model)
        return
    owner, at, model_name = name.partition("@")
    tail = at + str(_first(model_name, folders) or model_name) if at else ""
    module, colon, attribute = owner.rpartition(":")
    path = Path(module.removesuffix(".py"))
    top = path.name.partition(".")[0]
    homes = (folder / path.parent for folder in folders if colon and top)
    home = next((each for each in homes if (each / f"{top}.py").is_file() or any((each / top).glob("*.py"))), None)
    if home is None:
        yield name
        return
    _forget_namesake(top, home)
    sys.path.insert(0, str(home))
    try:
        yield f"{home / Path(module).name}:{attribute}{tail}"
    finally:
        sys.path.remove(str(home))


def _first(name: str, folders: Sequence[Path]) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).exists()), None)


def _forget_namesake(top: str, home: Path) -> None:
    """Two folders may each have a mine.py. An installed module of that name is left alone."""
    if not (file := getattr(sys.modules.get(top), "__file__", None)):
        return
    loaded = Path(file).resolve()
    installed = any(loaded.is_relative_to(Path(prefix, "lib").resolve()) for prefix in (sys.prefix, sys.base_prefix))
    if not installed and loaded not in ((home / f"{top}.py").resolve(), (home / top / "__init__.py").resolve()):
        for module in [each for each in sys.modules if each.partition(".")[0] == top]:
            del sys.modules[module]
