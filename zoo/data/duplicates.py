"""Finding copies of a photo: the same file, or the same picture resized, recompressed, flipped or turned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.data.labels.memo import by_file
from zoo.groups import Groups
from zoo.imaging.fusion import read_input
from zoo.imaging.photos import glance
from zoo.imaging.thermal import is_radiometric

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


def fingerprint(photo: Path, kind: str = "rgb") -> Fingerprint:
    """Look at one file, which also finds out whether it gives the input `kind`."""
    return _look_again(photo) if kind == "rgb" else _look(photo, kind)  # a pair can change while this file does not


def _look(photo: Path, kind: str = "rgb") -> Fingerprint:
    if kind == "rgb" and not is_radiometric(photo):
        size, orientation, grey = glance(photo, 8 * SIDE)
    else:  # as a viewer shows them, all of a thermal camera's pictures have the same logo and scale
        picture = read_input(photo, kind)
        size, orientation, grey = (picture.shape[1], picture.shape[0]), 1, np.asarray(picture)[..., 1]
    small = cv2.resize(grey.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1.5)  # lighting and vignetting are alike in a whole survey
    length = float(np.linalg.norm(detail))
    with photo.open("rb") as file:
        digest = file_digest(file, "sha256").hexdigest()
    return Fingerprint(digest, size, orientation, np.asarray(detail / length if length > 1 else 0 * detail, np.float32))


_look_again = by_file(_look)


def _by_name(names: Sequence[Sequence[str]]) -> Groups[int]:
    groups, first = Groups[int](), dict[str, int]()
    for index, own in enumerate(names):
        for name in own:
            groups.join(index, first.setdefault(name, index))
    return groups


def _leaders(groups: Groups[int], count: int) -> list[int]:
    leaders: dict[int, int] = {}
    return [leaders.setdefault(groups.leader(index), index) for index in range(count)]


def join_groups(names: Sequence[Sequence[str]]) -> list[int]:
    """For each item, the index of the first one that it is linked to by shared names."""
    return _leaders(_by_name(names), len(names))


def group_copies(photos: Sequence[Path], prints: Sequence[Fingerprint]) -> list[int]:
    """For each photo, the index of the first one of its group. Roboflow's augmented copies are known by name."""
    sources = (_ROBOFLOW.fullmatch(photo.stem) for photo in photos)
    groups = _by_name(
        [
            [seen.sha256, *([f"roboflow {source[1]}"] if source else [])]
            for source, seen in zip(sources, prints, strict=True)
        ]
    )
    details = np.stack([seen.detail for seen in prints])
    flat = details.reshape(len(details), -1)
    for start in range(0, len(details), _BLOCK):
        block = details[start : start + _BLOCK]
        poses = np.stack([np.rot90(each, turns, (1, 2)) for each in (block, block[:, ::-1]) for turns in range(4)], 1)
        likeness = (poses.reshape(-1, SIDE**2) @ flat[start:].T).reshape(len(block), 8, -1).max(axis=1)
        for one, other in (np.argwhere(likeness > ALIKE) + start).tolist():
            groups.join(one, other)
    return _leaders(groups, len(photos))
