"""Finding copies of a photo: the same file, or the same picture resized, recompressed, flipped or turned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from zoo.data.labels.memo import by_file
from zoo.imaging.photos import glance

SIDE = 24
ALIKE = 0.95  # the correlation of two thumbnails' detail
_BLOCK = 512  # photos compared with all the others at a time
_ROBOFLOW = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]{16,}")


@dataclass(frozen=True)
class Fingerprint:
    """`size` is the upright width and height, `orientation` is EXIF's, and `detail` is SIDE×SIDE of length 1 or 0."""

    sha256: str
    size: tuple[int, int]
    orientation: int
    detail: NDArray[np.float32]


@by_file
def fingerprint(photo: Path) -> Fingerprint:
    """Look at one photo. This also finds out whether it can be read."""
    size, orientation, grey = glance(photo, 8 * SIDE)
    small = cv2.resize(grey.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.5)  # lighting and vignetting are alike in a whole survey
    length = float(np.linalg.norm(detail))
    with photo.open("rb") as file:
        digest = file_digest(file, "sha256").hexdigest()
    return Fingerprint(digest, size, orientation, np.asarray(detail / length if length > 1 else 0 * detail, np.float32))


def group_copies(photos: Sequence[Path], prints: Sequence[Fingerprint]) -> list[int]:
    """For each photo, the index of the first one of its group. Roboflow's augmented copies are known by name."""
    groups, first = DisjointSet(range(len(photos))), dict[str, int]()
    for index, (photo, seen) in enumerate(zip(photos, prints, strict=True)):
        source = _ROBOFLOW.fullmatch(photo.stem)
        for name in (seen.sha256, *([f"roboflow {source[1]}"] if source else [])):
            groups.merge(index, first.setdefault(name, index))
    details = np.stack([seen.detail for seen in prints])
    flat = details.reshape(len(details), -1)
    for start in range(0, len(details), _BLOCK):
        block = details[start : start + _BLOCK]
        poses = np.stack([np.rot90(each, turns, (1, 2)) for each in (block, block[:, ::-1]) for turns in range(4)], 1)
        likeness = (poses.reshape(-1, SIDE**2) @ flat[start:].T).reshape(len(block), 8, -1).max(axis=1)
        for one, other in (np.argwhere(likeness > ALIKE) + start).tolist():
            groups.merge(one, other)
    leaders: dict[int, int] = {}
    return [leaders.setdefault(groups[index], index) for index in range(len(photos))]
