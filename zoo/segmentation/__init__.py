"""Crack segmentation on Lightning."""

from zoo.data.labels.options import LabelOptions
from zoo.segmentation.augmentation import Augmentation
from zoo.segmentation.datamodule import CrackDataModule
from zoo.segmentation.datasets import Source
from zoo.segmentation.deepcrack_aug import DeepCrackAugDataModule
from zoo.segmentation.labelled import LabelledDataModule
from zoo.segmentation.losses import CrackLoss, FocalLoss
from zoo.segmentation.metrics import CrackScores
from zoo.segmentation.module import SegmentationModule

__all__ = [
    "Augmentation",
    "CrackDataModule",
    "CrackLoss",
    "CrackScores",
    "DeepCrackAugDataModule",
    "FocalLoss",
    "LabelOptions",
    "LabelledDataModule",
    "SegmentationModule",
    "Source",
]
