"""How well one box matches another: IoU, and its variants that still guide boxes that do not touch."""

import math
from typing import Literal

import torch
from torch import Tensor

Overlap = Literal["iou", "diou", "ciou", "siou"]

SHAPE_POWER = 4  # SIoU's θ
_TINY = 1e-7


def overlap(boxes: Tensor, truths: Tensor, kind: Overlap = "iou") -> Tensor:
    """IoU less the penalty of `kind`, for …×4 xyxy boxes that broadcast. The loss is 1 minus this."""
    (start, end), (true_start, true_end) = boxes.split(2, -1), truths.split(2, -1)
    size, true_size = end - start, true_end - true_start
    shared = _area((torch.minimum(end, true_end) - torch.maximum(start, true_start)).clamp(min=0))
    iou: Tensor = shared / (_area(size) + _area(true_size) - shared + _TINY)
    if kind == "iou":
        return iou
    hull = torch.maximum(end, true_end) - torch.minimum(start, true_start) + _TINY
    shift = (true_start + true_end - start - end) / 2
    if kind == "siou":
        # The angle cost, 1 - 2 sin²(a - π/4), is sin 2a, which needs no arcsine and has a gradient at every angle.
        angle = 2 * _area(shift.abs()) / (shift.square().sum(-1) + _TINY)
        distance = 1 - torch.exp((angle[..., None] - 2) * (shift / hull).square())
        shape = 1 - torch.exp(-(size - true_size).abs() / (torch.maximum(size, true_size) + _TINY))
        return iou - torch.sum(distance + shape**SHAPE_POWER, -1) / 2
    diou: Tensor = iou - shift.square().sum(-1) / hull.square().sum(-1)
    if kind == "diou":
        return diou
    own, true = (torch.atan(each[..., 0] / (each[..., 1] + _TINY)) for each in (size, true_size))
    aspect = (2 / math.pi * (own - true)).square()
    return diou - aspect * (aspect / (1 - iou + aspect + _TINY)).detach()


def _area(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1]
