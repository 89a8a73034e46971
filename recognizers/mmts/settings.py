"""What can be chosen about MMTS. docs/mmts.md explains each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from recognizers.clips import NONE
from recognizers.learning import TrainingError
from recognizers.learning.settings import check_settings
from recognizers.vocabulary import UNSCORED

Network: TypeAlias = Literal["mmts", "transformer", "pvt", "cgru"]
Part: TypeAlias = Literal["nothing", "image", "sequence", "scales", "fusion"]

# The upper ends are far past any use, and keep a stranger's settings from exhausting the machine.
_RANGES = {
    "points": (16, 4096),
    "patch": (1, 256),
    "width": (4, 2048),
    "layers": (1, 48),
    "heads": (1, 64),
    "image_size": (32, 1024),
    "image_width": (4, 512),
    "image_layers": (1, 24),
    "fusion_width": (1, 1024),
    "hidden": (1, 4096),
    "clusters": (2, 4096),
    "examples": (1, 10_000_000),
    "batch": (1, 4096),
    "steps": (1, 1_000_000),
    "sequence_epochs": (0, 10_000),
    "image_epochs": (0, 10_000),
    "frozen_epochs": (0, 10_000),
    "epochs": (1, 10_000),
    "encoder_rate": (1e-9, 1.0),
    "learning_rate": (1e-9, 1.0),
}


@dataclass(eq=False)
class Settings:
    patterns: Sequence[str] = ("survey", "hold")
    network: Network = "mmts"
    without: Part = "nothing"
    # The inputs.
    points: int = 256
    shape: bool = True
    image_size: int = 64
    raster: str = ""
    raster_bounds: Sequence[float] = (-180.0, -90.0, 180.0, 90.0)
    # The sizes.
    patch: int = 8
    width: int = 48
    layers: int = 3
    heads: int = 4
    image_width: int = 12
    image_layers: int = 1
    fusion_width: int = 16
    hidden: int = 32
    clusters: int = 64
    # The training.
    examples: int = 24_000
    augment: bool = True
    batch: int = 32
    steps: int = 100
    sequence_epochs: int = 24
    image_epochs: int = 5
    frozen_epochs: int = 2
    epochs: int = 3
    encoder_rate: float = 3e-3
    learning_rate: float = 2e-4
    warm_start: bool = False

    @property
    def reads_image(self) -> bool:
        return self.network == "pvt" or (self.network == "mmts" and self.without != "image")

    def check(self) -> None:
        check_settings(self, _RANGES)
        for name, factor in (("points", 4), ("points", self.patch), ("width", self.heads), ("image_size", 32)):
            if getattr(self, name) % factor:
                raise TrainingError(f"{name} must be a multiple of {factor}, not {getattr(self, name)}.")
        if self.network != "mmts" and self.without != "nothing":
            raise TrainingError(f"without={self.without} is an ablation of network=mmts, not of {self.network}.")
        if self.network != "mmts" and not (self.image_epochs if self.reads_image else self.sequence_epochs):
            raise TrainingError(
                f"{'image' if self.reads_image else 'sequence'}_epochs must be above 0 for this network."
            )
        named = set(self.patterns) - {NONE, UNSCORED, ""}
        if isinstance(self.patterns, str) or not named or len(named) < len(self.patterns):
            raise TrainingError(f"patterns must name one label or more, once each and without '{NONE}'.")


PAPER = {
    "points": 512,
    "shape": False,
    "image_size": 224,
    "patch": 1,
    "width": 128,
    "layers": 6,
    "heads": 8,
    "image_width": 64,
    "image_layers": 2,
    "fusion_width": 64,
    "hidden": 100,
    "batch": 16,
    "steps": 500,
    "sequence_epochs": 30,
    "image_epochs": 30,
    "frozen_epochs": 10,
    "epochs": 20,
    "encoder_rate": 3e-4,
    "learning_rate": 1e-5,
}
