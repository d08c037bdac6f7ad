"""The named public data sets: their layouts, splits, authors and terms."""

import csv
import math
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from zoo.config import TrainingData
from zoo.data.field import CONDITIONS, FieldSample
from zoo.data.samples import Sample, Split
from zoo.errors import DataError

ROOT_VARIABLE = "CRACKZOO_DATA"
_UNLABELLED = (
    "20160307_164143_641_1",
    "20160307_164143_641_1081",
    "20160307_164143_641_361",
    "20160307_164143_641_721",
)  # in CRACK500
FIELD = "field"
FIELD_SETS = ("deepcrack", "crack500", "shadow-crack", "cracksc")  # those with cracks
FIELD_PHOTOS = 30  # at most, from each set
SPLIT_LISTS = Path(__file__).parent / "splits"


@dataclass(frozen=True)
class NamedSet:
    """A public set in its publisher's layout, in a folder called `name` under the data root.

    `label` maps a photo's path to its label's; it is None for a set without cracks. `note` is shown beside
    every score on the set.
    """

    name: str
    title: str
    authors: str
    source: str
    terms: str
    label: Callable[[Path], Path] | None
    note: str = ""
    tasks: tuple[str, ...] = ("segmentation",)

    @property
    def has_masks(self) -> bool:
        """Whether a segmenter can be scored on it. Frames with boxes only teach what is not a crack."""
        return "segmentation" in self.tasks

    def suiting(self, task: str) -> Self:
        """Itself, if a model for the task can be trained or scored on it."""
        if task not in self.tasks:
            labels = {"segmentation": "masks", "detection": "boxes", "classification": "classes"}[self.tasks[0]]
            others = ", ".join(name for name, named in NAMED_SETS.items() if task in named.tasks)
            raise DataError(f"{self.name} is labelled with {labels}, which do not suit {task}. Choose from {others}.")
        return self

    @property
    def credits(self) -> list[TrainingData]:
        """What a model that trains on it records."""
        return [TrainingData(self.name, self.authors, self.source, self.terms)]

    def _listed(self, folder: Path, split: Split) -> list[Path]:
        with (SPLIT_LISTS / f"{self.name}.csv").open(encoding="utf-8") as rows:
            return [folder / row["image"] for row in csv.DictReader(rows) if split in (row["split"], "all")]

    def samples(self, split: Split, root: str | os.PathLike[str] | None = None) -> list[Sample]:
        """The rows of a split. `root` defaults to the environment's `CRACKZOO_DATA`."""
        remedy = f"Get {self.title} from {self.source}"
        if not (root := root or os.environ.get(ROOT_VARIABLE)):
            raise DataError(
                f"No data root to look for {self.name} in. {remedy}, put it in a folder ROOT/{self.name}, "
                f"and pass --data-root ROOT or set {ROOT_VARIABLE}."
            )
        folder = Path(root).expanduser() / self.name
        photos = self._listed(folder, split) if folder.is_dir() else []
        samples = [Sample(photo, self.label(photo) if self.label else None) for photo in photos]
        if not samples:
            raise DataError(
                f"{self.name} was not found in {folder}. {remedy} and put it there, "
                f"or name another root with --data-root or {ROOT_VARIABLE}."
            )
        if missing := [path for s in samples for path in (s.photo, s.label) if path and not path.is_file()]:
            raise DataError(
                f"{self.name} in {folder} lacks {len(missing)} of its files, such as {missing[0]}. "
                f"{remedy} and keep its layout."
            )
        return samples


class _Crack500(NamedSet):
    """Its three folders are the authors' split. Public copies lack four test masks, so those photos never count."""

    def _listed(self, folder: Path, split: Split) -> list[Path]:
        parts = ("train", "val", "test") if split == "all" else (split,)
        return [
            photo
            for part in parts
            for photo in sorted(folder.glob(f"{part}crop/[!.]*.jpg"))
            if photo.stem not in _UNLABELLED or part != "test"
        ]


class _ClassFolders(NamedSet):
    """It has no split of its own, and is read as a user's folders are."""

    def _listed(self, folder: Path, split: Split) -> list[Path]:
        return sorted(folder.glob("*/[!.]*.jpg"))


class _StandIn(NamedSet):
    """Four public sets, each with its own split, in place of one that was never published."""

    parts: tuple[str, ...] = ("deepcrack", "shadow-crack", "cracksc", "noncrack")

    @property
    def credits(self) -> list[TrainingData]:
        return [credit for part in self.parts for credit in NAMED_SETS[part].credits]

    def samples(self, split: Split, root: str | os.PathLike[str] | None = None) -> list[Sample]:
        return [sample for part in self.parts for sample in NAMED_SETS[part].samples(split, root)]


class _Field(_StandIn):
    """Validation rows under each condition. Test rows and CFD stay out, so it may be used to choose recipes."""

    parts = (*FIELD_SETS, "noncrack")

    def samples(self, split: Split, root: str | os.PathLike[str] | None = None) -> list[Sample]:
        if split != "val":
            raise DataError(f"{self.name} has only validation rows, to score a model on. Pass --split val.")
        rows = {part: NAMED_SETS[part].samples(split, root) for part in self.parts}
        return [
            FieldSample(sample.photo, sample.label, part, condition)
            for part, own in rows.items()
            for sample in own[:: math.ceil(len(own) / FIELD_PHOTOS)]
            for condition in CONDITIONS
        ]


def _beside(photo: Path) -> Path:
    return photo.with_suffix(".png")


def _deepcrack_label(photo: Path) -> Path:
    return photo.parents[1] / photo.parent.name.replace("_img", "_lab") / f"{photo.stem}.png"


def _cfd_label(photo: Path) -> Path:
    return photo.parents[1] / "groundTruth" / f"{photo.stem}.mat"


def _cracksc_label(photo: Path) -> Path:
    return photo.parents[1] / "label" / f"{photo.stem}.png"


def _rdd2022_label(photo: Path) -> Path:
    return photo.parents[1] / "annotations" / "xmls" / f"{photo.stem}.xml"


NAMED_SETS = {
    named.name: named
    for named in (
        NamedSet(
            name="deepcrack",
            title="DeepCrack",
            authors="Liu et al. 2019",
            source="https://github.com/yhlleo/DeepCrack",
            terms="non-commercial",
            label=_deepcrack_label,
        ),
        _Crack500(
            name="crack500",
            title="CRACK500",
            authors="Yang et al. 2019",
            source="https://github.com/fyangneil/pavement-crack-detection",
            terms="none stated",
            label=_beside,
            note="Four of the authors' 1,124 test photos are left out, as public copies lack their masks.",
        ),
        NamedSet(
            name="cfd",
            title="CFD",
            authors="Shi et al. 2016",
            source="https://github.com/cuilimeng/CrackForest-dataset",
            terms="non-commercial",
            label=_cfd_label,
            note="The label of photo 042 does not match it. It is kept, as the papers keep it.",
        ),
        NamedSet(
            name="shadow-crack",
            title="Shadow-Crack",
            authors="Fan et al.",
            source="https://github.com/fanlili666/shadow-crack-dataset",
            terms="none stated",
            label=_beside,
        ),
        NamedSet(
            name="cracksc",
            title="CrackSC",
            authors="Guo et al.",
            source="https://github.com/jonguo111/Transformer-Crack",
            terms="MIT",
            label=_cracksc_label,
        ),
        NamedSet(
            name="noncrack",
            title="Crack-free walls",
            authors="khanhha's merged set",
            source="https://github.com/khanhha/crack_segmentation",
            terms="none stated",
            label=None,
        ),
        _StandIn(
            name="deepcrack-aug",
            title="DeepCrack-AUG stand-in",
            authors="see its parts",
            source="see its parts",
            terms="non-commercial",
            label=None,
            note="A stand-in for the unpublished set: DeepCrack, Shadow-Crack, CrackSC and the crack-free walls.",
        ),
        _Field(
            name=FIELD,
            title="Field benchmark",
            authors="see its parts",
            source="see its parts",
            terms="non-commercial",
            label=None,
            note="Validation photos of five sets under ten generated conditions. Models picked their thresholds on the "
            "unchanged photos, and may have trained under the same kinds of conditions. A set's column is its mean "
            "over them.",
        ),
        NamedSet(
            name="rdd2022",
            title="RDD2022",
            authors="Arya et al. 2022",
            source="https://github.com/sekilab/RoadDamageDetector",
            terms="CC BY-SA 4.0",
            label=_rdd2022_label,
            note="Four of its seven subsets, in a split that keeps each place whole. Random splits score higher.",
            tasks=("detection", "classification"),
        ),
        _ClassFolders(
            name="thermal-ufersa",
            title="UFERSA's thermal set",
            authors="CILab, UFERSA",
            source="https://github.com/cilab-ufersa/thermal_crack_detection",
            terms="MIT",
            label=None,
            note="Its uncracked frames are one run of shots, so its classes differ by scene, and scores flatter.",
            tasks=("classification",),
        ),
    )
}


def was_trained_on(name: str, trained_on: Collection[str]) -> bool:
    """Whether a model that records the sets `trained_on` has seen the set `name`, or one of its parts."""
    parts = [credit.name for credit in NAMED_SETS[name].credits] if name in NAMED_SETS else []
    return any(part in trained_on for part in (name, *parts))


def named_set(name: str) -> NamedSet:
    """Look a set up by name."""
    if name not in NAMED_SETS:
        raise DataError(f"There is no data set named {name!r}. Choose from {', '.join(NAMED_SETS)}.")
    return NAMED_SETS[name]
