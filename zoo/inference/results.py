"""What `predict` returns."""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zoo.imaging.overlay import overlay

NOTEBOOK_SIDE = 1200


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """A segmenter's answer for one photo, in the upright photo's pixels.

    Attributes:
        image: The H×W×3 RGB photo.
        probabilities: C×H×W in 0..1, a channel for each of `classes`.
        mask: H×W, true where a crack class is at or above `threshold`.
    """

    image: NDArray[np.uint8]
    probabilities: NDArray[np.float32]
    mask: NDArray[np.bool_]
    classes: tuple[str, ...]
    threshold: float

    def plot(self) -> Image.Image:
        """The photo at full size, with its cracks in red."""
        return Image.fromarray(overlay(self.image, self.mask))

    def to_dict(self) -> dict[str, Any]:
        """JSON-safe values. `mask` is COCO's uncompressed run-length encoding: by columns, background first."""
        height, width = self.mask.shape
        flat = self.mask.ravel(order="F")
        changes = np.flatnonzero(np.diff(flat, prepend=False))
        return {
            "height": height,
            "width": width,
            "classes": list(self.classes),
            "threshold": self.threshold,
            "crack_pixels": int(np.count_nonzero(flat)),
            "mask": {"size": [height, width], "counts": np.diff(changes, prepend=0, append=flat.size).tolist()},
        }

    def __repr__(self) -> str:
        height, width = self.mask.shape
        return f"Segmentation({width}×{height}, {self.mask.mean():.2%} crack at threshold {self.threshold:g})"

    def _repr_png_(self) -> bytes:
        Image.fromarray(overlay(self.image, self.mask, NOTEBOOK_SIDE)).save(file := BytesIO(), "PNG")
        return file.getvalue()
