"""Classification of photos and thermal images on Lightning."""

from zoo.classification.augmentation import ClassAugmentation
from zoo.classification.datamodule import RddCropsDataModule, ThermalDataModule
from zoo.classification.module import ClassificationModule
from zoo.data.labels.options import LabelOptions

__all__ = ["ClassAugmentation", "ClassificationModule", "LabelOptions", "RddCropsDataModule", "ThermalDataModule"]
