"""Training crops at any angle and scale, cut so that 1-px labels survive."""

import cv2
import numpy as np
from numpy.typing import NDArray


def cut(
    rng: np.random.Generator, layers: NDArray[np.uint8], centre: tuple[int, int], side: int, scale: float, angle: float
) -> NDArray[np.uint8]:
    """Cut a side×side×4 crop near `centre` (row, column) of H×W×4 layers, enlarged `scale` times.

    It is turned by `angle` degrees and then by a random flip or quarter turn. Beyond the frame the photo is mirrored.
    """
    radians = np.radians(angle)
    reach = int(np.ceil(side / scale * (abs(np.cos(radians)) + abs(np.sin(radians)))))
    top, left = (int(np.clip(c - reach // 2, 0, max(n - reach, 0))) for c, n in zip(centre, layers.shape, strict=False))
    window = layers[top : top + reach, left : left + reach]
    if scale < 1:  # area averaging, as a coarser sensor would, where a warp alone would alias
        size = [max(round(n * scale), 1) for n in window.shape[1::-1]]
        window, scale = np.asarray(cv2.resize(window, size, interpolation=cv2.INTER_AREA)), 1.0
    middle = np.array(window.shape[1::-1]) // 2
    matrix = cv2.getRotationMatrix2D(middle.tolist(), angle, scale)
    matrix[:, 2] += side // 2 - middle
    crop = cv2.warpAffine(window, matrix, (side, side), flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT_101)
    if rng.random() < 0.5:
        crop = cv2.transpose(crop)
    return np.asarray(crop if (flip := int(rng.integers(-1, 3))) == 2 else cv2.flip(crop, flip))


def darkest_lines(photo: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The 1% of an H×W×3 photo's pixels with the most thin, dark detail around them."""
    detail = cv2.blur(cv2.morphologyEx(photo[..., 1], cv2.MORPH_BLACKHAT, np.ones((9, 9), np.uint8)), (9, 9))
    return np.asarray(detail >= np.percentile(detail[::3, ::3], 99))
