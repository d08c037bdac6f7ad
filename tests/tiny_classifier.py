"""A user's own classifier, small enough to train in seconds."""

from torch import nn

import zoo
from zoo.layers import unit


@zoo.register_model("tiny-classifier", task="classification")
def tiny_classifier(num_classes, in_channels=3):
    return nn.Sequential(
        nn.AvgPool2d(4), unit(in_channels, 8), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, num_classes)
    )
