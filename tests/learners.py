"""Recognizers that learn, as a user would write them."""

from dataclasses import dataclass

import numpy as np

from recognizers import Announcement, Stream, images_of
from recognizers.learning import Model, Trainable


@dataclass
class Brightness(Trainable):
    """Names a whole video by the class whose mean brightness is nearest."""

    gain: float = 1.0
    channels_used: tuple[int, ...] = (0, 1, 2)
    frames = True
    presets = {"red": {"channels_used": (0,)}}  # noqa: RUF012

    def level(self, chunks):
        return self.gain * np.mean([images_of(chunk)[..., list(self.channels_used)].mean() for chunk in chunks])

    def fit(self, flights, training=None):
        seen = [(flight.labels[0].label, self.level(flight.video.chunks()), flight.name) for flight in flights]
        names = sorted({name for name, _, _ in seen})
        levels = np.array([np.mean([level for name, level, _ in seen if name == own]) for own in names])
        return self.adopt(Model({"levels": levels}, {"labels": names, "flights": sorted(each[2] for each in seen)}))

    def adopt(self, model):
        self.labels = model.facts["labels"]
        return super().adopt(model)

    def open(self, kind=None):
        return BrightnessStream(self)


class BrightnessStream(Stream):
    def __init__(self, owner):
        self.owner, self.chunks = owner, []

    def push(self, chunk):
        self.chunks.append(chunk)
        return []

    def close(self):
        label = self.owner.labels[np.abs(self.owner.model_.arrays["levels"] - self.owner.level(self.chunks)).argmin()]
        start_s, end_s = self.chunks[0]["time_s"][0], self.chunks[-1]["time_s"][-1]
        return [Announcement("closed", 0, "pattern", label, start_s, end_s, 1.0, self.chunks[-1]["received_s"][-1])]
