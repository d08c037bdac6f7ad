"""Reading and writing binary masks."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.errors import ImageError
from zoo.imaging.photos import open_upright, to_rgb

MOSTLY = 0.75  # a mask this bright is dark cracks on a light ground


def as_mask(mask: NDArray[Any]) -> NDArray[np.bool_]:
    """A caller's H×W array of two values, as booleans."""
    mask = np.asarray(mask)
    if mask.ndim != 2 or mask.dtype.kind not in "biuf":
        raise ImageError(f"A mask is a height × width array, such as result.mask, not {mask.dtype} {mask.shape}.")
    if mask.dtype != bool and ((mask != 0) & (mask != mask.max(initial=0))).any():
        raise ImageError("The mask has more than two values. Threshold it first, or pass result.mask.")
    return mask.astype(bool, copy=False)


def read_mask(path: Path, light: bool = False) -> NDArray[np.bool_]:
    """The H×W cracks of a two-tone image: 0/1, 0/255, 1-bit, coloured, JPEG, dark on light, or on transparency.

    `light` says that the others of its set are dark on light, which settles a mask that is heavily marked.
    """
    mostly = 1 - MOSTLY if light else MOSTLY
    image = open_upright(path)
    if image.has_transparency_data and not (opaque := np.asarray(image.convert("RGBA"))[..., 3] > 127).all():
        return opaque
    tones = np.asarray(image) if image.mode == "L" else to_rgb(image, str(path))
    if tones.ndim == 3:
        channels = np.moveaxis(tones, 2, 0).copy()  # reducing a last axis of three is twenty times slower
        darkest = channels.min(axis=0)
        # Red on white differs in its darkest channel, red on black in its brightest.
        tones = darkest if (darkest > 127).mean() > mostly else channels.max(axis=0)
    bright = tones > tones.max() // 2
    return np.asarray(~bright if bright.mean() > mostly else bright)


def encode_mask(mask: NDArray[np.bool_]) -> bytes:
    """An H×W mask as an 8-bit PNG of 0 and 255."""
    unfiltered = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]  # for two tones, both quicker and smaller
    return cv2.imencode(".png", mask.view(np.uint8) * np.uint8(255), unfiltered)[1].tobytes()


def read_own_mask(path: Path) -> NDArray[np.bool_]:
    """The inverse of `encode_mask`. Unlike `read_mask`, it never takes a heavily marked one for inverted."""
    return np.asarray(open_upright(path)) > 0


def pieces_of(mask: NDArray[np.bool_]) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
    """Each pixel's connected piece, with 0 for the background; each piece's area; and its box's width and height."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask).view(np.uint8))
    table = np.asarray(stats, np.int32)
    return np.asarray(labels, np.int32), table[:, cv2.CC_STAT_AREA], table[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
