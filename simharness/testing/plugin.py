"""The pytest plugin. It loads in every project that has simharness installed, so the rest waits for a scenario file."""

from __future__ import annotations

from pathlib import Path

import pytest

# Each has an option and an ini setting. Both bear our name, since many projects have a --seed or --backend already.
SETTINGS = {
    "recognizer": "A name, a model, or module:attribute. It is looked for beside the scenario first.",
    "seeds": "Such as 7, 0-9 or 1,4,10-12: a test for each. By default the scenario's own.",
    "backend": "synthetic, jsbsim, xplane or crazyflie.",
    "address": "X-Plane's host:port, or a Crazyflie's URI.",
    "transport": "To X-Plane: udp or xpc.",
    "camera": "What to film: rendered, screen, a region, a device or a URL.",
    "charge_compute": "Charge the recognizer's compute time, times this, to the flight's clock.",
    "answer_timeout": "Seconds after which a recognizer that has not answered is an error.",
    "absent": "What absent hardware is: skip (the default) or error.",
    "out": "Where the recordings of failures are kept; by default recordings/.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("simharness", "flying scenario files (test_*.yaml) with simharness")
    for name, meaning in SETTINGS.items():
        group.addoption(f"--simharness-{name.replace('_', '-')}", metavar=name.upper(), help=meaning)
        parser.addini(f"simharness_{name}", meaning)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "simharness: a scenario file at one seed")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix not in (".yaml", ".yml"):
        return None
    if not (file_path.name.startswith("test_") or parent.session.isinitpath(file_path)):
        return None
    from simharness.testing.sniffing import is_scenario

    if not is_scenario(file_path):
        return None
    from simharness.testing.cases import ScenarioFile

    return ScenarioFile.from_parent(parent, path=file_path)


if not hasattr(pytest, "version_tuple"):  # before pytest 7 this hook had other arguments, and would stop every run
    del pytest_collect_file
