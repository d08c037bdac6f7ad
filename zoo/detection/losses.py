"""The losses of detectors. Truths are N×M×4 xyxy `boxes` and N×M `labels`, padded with the label -1."""

import torch
from torch import Tensor
from torch.nn import functional

from zoo.detection.candidates import Candidates
from zoo.detection.overlap import Overlap, overlap

CHOSEN = 10  # cells for each true box
BOX_GAIN = 2.5
ANCHOR_RATIO = 4.0
BALANCE = (4.0, 1.0, 0.4)  # of objectness, from the finest level
GAINS = {"box": 0.05, "objectness": 1.0, "class": 0.5}


def _take(values: Tensor, index: Tensor) -> Tensor:
    """From N×A×K values, the N×I×K rows that an N×I index names."""
    return values.gather(1, index[..., None].expand(-1, -1, values.shape[2]))


@torch.no_grad()
def assign(output: Candidates, boxes: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Task-aligned assignment: each cell's true box, as an N×A index, and the N×A score that it should give it.

    A box takes the cells in it that already place and score it best. It counts as at least a cell wide, so that
    one which is thinner than the grid still has cells.
    """
    centres, halves = (
        (boxes[..., None, :2] + boxes[..., None, 2:]) / 2,
        (boxes[..., None, 2:] - boxes[..., None, :2]) / 2,
    )
    inside = (output.cells[:, :2] - centres).abs() <= torch.maximum(halves, output.cells[:, 2:] / 2)
    iou = overlap(output.boxes[:, None], boxes[:, :, None]) * (inside.all(dim=3) & (labels >= 0)[..., None])
    fitness = _take(output.logits.sigmoid().transpose(1, 2), labels.clamp(min=0)).sqrt() * iou**4
    best, cells = fitness.topk(min(CHOSEN, fitness.shape[2]), dim=2)
    iou *= torch.zeros_like(iou).scatter_(2, cells, (best > 0).float())
    nearest, owner = iou.max(dim=1, keepdim=True)  # a cell that two boxes want goes to the one that it overlaps most
    iou = torch.zeros_like(iou).scatter_(1, owner, nearest)
    fitness *= iou > 0
    target = fitness / fitness.amax(dim=2, keepdim=True).clamp(min=1e-30) * iou.amax(dim=2, keepdim=True)
    return owner[:, 0], target.amax(dim=1)


def aligned_loss(output: Candidates, boxes: Tensor, labels: Tensor) -> Tensor:
    """For anchor-free networks: cross-entropy toward each assigned cell's quality, and CIoU weighted by it."""
    owner, quality = assign(output, boxes, labels)
    target = torch.zeros_like(output.logits).scatter_(
        2, labels.clamp(min=0).gather(1, owner)[..., None], quality[..., None]
    )
    scoring = functional.binary_cross_entropy_with_logits(output.logits, target, reduction="sum")
    placing = ((1 - overlap(output.boxes, _take(boxes, owner), "ciou")) * quality).sum()
    return (scoring + BOX_GAIN * placing) / quality.sum().clamp(min=1)


def match_anchors(boxes: Tensor, anchors: Tensor, stride: int, grid: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """For one level of `grid` (columns, rows) with K×2 anchors: N×M×3×K indices of candidates, and which count.

    A box takes each anchor within `ANCHOR_RATIO` of its sides, in its centre's cell and the two nearest that.
    """
    ratio = (boxes[..., None, 2:] - boxes[..., None, :2]) / anchors
    fits = torch.maximum(ratio, 1 / ratio).amax(dim=3) < ANCHOR_RATIO
    centre = (boxes[..., :2] + boxes[..., 2:]) / (2 * stride)
    x, y = centre.long().unbind(2)
    across, down = torch.where(centre % 1 < 0.5, -1, 1).unbind(2)
    x, y = torch.stack([x, x + across, x], dim=2), torch.stack([y, y, y + down], dim=2)
    on_grid = (x >= 0) & (y >= 0) & (x < grid[0]) & (y < grid[1])
    index = ((y * grid[0] + x) * on_grid)[..., None] * len(anchors) + torch.arange(len(anchors), device=boxes.device)
    return index, on_grid[..., None] & fits[:, :, None]


def anchor_loss(
    output: Candidates, boxes: Tensor, labels: Tensor, anchors: Tensor, size: tuple[int, int], kind: Overlap
) -> Tensor:
    """YOLOv5's loss, for L×K×2 anchors at strides from 8 and pictures of `size` (width, height)."""
    assert output.objectness is not None
    classes, total, start = output.logits.shape[2], output.boxes.new_zeros(()), 0
    for level, (own, balance) in enumerate(zip(anchors, BALANCE, strict=True)):
        stride = 8 << level
        grid = (size[0] // stride, size[1] // stride)
        index, counts = match_anchors(boxes, own, stride, grid)
        index, weight = index.flatten(1), (counts & (labels >= 0)[..., None, None]).flatten(1).float()
        truths, names = (each.repeat_interleave(3 * len(own), dim=1) for each in (boxes, labels.clamp(min=0)))
        match = overlap(_take(output.boxes, start + index), truths, kind)
        wrong = functional.binary_cross_entropy_with_logits(
            _take(output.logits, start + index), functional.one_hot(names, classes).float(), reduction="none"
        )
        matched = GAINS["box"] * (1 - match) + GAINS["class"] * wrong.mean(dim=2) * classes / 80
        objectness = output.objectness[:, start : (start := start + grid[0] * grid[1] * len(own))]
        target = torch.zeros_like(objectness).scatter_reduce_(1, index, match.detach() * weight, "amax")
        present = functional.binary_cross_entropy_with_logits(objectness, target) * size[0] * size[1] / 640**2
        total = total + (matched * weight).sum() / weight.sum().clamp(min=1) + GAINS["objectness"] * balance * present
    return total * len(boxes)
