"""Teaches a network to bring a writer's signatures together under time warping."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from rollmark.models.signature.trace.alignment import FLOOR
from rollmark.models.signature.trace.motion import CHANNELS, STRIDE
from training.trace.episodes import FORGED, GENUINE, Hand, Looseness, episode
from training.trace.network import DILATIONS, Member, Network
from training.trace.warping import WarpedCosts

# Members that overlook different things make different mistakes. With so few writers, several
# short trainings did better than one long one.
MEMBERS = (
    Looseness(slant=0.12, pace=0.12, rhythm=0.12, shape=0.12),
    Looseness(slant=0.06, pace=0.10, rhythm=0.06, shape=0.25),
    Looseness(slant=0.06, pace=0.10, rhythm=0.20, shape=0.06),
    Looseness(slant=0.04, pace=0.06, rhythm=0.04, shape=0.04),
)
WRITERS_A_STEP = 6
RATE = 4e-3
DECAY = 0.05
SHARPNESS = 8.0
MARGIN = 0.2  # between log distances

_OWN = [(a, b) for a in range(GENUINE) for b in range(a)]
_FORGERS = [(a, GENUINE + (a + b) % FORGED) for a in range(GENUINE) for b in range(3)]
_NEXT_WRITER = [(0, GENUINE + FORGED), (1, GENUINE + FORGED + 1)]


def train(hands: Sequence[Hand], steps: int, seed: int) -> Network:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    members = [_train_member(hands, looseness, steps, rng) for looseness in MEMBERS]
    examples = [next(episode(hand, MEMBERS[0], rng)) for hand in hands]
    return Network(members, torch.from_numpy(np.concatenate(examples)))


def _train_member(
    hands: Sequence[Hand], looseness: Looseness, steps: int, rng: np.random.Generator
) -> Member:
    chances = np.array([hand.worth for hand in hands])
    member = Member()
    optimiser = torch.optim.AdamW(member.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for _ in range(steps):
        chosen = rng.choice(len(hands), WRITERS_A_STEP, replace=False, p=chances / chances.sum())
        traces = [trace for index in chosen for trace in episode(hands[index], looseness, rng)]
        optimiser.zero_grad()
        _loss(member, traces).backward()
        optimiser.step()
        schedule.step()
    return member.eval()


def _loss(member: Member, traces: Sequence[NDArray[np.float32]]) -> Tensor:
    lengths = np.array([-(-len(trace) // STRIDE) for trace in traces])
    starts = np.r_[0, np.cumsum(lengths + max(DILATIONS))]
    total = -(-starts[-1] // 256) * 256  # few distinct shapes, as each one is compiled anew
    channels = np.zeros((total * STRIDE, CHANNELS), np.float32)
    mask = np.zeros(total, np.float32)
    for trace, start, length in zip(traces, starts, lengths, strict=False):
        channels[start * STRIDE :][: len(trace)] = trace
        mask[start : start + length] = 1
    with torch.autocast("cpu", torch.bfloat16):
        vectors = member(torch.from_numpy(channels), torch.from_numpy(mask).bfloat16())

    firsts = (GENUINE + FORGED) * np.arange(WRITERS_A_STEP)[:, None, None]
    pairs = ((np.array(_OWN + _FORGERS + _NEXT_WRITER) + firsts) % len(traces)).reshape(-1, 2)
    costs = WarpedCosts.apply(vectors, starts, lengths, pairs)
    distances = (costs / torch.from_numpy(lengths[pairs].sum(axis=1)) + FLOOR).log()
    near, far = distances.view(WRITERS_A_STEP, -1).tensor_split([len(_OWN)], dim=1)
    within_writer = functional.softplus(SHARPNESS * (near[:, :, None] - far[:, None] + MARGIN))
    # One threshold serves everyone, so distances must also be comparable between writers.
    between = functional.softplus(SHARPNESS * (near.reshape(-1, 1) - far.flatten() + MARGIN / 2))
    return within_writer.mean() + between.mean() / 2
