"""What recognizers that learn have in common: their contract, their files, and one trainer."""

from recognizers.learning.contract import LabelledFlight, Model, NotFittedError, Trainable, Training, TrainingError
from recognizers.learning.files import ModelError

__all__ = ["LabelledFlight", "Model", "ModelError", "NotFittedError", "Trainable", "Training", "TrainingError"]
