"""Fly scenarios, record labelled flights, and test maneuver recognizers in closed loop.

Names are imported when first used, so that the command line starts quickly. The next word keeps pytest from
warning when this package was imported before its plugin: PYTEST_DONT_REWRITE
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simharness.datasets.dataset import open_dataset as open_dataset
    from simharness.errors import AbsentError as AbsentError
    from simharness.errors import InputError as InputError
    from simharness.errors import RigError as RigError
    from simharness.exports import export as export
    from simharness.jobs.attaching import attach as attach
    from simharness.jobs.card import write_card as write_card
    from simharness.jobs.checking import check as check
    from simharness.jobs.checking import recover as recover
    from simharness.jobs.doctoring import doctor as doctor
    from simharness.jobs.evaluation import evaluate as evaluate
    from simharness.jobs.generation import generate as generate
    from simharness.jobs.importing import import_logs as import_logs
    from simharness.jobs.importing import import_videos as import_videos
    from simharness.jobs.listing import catalogue as catalogue
    from simharness.jobs.recognizing import recognize as recognize
    from simharness.jobs.running import fly as fly
    from simharness.jobs.running import run as run
    from simharness.jobs.suite import run_suite as run_suite
    from simharness.jobs.training import train as train
    from simharness.recording.reading import open_recording as open_recording
    from simharness.scenario.schema import Scenario as Scenario
    from simharness.scenario.schema import load_scenario as load_scenario
    from simharness.scoring import score as score
    from simharness.search import falsify as falsify

_HOMES = {
    "AbsentError": "errors",
    "InputError": "errors",
    "RigError": "errors",
    "Scenario": "scenario.schema",
    "attach": "jobs.attaching",
    "catalogue": "jobs.listing",
    "check": "jobs.checking",
    "doctor": "jobs.doctoring",
    "fly": "jobs.running",
    "evaluate": "jobs.evaluation",
    "export": "exports",
    "falsify": "search",
    "import_logs": "jobs.importing",
    "import_videos": "jobs.importing",
    "write_card": "jobs.card",
    "generate": "jobs.generation",
    "open_dataset": "datasets.dataset",
    "load_scenario": "scenario.schema",
    "open_recording": "recording.reading",
    "recognize": "jobs.recognizing",
    "recover": "jobs.checking",
    "run": "jobs.running",
    "run_suite": "jobs.suite",
    "score": "scoring",
    "train": "jobs.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'simharness' has no attribute '{name}'")
    return getattr(import_module(f"simharness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
