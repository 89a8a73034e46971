# mypy: allow-subclassing-any
"""The fused network and its baselines. It needs torch.

Each takes sequences and images. It gives the classes' logits and, if it reads the sequence, those of each token.
"""

import math
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from recognizers.mmts.encoders import ClusteringGru, Pyramid, SequenceEncoder
from recognizers.mmts.settings import Settings

_MAP_CHANNELS = 3  # the paper's C
_PIECES = 8  # the paper's h


def network_for(settings: Settings, name: str | None = None) -> Any:
    match name or settings.network:
        case "transformer":
            return OfSequence(SequenceEncoder(settings), settings)
        case "cgru":
            return OfSequence(ClusteringGru(settings), settings)
        case "pvt":
            return OfImage(settings)
    return Fused(settings)


class _Pooled(nn.Module):
    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        self.classify = nn.Linear(2 * width, len(settings.patterns) + 1)

    def forward(self, tokens: Any) -> Any:
        return self.classify(torch.cat([tokens.mean(1), tokens.amax(1)], 1))


class OfSequence(nn.Module):
    def __init__(self, encoder: Any, settings: Settings) -> None:
        super().__init__()
        self.encoder, self.head = encoder, _Pooled(encoder.width, settings)
        self.marks = nn.Linear(encoder.width, len(settings.patterns) + 1)

    def forward(self, series: Any, images: Any) -> tuple[Any, Any]:
        tokens = self.encoder(series)
        return self.head(tokens), self.marks(tokens)


class OfImage(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.encoder = Pyramid(settings)
        self.head = _Pooled(self.encoder.widths[-1], settings)

    def forward(self, series: Any, images: Any) -> tuple[Any, Any]:
        return self.head(self.encoder(images)[-1]), None


def scales_of(vector: Any) -> list[Any]:
    """At four times its length, twice, once, a half and a quarter."""
    longer = [functional.interpolate(vector[:, None], scale_factor=times, mode="linear")[:, 0] for times in (4, 2)]
    return [*longer, vector, *(functional.avg_pool1d(vector[:, None], times)[:, 0] for times in (2, 4))]


class _Fusion(nn.Module):
    """Equations 7 to 10 on one joined vector, whose eight pieces attend to each other."""

    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        piece = math.ceil(length / _PIECES)
        self.code, self.out = nn.Linear(piece, 3 * width), nn.Linear(width, piece)
        self.register_buffer("places", torch.sin(torch.arange(1, length + 1) / length), persistent=False)

    def forward(self, vector: Any) -> Any:
        length, vector = vector.shape[1], vector + self.places
        pieces = functional.pad(vector, (0, -length % _PIECES)).unflatten(1, (1, _PIECES, -1))
        heard = self.out(functional.scaled_dot_product_attention(*self.code(pieces).chunk(3, -1)))
        return functional.layer_norm(vector + heard.flatten(1)[:, :length], (length,))


class Fused(nn.Module):
    """Its `sequence` and `image` are the two single-input networks, of which it uses all but the heads."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.without, self.points = settings.without, settings.points
        self.sequence, self.image = network_for(settings, "transformer"), network_for(settings, "pvt")
        self.to_points = nn.Linear(settings.width, settings.patch)
        self.to_maps = nn.ModuleList(nn.Linear(width, _MAP_CHANNELS) for width in self.image.encoder.widths)
        self.map_lengths = [_MAP_CHANNELS * tokens for tokens in self.image.encoder.tokens]
        scales = [self.points * quarters // 4 for quarters in ((4,) if self.without == "scales" else (16, 8, 4, 2, 1))]
        pairs = [] if self.without == "fusion" else [one + other for one in scales for other in self.map_lengths]
        self.fusions = nn.ModuleList(_Fusion(length, settings.fusion_width) for length in pairs)
        self.joined = sum(pairs or scales + self.map_lengths)
        self.head = nn.Sequential(
            nn.Linear(self.joined, settings.hidden), nn.ReLU(), nn.Linear(settings.hidden, len(settings.patterns) + 1)
        )
        for layer in (*self.fusions.modules(), *self.head):
            if isinstance(layer, nn.Linear):
                nn.init.trunc_normal_(layer.weight, std=0.02, a=-0.04, b=0.04)
                nn.init.zeros_(layer.bias)

    def forward(self, series: Any, images: Any) -> tuple[Any, Any]:
        if self.without == "sequence":
            vector, marks = series.new_zeros(len(series), self.points), None
        else:
            tokens = self.sequence.encoder(series)
            vector, marks = self.to_points(tokens).flatten(1), self.sequence.marks(tokens)
        if self.without == "image":
            maps = [vector.new_zeros(len(series), length) for length in self.map_lengths]
        else:
            maps = [
                shrink(each).flatten(1) for shrink, each in zip(self.to_maps, self.image.encoder(images), strict=True)
            ]
        scales = [vector] if self.without == "scales" else scales_of(vector)
        if self.without == "fusion":
            features = scales + maps
        else:
            pairs = (torch.cat([one, other], 1) for one in scales for other in maps)
            features = [fuse(pair) for fuse, pair in zip(self.fusions, pairs, strict=True)]
        # Unscaled, one step of Adam on so many inputs would switch the hidden units off for good.
        return self.head(torch.cat(features, 1) * (16.0 / math.sqrt(self.joined))), marks
