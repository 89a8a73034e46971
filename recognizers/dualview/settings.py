"""The settings of `dualview`. Their defaults are the preset `small`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from recognizers.dualview.lessons import Augmenting
from recognizers.dualview.views import Frame
from recognizers.learning import TrainingError
from recognizers.learning.settings import check_settings


@dataclass
class Settings:
    maneuvers: tuple[str, ...] = ()  # by default the paper's and the user's own
    # The pictures.
    size: Annotated[int, Field(ge=8, le=1024)] = 32
    frame: Frame = "path"
    floors: bool = True
    kalman: Literal["search", "paper", "off"] = "search"
    # The examples.
    augmentation: Augmenting = "full"
    copies: Annotated[int, Field(ge=0, le=1000)] = 4
    windows: Annotated[float, Field(ge=0, le=1000)] = 1.5
    # The classifier.
    classifier: Literal["network", "svm"] = "network"
    widths: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (8, 16)
    kernel: Annotated[int, Field(ge=1, le=15)] = 3
    shared: bool = True
    attention: Literal["none", "self", "cross"] = "none"
    fusion: Literal["concat", "add", "multiply"] = "concat"
    hidden: tuple[PositiveInt, ...] = (128, 64)
    activation: Literal["relu", "sigmoid", "tanh"] = "relu"
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.05
    compound: bool = True
    # The network's training.
    epochs: PositiveInt = 8
    steps: Annotated[int, Field(ge=0)] = 250  # in an epoch; with 0, as many as there are batches of examples
    batch: Annotated[int, Field(ge=2, le=65536)] = 64
    rate: Annotated[float, Field(gt=0, le=1)] = 2e-3

    def check(self) -> None:
        check_settings(self, {})
        if "straight" in self.maneuvers:
            raise TrainingError("maneuvers: `straight` would outrank every climb. It is where no turn is found.")
        if self.kernel % 2 == 0:
            raise TrainingError(f"kernel={self.kernel}: It must be odd.")
        if self.size >> len(self.widths) == 0:
            raise TrainingError(f"size={self.size} cannot be halved {len(self.widths)} times, once for each width.")
