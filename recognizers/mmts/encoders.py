# mypy: allow-subclassing-any
"""The transformer of sequences, the pyramid vision transformer, and the clustering GRU. It needs torch."""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import scaled_dot_product_attention

from recognizers.mmts.series import CHANNELS
from recognizers.mmts.settings import Settings

# The pyramid's four stages: stride, width in units of `image_width`, which is also the heads, and spatial reduction.
_STAGES = ((4, 1, 8), (8, 2, 4), (16, 5, 2), (32, 8, 1))


def channels_of(settings: Settings) -> int:
    return len(CHANNELS) if settings.shape else 2


class Block(nn.Module):
    """Attention and a feedforward network. With a `reduction`, keys come from squares of that many tokens a side."""

    def __init__(self, width: int, heads: int, reduction: int = 1) -> None:
        super().__init__()
        self.heads, self.reduction, self.norm = heads, reduction, nn.LayerNorm(width)
        self.query, self.key_value, self.out = (nn.Linear(width, each * width) for each in (1, 2, 1))
        if reduction > 1:
            self.reduce = nn.Sequential(nn.Linear(reduction**2 * width, width), nn.LayerNorm(width))
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Any) -> Any:
        normed = self.norm(tokens)
        keys = self.reduce(_squares(normed, self.reduction)) if self.reduction > 1 else normed
        parts = (self.query(normed), *self.key_value(keys).chunk(2, -1))
        heard = scaled_dot_product_attention(*(each.unflatten(-1, (self.heads, -1)).transpose(1, 2) for each in parts))
        tokens = tokens + self.out(heard.transpose(1, 2).flatten(2))
        return tokens + self.feed(tokens)


def _squares(tokens: Any, side: int) -> Any:
    """A square grid of tokens, with each `side` by `side` of them joined into one."""
    count = round(tokens.shape[1] ** 0.5) // side
    return tokens.reshape(len(tokens), count, side, count, -1).transpose(2, 3).reshape(len(tokens), count**2, -1)


class Stack(nn.Module):
    """Learned positions, blocks, and a last normalisation."""

    def __init__(self, tokens: int, width: int, blocks: list[Block]) -> None:
        super().__init__()
        self.places = nn.Parameter(nn.init.trunc_normal_(torch.empty(tokens, width), std=0.02))
        self.blocks = nn.Sequential(*blocks, nn.LayerNorm(width))

    def forward(self, tokens: Any) -> Any:
        return self.blocks(tokens + self.places)


class SequenceEncoder(nn.Module):
    """A token is `patch` points, and is embedded together with its neighbours."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.channels, self.width, patch = channels_of(settings), settings.width, settings.patch
        self.embed = nn.Sequential(
            nn.Conv1d(self.channels, self.width, 3 * patch, patch, patch),
            nn.ReLU(),
            nn.Conv1d(self.width, self.width, 5, padding=2),
        )
        blocks = [Block(self.width, settings.heads) for _ in range(settings.layers)]
        self.stack = Stack(settings.points // patch, self.width, blocks)

    def forward(self, series: Any) -> Any:
        return self.stack(self.embed(series[:, : self.channels]).transpose(1, 2))


class Pyramid(nn.Module):
    """Gives the tokens of four maps, at a 4th, 8th, 16th and 32nd of the image's size."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.widths = [units * settings.image_width for _, units, _ in _STAGES]
        self.tokens = [(settings.image_size // stride) ** 2 for stride, *_ in _STAGES]
        self.stages = nn.ModuleList()
        joined = [16 * 3, *(4 * width for width in self.widths[:-1])]
        for (_, heads, reduction), given, width, tokens in zip(_STAGES, joined, self.widths, self.tokens, strict=True):
            blocks = [Block(width, heads, reduction) for _ in range(settings.image_layers)]
            self.stages.append(
                nn.Sequential(nn.Linear(given, width), nn.LayerNorm(width), Stack(tokens, width, blocks))
            )

    def forward(self, images: Any) -> list[Any]:
        maps = [images.flatten(1, 2) / 100.0 - 2.0]  # plain land is about zero
        for stage, side in zip(self.stages, (4, 2, 2, 2), strict=True):
            maps.append(stage(_squares(maps[-1], side)))
        return maps[1:]


class ClusteringGru(nn.Module):
    """Each piece of `patch` points is replaced by its nearest cluster, and a GRU reads those in both directions."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.channels, self.width, self.patch = channels_of(settings), 2 * settings.width, settings.patch
        self.register_buffer("centres", torch.zeros(settings.clusters, self.channels * self.patch))
        self.embed = nn.Embedding(settings.clusters, settings.width)
        self.gru = nn.GRU(settings.width, settings.width, batch_first=True, bidirectional=True)

    def pieces(self, series: Any) -> Any:
        return series[:, : self.channels].unflatten(2, (-1, self.patch)).transpose(1, 2).flatten(2)

    def forward(self, series: Any) -> Any:
        return self.gru(self.embed(torch.cdist(self.pieces(series), self.centres[None]).argmin(-1)))[0]
