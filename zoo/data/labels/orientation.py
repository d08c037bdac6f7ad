"""Whether labels were drawn on photos as a viewer shows them, or on their stored pixels, before EXIF turns them."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from zoo.data.labels.options import DrawnOn
from zoo.data.labels.photo import LabelledPhoto
from zoo.errors import DataError
from zoo.imaging.photos import read_photo

WITNESSES = 8
CLEARLY = 1.3  # times as much dark detail under the labels one way as the other


def _dark_detail(sample: LabelledPhoto, orientation: int) -> list[float]:
    """How much darker than their surroundings the labelled pixels are, taken as upright and as stored."""
    green = np.ascontiguousarray(read_photo(sample.photo)[..., 1])
    side = max(green.shape) // 40 * 2 + 9
    detail = cv2.morphologyEx(green, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))
    masks = (replace(sample, orientation=turn).read_labels().any(axis=0) for turn in (1, orientation))
    return [float(detail[mask].mean()) if mask.any() else 0.0 for mask in masks]


def settle(undecided: Sequence[tuple[LabelledPhoto, int]]) -> DrawnOn:
    """For photos, each with its EXIF orientation, whose size is the same either way: cracks are dark, so look."""
    labelled = [pair for pair in undecided if pair[0].label and pair[0].shapes != ()]
    upright, stored = np.sum([[0, 0], *(_dark_detail(*pair) for pair in labelled[:WITNESSES])], axis=0)
    if max(upright, stored) < CLEARLY * min(upright, stored):
        sample = labelled[0][0]
        raise DataError(
            f"{sample.photo} is turned or mirrored by its EXIF tag, and it is not clear whether its labels in "
            f"{sample.label} were drawn before or after that. Pass --drawn-on upright or --drawn-on stored, and "
            "look at the contact sheet of crackzoo data check."
        )
    return "stored" if stored > upright else "upright"
