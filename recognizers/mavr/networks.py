"""MAVR-Net with its losses, and C3D. Both take views by clip, channel, frame, row and column. It needs torch."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from recognizers.mavr.views import CHANNELS

if TYPE_CHECKING:
    from recognizers.mavr.recognizer import Mavr

_STAGES = (1, 2, 4, 8)  # the widths of C2 to C5, in that of the first
_HEADS_PER_VIEW = 4
_TEMPERATURE = 0.07
_C3D_GROUPS = ((1,), (2,), (4, 4), (8, 8), (8, 8))


class Answer(NamedTuple):
    logits: Any
    features: Sequence[Any] = ()  # of each view, by clip, time and feature
    attention: Any = None  # by clip, head, query and key


def network_for(settings: "Mavr", classes: int) -> Any:
    network = (C3d if settings.architecture == "c3d" else MavrNet)(settings, classes)
    return network.to(memory_format=torch.channels_last_3d)


def _convolution(given: int, made: int, kernel: Any = 3, stride: Any = 1, padding: Any = 1) -> Any:
    return nn.Sequential(nn.Conv3d(given, made, kernel, stride, padding, bias=False), nn.BatchNorm3d(made))


def _depth(view: str) -> int:
    return CHANNELS[view].stop - CHANNELS[view].start


def _channels_last(views: Any) -> Any:
    return views.contiguous(memory_format=torch.channels_last_3d)


class _Block(nn.Module):  # type: ignore[misc]
    def __init__(self, given: int, made: int, stride: Any = 1) -> None:
        super().__init__()
        self.body = nn.Sequential(_convolution(given, made, stride=stride), nn.ReLU(True), _convolution(made, made))
        self.shortcut = nn.Identity() if given == made else _convolution(given, made, 1, stride, 0)
        nn.init.zeros_(self.body[-1][-1].weight)  # a block that starts as its shortcut learns sooner

    def forward(self, maps: Any) -> Any:
        return functional.relu(self.body(maps) + self.shortcut(maps))


class ResNet18(nn.Module):  # type: ignore[misc]
    """In three dimensions. It gives C2 to C5, and its first `halvings` stages halve the frames."""

    def __init__(self, given: int, width: int, halvings: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            _convolution(given, width, (3, 7, 7), (1, 2, 2), (1, 3, 3)),
            nn.MaxPool3d((1, 3, 3), (2 if halvings else 1, 2, 2), (0, 1, 1)),
            nn.ReLU(True),
        )
        self.stages, given = nn.ModuleList(), width
        for number, made in enumerate(width * each for each in _STAGES):
            stride = (2 if number < halvings else 1, 2, 2) if number else 1
            self.stages.append(nn.Sequential(_Block(given, made, stride), _Block(made, made)))
            given = made

    def forward(self, view: Any) -> list[Any]:
        maps = [self.stem(view)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]


class Pyramid(nn.Module):  # type: ignore[misc]
    """P5 to P2, each pooled over the picture and to the frames of C5, side by side."""

    def __init__(self, width: int, made: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(nn.Conv3d(width * each, made, 1) for each in _STAGES[::-1])
        self.refiners = nn.ModuleList(nn.Conv3d(made, made, (1, 3, 3), padding=(0, 1, 1)) for _ in _STAGES)

    def forward(self, stages: list[Any]) -> Any:
        above, levels = None, []
        for maps, lateral, refiner in zip(stages[::-1], self.laterals, self.refiners, strict=True):
            above = lateral(maps) + (0.0 if above is None else functional.interpolate(above, maps.shape[2:]))
            levels.append(functional.adaptive_avg_pool1d(refiner(above).mean((3, 4)), stages[-1].shape[2]))
        return torch.cat(levels, 1)


class MavrNet(nn.Module):  # type: ignore[misc]
    def __init__(self, settings: "Mavr", classes: int) -> None:
        super().__init__()
        views, width = settings.branches, settings.width
        self.branches = nn.ModuleDict({view: ResNet18(_depth(view), width, settings.halvings) for view in views})
        self.pyramid = Pyramid(width, 4 * width) if settings.pyramid else None
        joined = len(views) * width * (4 * len(_STAGES) if settings.pyramid else _STAGES[-1])
        heads = _HEADS_PER_VIEW * len(views)
        self.attention = nn.MultiheadAttention(joined, heads, batch_first=True) if settings.attention else None
        self.head = nn.Sequential(nn.Linear(joined, 8 * width), nn.ReLU(), nn.Linear(8 * width, classes))

    def forward(self, views: Any) -> Answer:
        features, weights = [], None
        for view, branch in self.branches.items():
            stages = branch(_channels_last(views[:, CHANNELS[view]]))
            features.append((self.pyramid(stages) if self.pyramid else stages[-1].mean((3, 4))).transpose(1, 2))
        joined = torch.cat(features, 2)
        if self.attention:
            joined, weights = self.attention(joined, joined, joined, average_attn_weights=False)
        return Answer(self.head(joined.mean(1)), features, weights)


class C3d(nn.Module):  # type: ignore[misc]
    """Eight convolutions, five poolings and three full layers. Several views are stacked as channels."""

    def __init__(self, settings: "Mavr", classes: int) -> None:
        super().__init__()
        self.views, self.body = settings.branches, nn.Sequential()
        given, side, hidden = sum(map(_depth, settings.branches)), settings.size, settings.width**2
        for number, group in enumerate(_C3D_GROUPS):
            for made in (settings.width * each for each in group):
                self.body.extend([_convolution(given, made), nn.ReLU(True)])
                given = made
            self.body.append(nn.MaxPool3d((2 if number else 1, 2, 2), ceil_mode=True))
            side = -(-side // 2)
        self.body.append(nn.Flatten())
        for features in (given * side * side, hidden):
            self.body.extend([nn.Linear(features, hidden), nn.ReLU(), nn.Dropout(0.2)])
        self.body.append(nn.Linear(hidden, classes))

    def forward(self, views: Any) -> Answer:
        return Answer(self.body(_channels_last(torch.cat([views[:, CHANNELS[view]] for view in self.views], 1))))


def class_loss(logits: Any, allowed: Any) -> Any:
    """Cross-entropy, where any of a clip's allowed classes is right."""
    return (logits.float().logsumexp(1) - logits.float().masked_fill(~allowed, -torch.inf).logsumexp(1)).mean()


def alignment_loss(features: Sequence[Any]) -> Any:
    """Equation 3: for each pair of views, a clip's one view must pick out its other from the batch."""
    units = [functional.normalize(each.float().mean(1), dim=1) for each in features]
    losses = [
        functional.cross_entropy(one @ other.T / _TEMPERATURE, torch.arange(len(one), device=one.device))
        for one, other in combinations(units, 2)
    ]
    return sum(losses) / max(len(losses), 1)


def attention_loss(weights: Any) -> Any:
    """Equation 4: the negative entropy of each query's weights."""
    return 0.0 if weights is None else (weights * weights.clamp_min(1e-9).log()).sum(-1).mean()
