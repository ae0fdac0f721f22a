"""Small convolutional networks that turn a trace's channels into one unit vector a frame."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from rollmark.models.signature.trace.motion import CHANNELS, STRIDE

WIDTH = 64
DILATIONS = (1, 2, 4)
MEMBER_DIMENSIONS = 24
DIMENSIONS = 32


class Member(nn.Module):
    """(steps, CHANNELS) to (steps / STRIDE, MEMBER_DIMENSIONS).

    The convolutions are two-dimensional, of height one, because those run faster on a processor.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = _layer(CHANNELS, 7, stride=STRIDE)
        self.blocks = nn.ModuleList(_layer(WIDTH, 3, dilation=each) for each in DILATIONS)
        self.head = nn.Linear(WIDTH, MEMBER_DIMENSIONS)
        self.to(memory_format=torch.channels_last)

    def forward(self, channels: Tensor, mask: Tensor | None = None) -> Tensor:
        """In training, traces lie end to end, and `mask` blanks the gaps between them."""
        hidden = self.stem(channels[None, None].permute(0, 3, 1, 2))
        for block in self.blocks:
            hidden = hidden + block(hidden if mask is None else hidden * mask)
        vectors = self.head(hidden.permute(0, 2, 3, 1).flatten(0, 2)).float()
        return vectors * (vectors * vectors).sum(dim=1, keepdim=True).rsqrt()


class Network(nn.Module):
    """Several members' vectors side by side, cut to their DIMENSIONS strongest directions."""

    def __init__(self, members: Sequence[Member], channels: Tensor) -> None:
        """`channels` are many traces end to end, which show what those directions are."""
        super().__init__()
        self.members = nn.ModuleList(members)
        with torch.no_grad():
            joined = self._joined(channels)
            directions = torch.linalg.eigh(joined.T @ joined).eigenvectors[:, -DIMENSIONS:]
        self.register_buffer("directions", directions.contiguous())

    def forward(self, channels: Tensor) -> Tensor:
        return functional.normalize(self._joined(channels) @ self.directions, dim=1)

    def export(self, path: Path) -> None:
        torch.onnx.export(
            self.eval(),
            (torch.zeros(60, CHANNELS),),
            path,
            input_names=["channels"],
            output_names=["vectors"],
            dynamic_axes={"channels": {0: "steps"}, "vectors": {0: "frames"}},
            dynamo=False,
        )

    def _joined(self, channels: Tensor) -> Tensor:
        return torch.cat([member(channels) for member in self.members], dim=1)


def _layer(inputs: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    padding = size // 2 * dilation
    return nn.Sequential(
        nn.Conv2d(inputs, WIDTH, (1, size), (1, stride), (0, padding), (1, dilation), bias=False),
        nn.BatchNorm2d(WIDTH),
        nn.ReLU(inplace=True),
    )
