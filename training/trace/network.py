"""A small convolutional network, trained through the time-warping path between two traces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from rollmark.models.signature.trace.motion import CHANNELS, STRIDE, Motion, channels_of, motion_of
from training.trace.distortions import on_touch_screen, rewritten, slant
from training.trace.writers import Writer

WIDTH = 64
DIMENSIONS = 24
DILATIONS = (1, 2, 4)
WRITERS_A_STEP = 6
GENUINE, FORGED = 4, 4  # of each writer, in each step
DROPOUT = 0.1
RATE = 4e-3
DECAY = 0.05
PULL = 0.0
NEW = 0.3
JITTER = 0.06
SYNTH = 0.15
SHARP = 8.0
ABS = 0.5

Indices = NDArray[np.int64]


class Network(nn.Module):
    """(1, CHANNELS, steps) to (steps / STRIDE, DIMENSIONS) unit vectors."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv1d(CHANNELS, WIDTH, 7, STRIDE, 3, bias=False), nn.BatchNorm1d(WIDTH), nn.ReLU()
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation, bias=False),
                nn.BatchNorm1d(WIDTH),
                nn.ReLU(),
            )
            for dilation in DILATIONS
        )
        self.head = nn.Linear(WIDTH, DIMENSIONS)

    def forward(self, channels: Tensor, mask: Tensor | None = None) -> Tensor:
        """In training, traces lie end to end, and `mask` blanks the gaps between them."""
        hidden = self.stem(channels)
        for block in self.blocks:
            hidden = hidden + block(hidden if mask is None else hidden * mask)
        return functional.normalize(self.head(hidden[0].T), dim=1)


@dataclass(frozen=True, slots=True)
class _Hand:
    """A writer's motions, each as recorded and as a touch screen would have seen it."""

    genuine: list[tuple[Motion, Motion]]
    forged: list[tuple[Motion, Motion]]


def train(writers: Sequence[Writer], steps: int, seed: int) -> Network:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    hands = [_hand(writer, rng) for writer in writers]
    # Writers with many signatures, from more than one sitting, teach the most.
    chances = np.array([len(w.genuine) * (2 + min(len(w.forged), 20)) ** 0.7 for w in writers])
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for _ in range(steps):
        chosen = rng.choice(len(hands), WRITERS_A_STEP, replace=False, p=chances / chances.sum())
        motions = [motion for index in chosen for motion in _episode(hands[index], rng)]
        optimiser.zero_grad()
        _loss(network, motions).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def export(network: Network, path: Path) -> None:
    torch.onnx.export(
        network,
        (torch.zeros(1, CHANNELS, 60),),
        path,
        input_names=["channels"],
        output_names=["vectors"],
        dynamic_axes={"channels": {2: "steps"}, "vectors": {0: "vectors"}},
        dynamo=False,
    )


def _hand(writer: Writer, rng: np.random.Generator) -> _Hand:
    genuine, forged = (
        [(motion_of(t), motion_of(on_touch_screen(t, rng, rng.uniform(35, 130)))) for t in traces]
        for traces in (writer.genuine, writer.forged)
    )
    return _Hand(genuine, forged)


def _episode(hand: _Hand, rng: np.random.Generator) -> Iterator[Motion]:
    """GENUINE then FORGED motions. One change made to them all invents a new writer."""
    style = slant(rng, 0.15) * np.where(rng.random(2) < NEW, -1, 1)
    pace = rng.lognormal(0, 0.15)
    backwards = rng.random() < NEW / 2

    def written(pair: tuple[Motion, Motion], slower: float, rhythm: float, shape: float) -> Motion:
        motion = pair[int(rng.random() < 0.35)]
        if backwards:
            motion = replace(motion, xy=motion.xy[::-1], down=motion.down[::-1])
        own_pace = pace * slower * rng.lognormal(0, JITTER)
        return rewritten(motion, rng, style @ slant(rng, JITTER), own_pace, rhythm, shape)

    for index in rng.choice(len(hand.genuine), GENUINE, replace=len(hand.genuine) < GENUINE):
        yield written(hand.genuine[index], 1, JITTER, JITTER)
    usual_steps = np.median([len(motion.xy) for motion, _ in hand.genuine])
    for _ in range(FORGED):
        if not hand.forged or rng.random() < SYNTH:
            own = hand.genuine[rng.integers(len(hand.genuine))]
            yield written(own, rng.uniform(1, 1.5), 0.45, 0.3)
        else:
            # Most recorded forgers are slow. Hurried to the writer's pace, they stand for better ones.
            forgery = hand.forged[rng.integers(len(hand.forged))]
            hurry = (usual_steps / len(forgery[0].xy)) ** min(rng.uniform(0, 1.5), 1)
            yield written(forgery, hurry, JITTER, JITTER)


def _loss(network: Network, motions: list[Motion]) -> Tensor:
    lengths = np.array([-(-len(motion.xy) // STRIDE) for motion in motions])
    starts = np.r_[0, np.cumsum(lengths + max(DILATIONS))]
    total = -(-starts[-1] // 512) * 512  # few distinct shapes, as each one is compiled anew
    channels = np.zeros((total * STRIDE, CHANNELS), np.float32)
    mask = np.zeros(total, np.float32)
    for motion, start, length in zip(motions, starts, lengths, strict=False):
        channels[start * STRIDE :][: len(motion.xy)] = channels_of(motion)
        mask[start : start + length] = 1
    vectors = network(torch.from_numpy(channels.T.copy())[None], torch.from_numpy(mask))

    each = GENUINE + FORGED
    own = [(a, b) for a in range(GENUINE) for b in range(a)]
    other = [(a, GENUINE + (a + b) % FORGED) for a in range(GENUINE) for b in range(3)]
    other += [(0, each), (1, each + 1)]  # the next writer's own signatures
    firsts = each * np.arange(WRITERS_A_STEP)[:, None, None]
    pairs = ((np.array(own + other) + firsts) % len(motions)).reshape(-1, 2)
    left, right, pair = map(
        torch.from_numpy, _warping_paths(vectors.detach().numpy(), starts, lengths, pairs)
    )
    costs = 2 - 2 * (vectors.index_select(0, left) * vectors.index_select(0, right)).sum(dim=1)
    sums = torch.zeros(len(pairs)).index_add(0, pair, costs)
    distances = (sums / torch.from_numpy(lengths[pairs].sum(axis=1)) + 0.01).log()
    near, far = distances.view(WRITERS_A_STEP, -1).split([len(own), len(other)], dim=1)
    within_writer = functional.softplus(SHARP * (near[:, :, None] - far[:, None, :] + 0.2)).mean()
    # One threshold serves everyone, so distances must also be comparable between writers.
    between_writers = functional.softplus(SHARP * (near.reshape(-1, 1) - far.flatten() + 0.1)).mean()
    return within_writer + ABS * between_writers + PULL * near.mean()


@numba.njit(fastmath=True)
def _warping_paths(
    vectors: NDArray[np.float32], starts: Indices, lengths: Indices, pairs: Indices
) -> tuple[Indices, Indices, Indices]:
    """Every pair's cheapest path, as rows of `vectors` and the pair that each cell belongs to."""
    cells = np.empty((3, 2 * len(pairs) * lengths.max()), np.int64)
    count = 0
    for pair, (a, b) in enumerate(pairs):
        i, j = lengths[a], lengths[b]
        alike = vectors[starts[a] : starts[a] + i] @ vectors[starts[b] : starts[b] + j].T
        best = np.full((i + 1, j + 1), 1e9, np.float32)
        best[0, 0] = 0
        for row in range(i):
            for column in range(j):
                before = min(best[row, column], best[row, column + 1], best[row + 1, column])
                best[row + 1, column + 1] = before + 1 - alike[row, column]
        while i and j:
            cells[0, count], cells[1, count] = starts[a] + i - 1, starts[b] + j - 1
            cells[2, count] = pair
            count += 1
            diagonal, up, back = best[i - 1, j - 1], best[i - 1, j], best[i, j - 1]
            if diagonal <= min(up, back):
                i, j = i - 1, j - 1
            elif up < back:
                i -= 1
            else:
                j -= 1
    return cells[0, :count], cells[1, :count], cells[2, :count]
