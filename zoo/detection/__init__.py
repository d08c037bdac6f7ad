"""Detection of road damage on Lightning."""

from zoo.detection.candidates import Candidates, by_cell, cells_of
from zoo.detection.datamodule import RddDataModule
from zoo.detection.metrics import BoxScores
from zoo.detection.module import DetectionModule
from zoo.detection.mosaic import BoxAugmentation

__all__ = [
    "BoxAugmentation",
    "BoxScores",
    "Candidates",
    "DetectionModule",
    "RddDataModule",
    "by_cell",
    "cells_of",
]
