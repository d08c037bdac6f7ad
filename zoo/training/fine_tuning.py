"""The recipe for a model and a data set, with a schedule scaled to the data. It needs no torch."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from zoo.config import NEW_HEAD_SHARE
from zoo.data.catalog import NamedSet
from zoo.data.labelled import LabelledData
from zoo.data.labels.options import LabelOptions
from zoo.pretrained import HUB_PREFIX, StoredModel

VALIDATIONS = 5
SMALL_PHOTO = 250_000  # px
AUGMENTATION = {"fade": 0.1, "shadows": 0.1, "colour": 0.6, "degrade": 0.15}


def default_steps(photos: int, mean_pixels: float, trained: bool) -> int:
    """About 900 steps for 70 small photos, and ten times that for a hundred times as many. Size counts for less."""
    steps = 110 * math.sqrt(photos) * max(mean_pixels / SMALL_PHOTO, 1) ** 0.25 * (1 if trained else 3)
    return int(round(min(max(steps, 400), 30_000), -2))


def fine_tuning(
    start: StoredModel | str,
    data: LabelledData | NamedSet,
    labels: LabelOptions,
    split_file: Path | None,
    root: Path | None,
    steps: int | None,
) -> list[str]:
    """Overrides for the base recipe. `start` is a trained model, or the name of an architecture."""
    values: dict[str, Any] = {"model.architecture": start, "model.learning_rate": 3e-3, "model.backbone_share": 1.0}
    if isinstance(start, StoredModel):
        local = start.name if start.is_released else str(start.folder.path.absolute())
        values = {
            "start_from": HUB_PREFIX + start.name if "/" in start.name else local,
            "model.architecture": start.config.architecture,
            "model.options": start.config.options,
        }
    source: dict[str, Any]
    if isinstance(data, LabelledData):
        photos, pixels = len(data.samples("train")), data.mean_pixels
        source = {"path": str(data.path), "labels": asdict(labels), "split_file": split_file and str(split_file)}
        kind, classes = "LabelledDataModule", data.classes
    else:
        photos, pixels = len(data.samples("train", root)), SMALL_PHOTO
        classes = ("crack",)
        kind, source = "CrackDataModule", {"sources": [{"name": data.name, "scale": [0.7, 1.4]}]}
    values["model.classes"] = classes
    if isinstance(start, StoredModel) and classes != start.config.classes:
        values["model.head_share"] = NEW_HEAD_SHARE
    steps = steps or default_steps(photos, pixels, isinstance(start, StoredModel))
    epoch = max(math.ceil(steps / VALIDATIONS), 50)
    loading = {"batch_size": 6, "crop_size": 224, "steps_per_epoch": epoch, "augmentation": AUGMENTATION}
    values |= {"data": {"class_path": f"zoo.segmentation.{kind}", "init_args": source | loading}}
    values |= {"trainer.max_steps": steps}
    return [
        f"--{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in values.items()
    ]
