"""A user's own detector, small enough to train in seconds."""

import torch

import zoo
from zoo.detection import Candidates, by_cell, cells_of
from zoo.layers import unit


@zoo.register_model("tiny-detector", task="detection")
class TinyDetector(torch.nn.Module):
    def __init__(self, num_classes):
        super().__init__()
        pool = torch.nn.MaxPool2d(2)
        self.body = torch.nn.Sequential(
            torch.nn.AvgPool2d(4), unit(3, 8), pool, unit(8, 16), pool, unit(16, 32), unit(32, 32), unit(32, 32)
        )
        self.sides, self.logits = torch.nn.Conv2d(32, 4, 1), torch.nn.Conv2d(32, num_classes, 1)

    def forward(self, images):
        cells = cells_of(features := self.body(images), 16)
        reach = 16 * by_cell(self.sides(features)).exp()
        boxes = torch.cat([cells[:, :2] - reach[..., :2], cells[:, :2] + reach[..., 2:]], dim=2)
        return Candidates(boxes, by_cell(self.logits(features)) - 3, cells)
