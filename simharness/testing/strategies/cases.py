"""Scenarios and flights that print as the file which flies them again."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from simharness.documents.reading import Document
from simharness.errors import InputError
from simharness.jobs.running import fly
from simharness.recording.tables import Flight
from simharness.scenario.schema import Scenario

BACKEND = "synthetic"


class DrawnScenario(Scenario):
    @classmethod
    def of(cls, data: dict[str, Any]) -> "DrawnScenario":
        return Document(data).parse(cls)

    def save(self, path: str | Path) -> Path:
        """To a new file."""
        try:
            with Path(path).open("x", encoding="utf-8") as file:
                file.write(str(self))
        except OSError as error:
            raise InputError(f"The scenario cannot be written to {path}: {error.strerror}.") from None
        return Path(path)

    def __str__(self) -> str:
        yaml, text = YAML(typ="safe", pure=True), io.StringIO()
        yaml.width, yaml.representer.sort_base_mapping_type_on_output = 120, False
        yaml.dump(self.to_dict(), text)
        return f"# simharness run FILE --backend {BACKEND}\n{text.getvalue()}"

    __repr__ = __str__

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis would otherwise list every field. From the margin, so that it can be copied."""
        printer.text(f"\n{self}")


@dataclass(repr=False)
class DrawnFlight(Flight):
    scenario: DrawnScenario = field(kw_only=True)

    @classmethod
    def of(cls, scenario: DrawnScenario) -> "DrawnFlight":
        return cls(**vars(fly(scenario, backend=BACKEND, recognizer=None)), scenario=scenario)

    def __repr__(self) -> str:
        return str(self.scenario)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        self.scenario._repr_pretty_(printer, cycle)
