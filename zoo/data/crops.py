"""Training crops at any angle and scale, cut so that 1-px labels survive."""

from collections.abc import Sequence
from itertools import batched

import cv2
import numpy as np
from numpy.typing import NDArray


def pack(photo: NDArray[np.uint8], marked: NDArray[np.bool_]) -> list[NDArray[np.uint8]]:
    """An H×W×3 photo and its C×H×W labels as H×W×4 layers, which OpenCV warps fastest. Labels become 0 and 255."""
    first, *others = (plane.view(np.uint8) * np.uint8(255) for plane in marked)
    layers = np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA), np.uint8)
    cv2.insertChannel(first, layers, 3)
    return [layers, *(np.asarray(cv2.merge((planes * 4)[:4]), np.uint8) for planes in batched(others, 4))]


def unpack(layers: Sequence[NDArray[np.uint8]], classes: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The H×W×3 photo and the C×H×W labels, in 0..255, that `pack` put together."""
    planes = [cv2.extractChannel(layers[index // 4], index % 4) for index in range(3, 3 + classes)]
    return np.asarray(cv2.cvtColor(layers[0], cv2.COLOR_RGBA2RGB), np.uint8), np.stack(planes)


def turn(
    layers: NDArray[np.uint8], centre: NDArray[np.floating], size: tuple[int, int], angle: float, scale: float = 1.0
) -> NDArray[np.uint8]:
    """A view of `size` (width, height) around `centre` (x, y), turned anticlockwise, mirrored past the frame."""
    matrix = cv2.getRotationMatrix2D(centre.tolist(), angle, scale)
    matrix[:, 2] += (np.array(size) - 1) / 2 - centre
    return np.asarray(cv2.warpAffine(layers, matrix, size, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT_101))


def cut(
    layers: NDArray[np.uint8], centre: tuple[int, int], side: int, scale: float, angle: float, pose: int
) -> NDArray[np.uint8]:
    """Cut a side×side×4 crop near `centre` (row, column) of H×W×4 layers, enlarged `scale` times.

    It is turned by `angle` degrees and then put into `pose`, 0 to 7, one of the flips and quarter turns.
    """
    radians = np.radians(angle)
    reach = int(np.ceil(side / scale * (abs(np.cos(radians)) + abs(np.sin(radians)))))
    top, left = (int(np.clip(c - reach // 2, 0, max(n - reach, 0))) for c, n in zip(centre, layers.shape, strict=False))
    window = layers[top : top + reach, left : left + reach]
    if scale < 1:  # area averaging, as a coarser sensor would, where a warp alone would alias
        size = [max(round(n * scale), 1) for n in window.shape[1::-1]]
        window, scale = np.asarray(cv2.resize(window, size, interpolation=cv2.INTER_AREA)), 1.0
    crop = turn(window, np.array(window.shape[1::-1]) // 2 - 0.5, (side, side), angle, scale)
    transposed, flip = divmod(pose, 4)
    if transposed:
        crop = np.asarray(cv2.transpose(crop))
    return np.asarray(cv2.flip(crop, flip - 2)) if flip else crop


def darkest_lines(photo: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The 1% of an H×W×3 photo's pixels with the most thin, dark detail around them."""
    detail = cv2.blur(cv2.morphologyEx(photo[..., 1], cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8)), (9, 9))
    return np.asarray(detail >= np.percentile(detail[::3, ::3], 99))
