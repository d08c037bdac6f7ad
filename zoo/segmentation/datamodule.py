"""What every segmentation datamodule shares, and the one for named sets and mixtures of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch.utils.data import Dataset

from zoo.config import ModelConfig, TrainingData
from zoo.data.catalog import named_set
from zoo.data.samples import Sample, Split
from zoo.datamodule import ZooDataModule
from zoo.errors import UsageError
from zoo.segmentation.augmentation import Augmentation
from zoo.segmentation.datasets import Crops, Item, Photos, Source


class SegmentationDataModule(ZooDataModule):
    """Crops of photos with masks.

    Args:
        augmentation: Defaults to the subclass's own.
        scales: Those that a model fitted on these crops predicts at, as in `ModelConfig`.
    """

    task = "segmentation"

    def __init__(self, augmentation: Augmentation | None = None, scales: Sequence[float] = (1.0,), **loading: Any):
        super().__init__(**loading)
        self.augmentation, self.scales = augmentation, tuple(scales)

    def settle(self, config: ModelConfig) -> ModelConfig:
        config = super().settle(config)
        try:
            return replace(config, scales=self.scales)
        except ValueError as error:
            raise UsageError(f"Cannot train: {error}.") from error

    def scored_rows(self, split: Split) -> dict[str, Sequence[Sample]]:
        """The rows of a split, by the name that their scores are logged under."""
        raise NotImplementedError

    def scored(self, split: Split) -> dict[str, Photos]:
        return {name: Photos(rows) for name, rows in self.scored_rows(split).items()}


class CrackDataModule(SegmentationDataModule):
    """Named sets and weighted mixtures of them.

    Args:
        sources: A set's name, or several as names or weighted `Source`s.
        root: The folder that holds the sets. Defaults to the environment's `CRACKZOO_DATA`.
        without: One of the sources to leave out, of validation too, to see how a recipe does on a set it never saw.
    """

    def __init__(
        self,
        sources: str | Sequence[Source | str],
        root: str | Path | None = None,
        without: str | None = None,
        **loading: Any,
    ):
        super().__init__(**loading)
        given = [Source(s) if isinstance(s, str) else s for s in ([sources] if isinstance(sources, str) else sources)]
        if without and without not in (names := [source.name for source in given]):
            raise UsageError(f"Cannot leave out {without}: the sources are {', '.join(names)}.")
        self.sources = [source for source in given if source.name != without]
        if not self.sources or any(min(s.weight, *s.scale) <= 0 or s.scale[0] > s.scale[1] for s in self.sources):
            raise UsageError("Give at least one source, each with positive values and a rising scale.")
        self.root, self._sets = root, [named_set(source.name) for source in self.sources]

    @property
    def training_data(self) -> list[TrainingData]:
        """Credit and terms, which a model records when it is fitted."""
        return [credit for named in self._sets for credit in named.credits]

    def setup(self, stage: str) -> None:
        for named in self._sets:  # a missing set is reported before any work is done
            for split in ("train", "val") if stage == "fit" else ():
                named.samples(split, self.root)

    def crops(self, lanes: int) -> Dataset[Item]:
        mixture = [(s, named_set(s.name).samples("train", self.root)) for s in self.sources]
        return Crops(mixture, self.crop_size, self.augmentation or Augmentation(), self.seed)

    def scored_rows(self, split: Split) -> dict[str, Sequence[Sample]]:
        return {named.name: named.samples(split, self.root) for named in self._sets if named.has_masks}
