"""The datamodule for a user's own boxes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from zoo.data.labels.options import LabelOptions
from zoo.data.samples import BoxedPhoto, Split
from zoo.datamodule import OwnLabels
from zoo.detection.datamodule import DetectionDataModule


class BoxDataModule(OwnLabels, DetectionDataModule):
    """Pascal VOC, YOLO, COCO, CVAT or LabelMe labels, as they were exported. An outline stands for the box around it.

    Args:
        path: The export's folder, or its label file.
        labels: The choices that the export leaves open.
        split_file: A CSV with the columns `image` and `split`, as a run saves one. Without it the export's own
            split is used, or else a seeded one.
        looks_down: The camera looks straight down, so photos may also be turned and flipped upside down.
    """

    def __init__(
        self,
        path: str | Path,
        labels: LabelOptions | None = None,
        split_file: str | Path | None = None,
        looks_down: bool = False,
        **loading: Any,
    ):
        super().__init__(**loading)
        self.path, self.labels, self.split_file, self.looks_down = path, labels, split_file, looks_down

    def photos(self, split: Split) -> Sequence[BoxedPhoto]:
        return self.having(split).boxed(split, self.looks_down)
