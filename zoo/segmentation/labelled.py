"""The datamodule for a user's own labelled photos."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch.utils.data import Dataset

from zoo.data.labels.options import LabelOptions
from zoo.data.samples import Sample, Split
from zoo.datamodule import OwnLabels
from zoo.errors import DataError
from zoo.segmentation.augmentation import Augmentation
from zoo.segmentation.datamodule import SegmentationDataModule
from zoo.segmentation.datasets import Crops, Item, Source

PIXELS_PER_CROP = 400_000  # a photo is decoded once for as many crops as it has this many pixels
LONGEST_VISIT = 128


class LabelledDataModule(OwnLabels, SegmentationDataModule):
    """Masks, COCO, LabelMe, CVAT or YOLO labels, as they were exported. `classes` names the target's channels.

    Args:
        path: The export's folder, or its label file.
        labels: The choices that the export leaves open.
        split_file: A CSV with the columns `image` and `split`, as a run saves one. Without it the export's own
            split is used, or else a seeded one.
        scale: The range of enlargement of the crops.
    """

    def __init__(
        self,
        path: str | Path,
        labels: LabelOptions | None = None,
        split_file: str | Path | None = None,
        scale: tuple[float, float] = (0.7, 1.4),
        **loading: Any,
    ):
        super().__init__(**loading)
        self.path, self.labels, self.split_file, self.scale = path, labels, split_file, scale

    def setup(self, stage: str) -> None:
        config = getattr(self.trainer.lightning_module, "config", None) if self.trainer else None
        if config and config.classes != self.classes and len(config.classes) + len(self.classes) > 2:
            raise DataError(
                f"{self.path} has the classes {list(self.classes)}, but the model has {list(config.classes)}. "
                "Give it a new head with model.with_classes(datamodule.classes)."
            )

    def crops(self, lanes: int) -> Dataset[Item]:
        visit = min(max(round(self.labelled.mean_pixels / PIXELS_PER_CROP), 1), LONGEST_VISIT)
        rows = [row for row in self.labelled.rows if row.split == "train"]
        # Half the crops are from any photo. The rest are shared equally by the classes, however rare one is.
        showing = [[row.sample for row in rows if row.pixels[channel]] for channel in range(len(self.classes))]
        mixture = [(Source(name, 1, self.scale), own) for name, own in zip(self.classes, showing, strict=True) if own]
        mixture.append((Source("any", len(mixture), self.scale), [row.sample for row in rows]))
        return Crops(mixture, self.crop_size, self.augmentation or Augmentation(), self.seed, visit, lanes)

    def scored_rows(self, split: Split) -> dict[str, Sequence[Sample]]:
        return {self.labelled.name: self.having(split).samples(split)}
