"""Detection of road damage on Lightning."""

from zoo.data.labels.options import LabelOptions
from zoo.detection.candidates import Candidates, by_cell, cells_of
from zoo.detection.datamodule import RddDataModule
from zoo.detection.labelled import BoxDataModule
from zoo.detection.metrics import BoxScores
from zoo.detection.module import DetectionModule
from zoo.detection.mosaic import BoxAugmentation

__all__ = [
    "BoxAugmentation",
    "BoxDataModule",
    "BoxScores",
    "Candidates",
    "DetectionModule",
    "LabelOptions",
    "RddDataModule",
    "by_cell",
    "cells_of",
]
