"""Crack segmentation on Lightning."""

from zoo.segmentation.augmentation import Augmentation
from zoo.segmentation.datamodule import CrackDataModule
from zoo.segmentation.datasets import Source
from zoo.segmentation.losses import CrackLoss
from zoo.segmentation.metrics import CrackScores
from zoo.segmentation.module import SegmentationModule

__all__ = ["Augmentation", "CrackDataModule", "CrackLoss", "CrackScores", "SegmentationModule", "Source"]
