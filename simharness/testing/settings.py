"""What pytest's options and ini settings ask for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from simharness.errors import InputError
from simharness.jobs.seeds import parse_seeds


@dataclass(frozen=True)
class Settings:
    recognizer: str | None
    folders: list[Path]  # where to look for it, after the scenario's own
    seeds: list[int] | None
    out: Path
    absent_is_error: bool
    options: dict[str, Any]  # of `run`


def read_settings(config: pytest.Config) -> Settings:
    """An option goes before an ini setting. Paths start where they were written: here, or at the ini file."""
    here = config.invocation_params.dir

    def text(name: str) -> str | None:
        try:
            return str(config.getoption(f"simharness_{name}") or config.getini(f"simharness_{name}")).strip() or None
        except TypeError as error:  # native TOML
            raise InputError(f"{error}. Put it in quotes.") from None

    def origin(name: str) -> Path:
        return config.inipath.parent if config.inipath and not config.getoption(f"simharness_{name}") else here

    def number(name: str) -> float | None:
        try:
            return None if (given := text(name)) is None else float(given)
        except ValueError:
            raise InputError(f"simharness_{name} must be a number, not '{text(name)}'.") from None

    if text("absent") not in (None, "skip", "error"):
        raise InputError(f"simharness_absent must be skip or error, not '{text('absent')}'.")
    options: dict[str, Any] = {name: text(name) for name in ("backend", "address", "transport", "camera")}
    options |= {name: number(name) for name in ("charge_compute", "answer_timeout")}
    seeds, out = text("seeds"), text("out")
    return Settings(
        text("recognizer"),
        [origin("recognizer"), config.rootpath, *config.getini("pythonpath")],
        parse_seeds(seeds) if seeds else None,
        origin("out") / out if out else here / "recordings",
        text("absent") == "error",
        options,
    )
