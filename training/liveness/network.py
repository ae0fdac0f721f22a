"""A small convolutional network from a field of motion to a head's turn, and how it is trained."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from rollmark.models.liveness.flow import CELLS, CHANNELS
from training.liveness.pairs import KINDS

HEAD = KINDS.index("head")
BATCH = 256
_TURN_UNIT_DEG = 10
# The channels that change sign in a mirror: motion across, three times, and slanting texture.
_MIRRORED = torch.tensor([-1.0, 1, -1, 1, -1, 1, 1, 1, 1, -1]).view(1, CHANNELS, 1, 1)


class Network(nn.Module):
    """(pairs, CHANNELS, CELLS, CELLS) to the logits of the three kinds, then yaw and pitch."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _layer(CHANNELS, 32, 1), _layer(32, 48, 2), _layer(48, 48, 1), _layer(48, 64, 2),
            nn.Flatten(), nn.Dropout(0.15), nn.Linear(64 * 5 * 5, 64), nn.ReLU(), nn.Linear(64, 5),
        )  # fmt: skip
        self.to(memory_format=torch.channels_last)

    def forward(self, fields: Tensor) -> Tensor:
        return self.layers(fields)


class Reader(nn.Module):
    """What is shipped: one field to the log odds of a head and of a cut, yaw and pitch.

    It averages the field and its mirror image, so left and right are treated exactly alike.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, field: Tensor) -> Tensor:
        plain, mirrored = self.network(torch.cat([field, field.flip(3) * _MIRRORED]))
        head, sheet, cut, yaw, pitch = (plain + mirrored * torch.tensor([1, 1, 1, -1, 1])) / 2
        solid = head - torch.stack([sheet, cut]).logsumexp(0)
        broken = cut - torch.stack([head, sheet]).logsumexp(0)
        return torch.stack([solid, broken, _TURN_UNIT_DEG * yaw, _TURN_UNIT_DEG * pitch])

    def export(self, path: Path) -> None:
        example = (torch.zeros(1, CHANNELS, CELLS, CELLS),)
        names = {"input_names": ["field"], "output_names": ["reading"]}
        torch.onnx.export(self.eval(), example, path, dynamo=False, **names)


def train(fields: Tensor, kinds: Tensor, turns_deg: Tensor, epochs: int) -> Network:
    torch.manual_seed(0)
    network, steps = Network(), epochs * (len(fields) // BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.08)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
    for epoch in range(1, epochs + 1):
        for batch in torch.randperm(len(fields)).split(BATCH)[: steps // epochs]:
            field, kind, turn = fields[batch].float(), kinds[batch], turns_deg[batch]
            half = BATCH // 2
            field[:half], turn[:half, 0] = field[:half].flip(3) * _MIRRORED, -turn[:half, 0]
            with torch.autocast("cpu", torch.bfloat16):
                answer = network(field.contiguous(memory_format=torch.channels_last)).float()
            known, turn = (kind == HEAD) & turn[:, 0].isfinite(), turn.nan_to_num()
            error = (_TURN_UNIT_DEG * answer[:, 3:] - turn).norm(dim=1) / (4 + turn.norm(dim=1))
            loss = functional.cross_entropy(answer[:, :3], kind) + 2 * error[known].mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        print(f"Epoch {epoch} of {epochs}: the last batch's loss is {loss.item():.2f}.")
    return network.eval()


def _layer(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
