"""YOLOv5s, and BT-YOLO's four changes to it as switches."""

from typing import get_args

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn
from torch.nn import functional

from zoo.detection.candidates import Candidates, by_cell, cells_of
from zoo.detection.losses import anchor_loss
from zoo.detection.overlap import Overlap
from zoo.layers import Depthwise

STRIDES, ANCHORS = (8, 16, 32), 3
HEADS = 4


def _conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, depthwise: bool = False) -> nn.Sequential:
    kind, groups = (Depthwise, inputs) if depthwise else (nn.Conv2d, 1)
    convolution = kind(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.SiLU(inplace=True))


class _Bottleneck(nn.Module):
    """A 1×1 convolution, then a 3×3 one or, in a BoT block, self-attention over the whole picture."""

    def __init__(self, width: int, residual: bool, attention: bool):
        super().__init__()
        self.residual = residual
        self.layers = nn.Sequential(_conv(width, width), _Attention(width) if attention else _conv(width, width, 3))

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.layers(x)
        return x + result if self.residual else result


class _Attention(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.project, self.combine = nn.Conv2d(width, 3 * width, 1), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            self.project(x).flatten(2).unflatten(1, (3, HEADS, -1)).transpose(3, 4).contiguous().unbind(1)
        )
        attended = torch.cat(functional.scaled_dot_product_attention(query, key, value).unbind(1), dim=2)
        combined: Tensor = self.combine(attended)
        return combined.transpose(1, 2).reshape(x.shape)


class _C3(nn.Module):
    def __init__(self, inputs: int, outputs: int, repeats: int = 1, residual: bool = False, attention: bool = False):
        super().__init__()
        half = outputs // 2
        self.deep = nn.Sequential(
            _conv(inputs, half), *(_Bottleneck(half, residual, attention) for _ in range(repeats))
        )
        self.shallow, self.join = _conv(inputs, half), _conv(outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        joined: Tensor = self.join(torch.cat([self.deep(x), self.shallow(x)], dim=1))
        return joined


class _Sppf(nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.narrow, self.join = _conv(width, width // 2), _conv(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        pooled = [self.narrow(x)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        joined: Tensor = self.join(torch.cat(pooled, dim=1))
        return joined


class SimAm(nn.Module):
    """Weights each value by how far it stands out from its channel. It has no parameters."""

    def forward(self, x: Tensor) -> Tensor:
        deviation = (x - x.mean(dim=(2, 3), keepdim=True)).square()
        return x * torch.sigmoid(deviation / (4 * (deviation.mean(dim=(2, 3), keepdim=True) + 1e-4)) + 0.5)


class Yolo(nn.Module):
    """Maps N×3×H×W RGB in 0..1, with sides that divide by 32, to three boxes a cell at strides 8, 16 and 32.

    Args:
        num_classes: Kinds of damage.
        depthwise: The backbone halves its features with a depthwise and a pointwise convolution.
        bot: The backbone's last bottleneck has self-attention in place of its 3×3 convolution.
        simam: SimAM weights the neck's three outputs.
        iou: The box loss: "ciou", "diou" or "siou".
    """

    anchors: Tensor

    def __init__(self, num_classes: int, depthwise: bool, bot: bool, simam: bool, iou: Overlap):
        super().__init__()
        if iou not in get_args(Overlap):
            raise ValueError(f"iou must be one of {', '.join(get_args(Overlap))}")
        self.iou = iou

        def stage(inputs: int, repeats: int, attention: bool = False) -> nn.Sequential:
            width = 2 * inputs
            halve = (
                [_conv(inputs, inputs, 3, 2, True), _conv(inputs, width)] if depthwise else [_conv(inputs, width, 3, 2)]
            )
            return nn.Sequential(*halve, _C3(width, width, repeats, True, attention))

        self.stages = nn.ModuleList(
            [
                nn.Sequential(_conv(3, 32, 6, 2), stage(32, 1), stage(64, 2)),
                stage(128, 3),
                nn.Sequential(stage(256, 1, bot), _Sppf(512)),
            ]
        )
        self.narrow = nn.ModuleList([_conv(512, 256), _conv(256, 128)])
        self.up = nn.ModuleList([_C3(512, 256), _C3(256, 128)])
        self.halve = nn.ModuleList([_conv(128, 128, 3, 2), _conv(256, 256, 3, 2)])
        self.down = nn.ModuleList([_C3(256, 256), _C3(512, 512)])
        self.attend = SimAm() if simam else nn.Identity()
        # One head in two parts, so that new classes leave the boxes and the objectness as they are.
        self.box_heads = nn.ModuleList(nn.Conv2d(16 * stride, 5 * ANCHORS, 1) for stride in STRIDES)
        self.class_heads = nn.ModuleList(nn.Conv2d(16 * stride, num_classes * ANCHORS, 1) for stride in STRIDES)
        for head in self.box_heads:
            nn.init.constant_(head.get_parameter("bias")[4 * ANCHORS :], -5.0)  # few cells hold damage
        shapes = torch.tensor([[2.0, 6.0], [4.0, 4.0], [6.0, 2.0]])
        self.register_buffer("anchors", torch.stack([shapes * stride for stride in STRIDES]))

    def fit_anchors(self, sizes: NDArray[np.floating]) -> None:
        """Cluster K×2 widths and heights into the anchors, in logarithms, since boxes match them by ratio."""
        count = len(STRIDES) * ANCHORS
        if len(np.unique(sizes, axis=0)) < 5 * count:
            return  # so few would cover less than the defaults do
        centres = np.exp(kmeans2(np.log(np.maximum(sizes, 2)), count, 50, minit="++", rng=0)[0])
        self.anchors.copy_(torch.from_numpy(centres[np.argsort(centres.prod(axis=1))]).view_as(self.anchors))

    def loss(self, output: Candidates, images: Tensor, boxes: Tensor, labels: Tensor) -> Tensor:
        """Takes the place of the anchor-free loss."""
        return anchor_loss(output, boxes, labels, self.anchors, (images.shape[3], images.shape[2]), self.iou)

    def _levels(self, x: Tensor) -> list[Tensor]:
        skips, narrowed = [], []
        for stage in self.stages:
            skips.append(x := stage(x))
        for narrow, merge, skip in zip(self.narrow, self.up, skips[1::-1], strict=True):
            narrowed.append(x := narrow(x))
            x = merge(torch.cat([functional.interpolate(x, scale_factor=2.0), skip], dim=1))
        levels = [x]
        for halve, merge in zip(self.halve, self.down, strict=True):
            levels.append(x := merge(torch.cat([halve(x), narrowed.pop()], dim=1)))
        return [self.attend(level) for level in levels]

    def forward(self, images: Tensor) -> Candidates:
        def by_anchor(features: Tensor) -> Tensor:
            return torch.unflatten(by_cell(features), 2, (-1, ANCHORS)).transpose(2, 3)

        parts = []
        for level, features in enumerate(self._levels(images)):
            raw, logits = by_anchor(self.box_heads[level](features)), by_anchor(self.class_heads[level](features))
            cells, gates = cells_of(features, STRIDES[level])[:, None], 2 * raw[..., :4].sigmoid()
            centres = cells[..., :2] + (gates[..., :2] - 1) * STRIDES[level]
            halves = gates[..., 2:].square() * self.anchors[level] / 2
            boxes = torch.cat([centres - halves, centres + halves], dim=3)
            parts.append(
                [part.flatten(1, 2) for part in (boxes, logits, cells.expand(1, -1, ANCHORS, -1), raw[..., 4])]
            )
        boxes, logits, cells, objectness = (torch.cat(each, dim=1) for each in zip(*parts, strict=True))
        return Candidates(boxes, logits, cells[0], objectness)


def yolov5s(
    num_classes: int, depthwise: bool = False, bot: bool = False, simam: bool = False, iou: Overlap = "ciou"
) -> Yolo:
    """The paper's baseline."""
    return Yolo(num_classes, depthwise, bot, simam, iou)


def bt_yolo(
    num_classes: int, depthwise: bool = True, bot: bool = True, simam: bool = True, iou: Overlap = "siou"
) -> Yolo:
    """The paper's network."""
    return Yolo(num_classes, depthwise, bot, simam, iou)
