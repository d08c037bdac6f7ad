"""One export: written aside, checked against the original, and only then kept."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from crackzoo_hub import WEIGHTS
from zoo import __version__
from zoo.config import ModelConfig
from zoo.data.synthetic import cracked_concrete, warm_cracks
from zoo.deployment.agreement import LEAST, agreement
from zoo.errors import ModelError, UsageError
from zoo.evaluation.cards import licence
from zoo.imaging.fusion import Source, read_input
from zoo.inference.classifier import classifier_input
from zoo.inference.detector import detector_input
from zoo.inference.tiling import segmenter_input
from zoo.inspection.inputs import find_photos
from zoo.loading import restore_module
from zoo.pretrained import StoredModel

SUFFIXES = {"onnx": ".onnx", "openvino": ".xml", "torch": ".pt2"}
MOST_PHOTOS = 128  # more would add time, and no accuracy
CHECKED = 4  # one photo in this many is kept back from calibration, for the check
DESCRIBED = ("task", "input", "classes", "threshold", "tile", "stride", "scales", "overview")  # of the config


@dataclass(frozen=True)
class Export:
    """What was written. `path` is the file that a runtime opens."""

    path: Path
    agreement: float
    photos: int


def _batches(photos: Sequence[Source], config: ModelConfig) -> Iterator[NDArray[np.float32]]:
    """What the network sees of each photo or, for a segmenter, of the tile at its centre."""
    for photo in (read_input(each, config.input) for each in photos):
        if config.task == "segmentation":
            top, left = (max(side - config.tile, 0) // 2 for side in photo.shape[:2])
            yield segmenter_input(photo[top : top + config.tile, left : left + config.tile], config.stride)
        else:
            yield (detector_input if config.task == "detection" else classifier_input)(photo, config)


def _destination(out: Path, kind: str | None, force: bool) -> tuple[Path, str]:
    named = next((name for name, suffix in SUFFIXES.items() if out.suffix.lower() == suffix), None)
    if named and kind not in (None, named):
        raise UsageError(f"{out} is not a name for {kind}. End it with {SUFFIXES[kind]}, or name a folder.")
    kind = named or kind or "onnx"
    path = out if named else out / f"model{SUFFIXES[kind]}"
    if (path.parent / WEIGHTS).exists():
        raise UsageError(
            f"{path.parent} is a model folder, whose files an export could replace. Choose another with -o."
        )
    files = (path, _description(path), *[path.with_suffix(".bin")] * (kind == "openvino"))
    if not force and (held := [file for file in files if file.exists()]):
        raise UsageError(f"{held[0]} exists. Choose another name with -o, or pass --force.")
    return path, kind


def _description(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def export_model(
    stored: StoredModel,
    out: Path,
    kind: str | None = None,
    precision: str = "fp32",
    images: Sequence[Path] = (),
    force: bool = False,
) -> Export:
    """Write a model to the file or folder `out`, with a JSON description beside it.

    `images` are photos, or folders of them, to check it on and to calibrate int8 on. Without any it is checked on
    generated cracks.
    """
    path, kind = _destination(out.expanduser(), kind, force)
    if precision == "int8" and (kind == "torch" or not images):
        raise UsageError(
            "int8 is for onnx and openvino, and needs --images: photos like those that the model will see."
        )
    found = list(find_photos(images, stored.config.input).photos.values()) if images else []
    found = found[:: len(found) // (MOST_PHOTOS + 1) + 1]
    checked: Sequence[Source] = found[::CHECKED] or [
        warm_cracks(cracked_concrete(n, 224 + 96 * n, 448 - 96 * n)[0]) for n in range(3)
    ]
    calibration = [photo for index, photo in enumerate(found) if index % CHECKED] or found

    from zoo.deployment import formats  # only now, as it imports torch

    if kind == "openvino":
        formats.import_openvino()
    config, module = stored.config, restore_module(stored)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=path.parent) as aside:
        written = Path(aside, path.name)
        batches = _batches(calibration, config)
        run = formats.WRITERS[kind](module.inference_network(), config, precision, batches, written)
        score = agreement(((module.run(batch), run(batch)) for batch in _batches(checked, config)), config.task)
        if score < LEAST[precision]:
            remedy = (
                "Give more --images that show damage, or use fp16."
                if precision == "int8"
                else "Try another format or precision."
            )
            raise ModelError(
                f"The {precision} export of {stored.name} agrees with it to only {score:.3f}, under the "
                f"{LEAST[precision]} that is required, so it was not kept. {remedy}"
            )
        description = {
            "crackzoo": __version__,
            "model": stored.name,
            "weights_sha256": stored.weights_sha256,
            "licence": licence(config).name,
            "precision": precision,
            "agreement": round(score, 5),
            **{key: getattr(config, key) for key in DESCRIBED},
        }
        _description(written).write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")
        for file in Path(aside).iterdir():
            file.replace(path.with_name(file.name))
    return Export(path, score, len(checked))
