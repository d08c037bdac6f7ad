"""Layers that the tasks' networks share."""

from collections.abc import Sequence

import timm
import torch
from torch import Tensor, nn

MOBILE_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"


class Normalise(nn.Module):
    """Standardises N×3×H×W RGB in 0..1. The defaults are ImageNet's statistics."""

    mean: Tensor
    std: Tensor

    def __init__(self, mean: Sequence[float] = (0.485, 0.456, 0.406), std: Sequence[float] = (0.229, 0.224, 0.225)):
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(1, -1, 1, 1))
        self.register_buffer("std", torch.tensor(std).view(1, -1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.std


class Decoded(nn.Module):
    """A network whose output a subclass's `forward` turns into what predictors and exports call `output_name`."""

    output_name = "probabilities"

    def __init__(self, network: nn.Module):
        super().__init__()
        self.network = network


class Depthwise(nn.Conv2d):
    """Stays in float32 under CPU autocast: oneDNN's bfloat16 gradients for it are up to 100 times slower."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


def keep_depthwise_in_float32(network: nn.Module) -> None:
    """Make a network's plain grouped convolutions `Depthwise`."""
    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.groups > 1:
            layer.__class__ = Depthwise


def unit(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    """A convolution, batch norm and ReLU, which runtimes fuse into one step."""
    return nn.Sequential(*projection(inputs, outputs, kernel), nn.ReLU(inplace=True))


def projection(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    """A convolution and batch norm, with no activation."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


def mobile_stages(backbone: str, depths: Sequence[int], pretrained: bool) -> tuple[nn.ModuleList, list[int]]:
    """A MobileNetV4's stages at strides 2 to 32, the last two cut to `depths` blocks, and their channels.

    They take RGB in 0..1, which the stem's batch norm standardises. Doing that first, at full size, would be slower.
    """
    if not (backbone.startswith("mobilenetv4_conv") and timm.is_model(backbone)):  # timm also takes URLs
        raise ValueError(f"the backbone must be one of timm's mobilenetv4_conv networks, not {backbone!r}")
    body = timm.create_model(backbone, pretrained=pretrained)
    assert isinstance(body, timm.models.MobileNetV3)
    deep = [
        nn.Sequential(*list(stage.children())[: max(depth, 1)])
        for stage, depth in zip(body.blocks[2:4], depths, strict=True)
    ]
    stages = nn.ModuleList([nn.Sequential(body.conv_stem, body.bn1), *body.blocks[:2], *deep])
    keep_depthwise_in_float32(stages)
    return stages, [[m for m in stage.modules() if isinstance(m, nn.Conv2d)][-1].out_channels for stage in stages]
