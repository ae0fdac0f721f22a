"""The first three stages of ResNet-18, with one head for the whole signature and one for places."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "timm/resnet18.a1_in1k"
VECTOR_SIZE = 192
PLACE_SIZE = 48


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu_()))
        return (change + self.downsample(maps)).relu_()


class Network(nn.Module):
    """Canvases (n, 1, 80, 240) to unit vectors (n, 192) and unit place descriptors (n, 300, 48)."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))
        self.whole = nn.Sequential(
            nn.AvgPool2d((3, 7), (2, 4)),
            nn.Flatten(),
            nn.BatchNorm1d(256 * 6),
            nn.Dropout(0.2),
            nn.Linear(256 * 6, VECTOR_SIZE, bias=False),
            nn.BatchNorm1d(VECTOR_SIZE, affine=False),
        )
        self.fine = nn.Conv2d(128, PLACE_SIZE, 1, bias=False)
        self.coarse = nn.Conv2d(256, PLACE_SIZE, 1, bias=False)
        self.centring = nn.BatchNorm2d(PLACE_SIZE, affine=False)

    def forward(self, canvases: Tensor) -> tuple[Tensor, Tensor]:
        # Pooling before the normalisation does a quarter of the work on the largest maps.
        stem = self.bn1(functional.max_pool2d(self.conv1(canvases), 3, 2, 1)).relu_()
        fine = self.layer2(self.layer1(stem))
        coarse = self.layer3(fine)
        context = functional.interpolate(
            self.coarse(coarse).float(), scale_factor=2, mode="bilinear"
        )
        places = self.centring(self.fine(fine) + context).flatten(2).transpose(1, 2)
        vectors = self.whole(coarse).float()
        return functional.normalize(vectors, dim=1), functional.normalize(places.float(), dim=2)


def pretrained() -> Network:
    """A network that starts from ImageNet's filters, with the three colours summed into one."""
    weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
    weights["conv1.weight"] = weights["conv1.weight"].sum(dim=1, keepdim=True)
    network = Network()
    network.load_state_dict(weights, strict=False)
    return network.to(memory_format=torch.channels_last)
