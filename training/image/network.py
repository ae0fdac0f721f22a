"""Most of ResNet-18's first three stages, with one head for the whole and one for places."""

import keras
from huggingface_hub import hf_hub_download
from keras import KerasTensor, layers
from safetensors.numpy import load_file

from rollmark.models.signature.image.ink import CANVAS

BACKBONE = "timm/resnet18.a1_in1k"
VECTOR_SIZE = 192
PLACE_SIZE = 48


def _convolved(maps: KerasTensor, filters: int, size: int, stride: int, name: str) -> KerasTensor:
    if stride == 1:
        return layers.Conv2D(filters, size, padding="same", use_bias=False, name=name)(maps)
    # The backbone was trained with even padding, which "same" does not give at a stride of two.
    padded = layers.ZeroPadding2D(size // 2)(maps) if size > 1 else maps
    return layers.Conv2D(filters, size, stride, use_bias=False, name=name)(padded)


def _normalised(maps: KerasTensor, name: str) -> KerasTensor:
    return layers.BatchNormalization(momentum=0.95, epsilon=1e-5, name=name)(maps)


def _block(maps: KerasTensor, filters: int, name: str) -> KerasTensor:
    stride = filters // maps.shape[-1]
    inner = _normalised(_convolved(maps, filters, 3, stride, f"{name}.conv1"), f"{name}.bn1")
    change = _convolved(layers.ReLU()(inner), filters, 3, 1, f"{name}.conv2")
    if stride > 1:
        shortcut = _convolved(maps, filters, 1, stride, f"{name}.downsample.0")
        maps = _normalised(shortcut, f"{name}.downsample.1")
    return layers.ReLU()(_normalised(change, f"{name}.bn2") + maps)


def _unit(features: KerasTensor, name: str) -> KerasTensor:
    centred = layers.BatchNormalization(momentum=0.95, center=False, scale=False, dtype="float32")
    return layers.UnitNormalization(dtype="float32", name=name)(centred(features))


def build(precision: str = "float32") -> keras.Model:
    """Canvases (n, 80, 240, 1) to unit vectors (n, 192) and unit place descriptors (n, 300, 48)."""
    keras.config.set_dtype_policy(precision)
    canvases = keras.Input((*CANVAS, 1), name="canvases")
    # Pooling before the normalisation does a quarter of the work on the largest maps.
    stem = layers.MaxPool2D(2)(_convolved(canvases, 64, 7, 2, "conv1"))
    first = _block(layers.ReLU()(_normalised(stem, "bn1")), 64, "layer1.0")
    fine = _block(_block(first, 128, "layer2.0"), 128, "layer2.1")
    coarse = _block(_block(fine, 256, "layer3.0"), 256, "layer3.1")

    context = layers.Conv2D(PLACE_SIZE, 1, use_bias=False)(coarse)
    places = layers.Conv2D(PLACE_SIZE, 1, use_bias=False)(fine)
    places += layers.UpSampling2D(interpolation="bilinear")(context)
    regions = layers.Flatten()(layers.AveragePooling2D((3, 7), (2, 4), dtype="float32")(coarse))
    whole = layers.Dense(VECTOR_SIZE, use_bias=False)(
        layers.Dropout(0.2)(_normalised(regions, "regions"))
    )
    outputs = _unit(whole, "vectors"), _unit(layers.Reshape((-1, PLACE_SIZE))(places), "places")
    return keras.Model(canvases, outputs)


def pretrained(precision: str) -> keras.Model:
    """A network that starts from ImageNet's filters, with the three colours summed into one."""
    weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
    weights["conv1.weight"] = weights["conv1.weight"].sum(axis=1, keepdims=True)
    network = build(precision)
    for layer in network.layers:
        if f"{layer.name}.running_mean" in weights:
            parts = ("weight", "bias", "running_mean", "running_var")
            layer.set_weights([weights[f"{layer.name}.{part}"] for part in parts])
        elif f"{layer.name}.weight" in weights:
            layer.set_weights([weights[f"{layer.name}.weight"].transpose(2, 3, 1, 0)])
    return network
