"""Teaches the network to put a writer's signatures closer together than any forgery of them."""

import itertools
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rollmark.models.signature.image.places import SHIFT_COST, ink_shares
from training.image.batches import FORGED, GENUINE, MIRRORS, WRITERS, Pupil, batches
from training.image.network import VECTOR_SIZE, Network

LEARNING_RATE = 1.5e-3
GROUP = GENUINE + FORGED


def _pairs() -> tuple[Tensor, Tensor, Tensor]:
    """Pairs of rows in a batch, and their kind: 0 the same hand, 1 a forgery, 2 another writer."""
    pairs = []
    for start in range(0, WRITERS * GROUP, GROUP):
        for own in range(start, start + GENUINE):
            pairs += [
                (own, other, int(other >= start + GENUINE))
                for other in range(own + 1, start + GROUP)
            ]
        pairs.append((start, (start + GROUP) % (WRITERS * GROUP), 2))
    first, second, kind = torch.tensor(pairs).T
    return first, second, kind


FIRST, SECOND, KIND = _pairs()


def _place_distances(places: Tensor, shares: Tensor) -> Tensor:
    """For each pair, how far a place is from its best match in the other, averaged both ways."""
    cost = torch.from_numpy(SHIFT_COST)
    ones, others = places[FIRST], places[SECOND]
    with torch.no_grad():
        tables = ((one @ other.T - cost).numpy() for one, other in zip(ones, others, strict=True))
        best = torch.from_numpy(np.array([(t.argmax(axis=1), t.argmax(axis=0)) for t in tables]))
    total = torch.zeros(len(FIRST))
    for way, (source, target, rows) in enumerate(((ones, others, FIRST), (others, ones, SECOND))):
        matched = target.gather(1, best[:, way, :, None].expand_as(target))
        gaps = 1 - (source * matched).sum(dim=2) + cost[torch.arange(len(cost)), best[:, way]]
        total = total + (gaps * shares[rows]).sum(dim=1) / 2
    return total


def _ranking_loss(distances: Tensor, sharpness: float) -> Tensor:
    """Genuine pairs must be closer than false ones: within a writer, and under one threshold."""
    logs = (distances + 0.02).log()
    true, false = KIND == 0, KIND > 0
    losses = functional.softplus(sharpness * (logs[true, None] - logs[false]) + 1)
    same_writer = (FIRST[true, None] // GROUP) == (FIRST[false] // GROUP)
    return losses[same_writer].mean() + losses.mean() / 2


def learn(network: Network, pupils: list[Pupil], steps: int, seed: int = 0) -> Iterator[float]:
    """Trains in place, yielding each step's loss."""
    torch.manual_seed(seed)
    # One class for each writer's own signatures and one for the forgeries of them.
    classes = nn.Parameter(torch.randn(len(pupils) * len(MIRRORS) * 2, VECTOR_SIZE) * 0.02)
    optimiser = torch.optim.AdamW(
        [*network.parameters(), classes], LEARNING_RATE, weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        LEARNING_RATE,
        steps,
        pct_start=0.05,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    is_forged = torch.arange(GROUP) >= GENUINE
    for grouped, labels in itertools.islice(batches(pupils, np.random.default_rng(seed)), steps):
        canvases = grouped.reshape(-1, *grouped.shape[2:])
        shares = torch.from_numpy(np.stack([ink_shares(canvas) for canvas in canvases]))
        network.train()
        with torch.autocast("cpu"):
            vectors, places = network(torch.from_numpy(canvases)[:, None])
        targets = (torch.from_numpy(labels)[:, None] * 2 + is_forged).ravel()
        cosines = vectors @ functional.normalize(classes, dim=1).T
        margins = 0.1 * functional.one_hot(targets, len(classes))
        loss = (
            0.25 * functional.cross_entropy(20 * (cosines - margins), targets)
            + 0.5 * _ranking_loss(1 - (vectors[FIRST] * vectors[SECOND]).sum(dim=1), 3)
            + _ranking_loss(_place_distances(places, shares), 10)
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        yield loss.item()
