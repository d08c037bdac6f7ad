"""Running a network over a photo of any size, in tiles that fade into each other."""

from collections.abc import Callable, Iterator
from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.errors import PredictionError

type Runner = Callable[[NDArray[np.float32]], NDArray[np.float32]]
"""Maps N×3×H×W RGB in 0..1 to a segmenter's N×C×H×W probabilities, or a detector's N×A×(4+C) boxes and scores."""


def spans(length: int, tile: int, overlap: int, stride: int) -> Iterator[slice]:
    """Cover `length` with near-equal spans of at most `tile`, each sharing exactly `overlap` with the next.

    Every span starts on a multiple of `stride`, so a pixel meets the network's grid the same way in each tile.
    """
    count = max(ceil((length - overlap) / (tile - overlap)), 1)
    cells = ceil((length - overlap) / stride)
    for index in range(count):
        start, end = (stride * (cells * i // count) for i in (index, index + 1))
        yield slice(start, length if index == count - 1 else end + overlap)


def as_batch(photo: NDArray[np.uint8]) -> NDArray[np.float32]:
    """An H×W×C photo as 1×C×H×W in 0..1."""
    batch = np.stack(cv2.split(photo), dtype=np.float32)[None]
    batch /= 255
    return batch


def check_finite(output: NDArray[np.float32]) -> NDArray[np.float32]:
    """A network's output, unless it would pass for "nothing found" only because it is not a number."""
    if not np.isfinite(output.sum()):
        raise PredictionError("The network's output is not finite. Its weights have diverged: train it again.")
    return output


def segmenter_input(tile: NDArray[np.uint8], stride: int) -> NDArray[np.float32]:
    """The batch that a segmenter sees of a tile, padded at the bottom and right."""
    height, width = tile.shape[:2]
    if height % stride or width % stride:
        padded = cv2.copyMakeBorder(tile, 0, -height % stride, 0, -width % stride, cv2.BORDER_REFLECT_101)
        tile = np.asarray(padded, np.uint8)
    return as_batch(tile)


def _run_tile(run: Runner, tile: NDArray[np.uint8], stride: int) -> NDArray[np.float32]:
    output = check_finite(run(batch := segmenter_input(tile, stride)))
    if output.ndim != 4 or output.shape[2:] != batch.shape[2:]:
        raise PredictionError(f"The network turned {batch.shape} into {output.shape}; it must keep height and width.")
    return output[0, :, : tile.shape[0], : tile.shape[1]]


def predict_tiled(run: Runner, photo: NDArray[np.uint8], tile: int, overlap: int, stride: int) -> NDArray[np.float32]:
    """C×H×W probabilities for an H×W×3 photo, at full resolution."""
    height, width = photo.shape[:2]
    if max(height, width) <= tile:
        return np.ascontiguousarray(_run_tile(run, photo, stride))
    # A tile has no say in its outermost eighth of the overlap, where it is blind on one side. Neighbours sum to 1.
    ramp = np.clip((np.arange(overlap, dtype=np.float32) + 0.5 - overlap / 2) / (0.75 * overlap) + 0.5, 0, 1)
    blended = None
    for rows in spans(height, tile, overlap, stride):
        for columns in spans(width, tile, overlap, stride):
            part = _run_tile(run, photo[rows, columns], stride)
            for view, span, length in ((part, columns, width), (part.swapaxes(1, 2), rows, height)):
                if span.start > 0:
                    view[..., :overlap] *= ramp
                if span.stop < length:
                    view[..., -overlap:] *= ramp[::-1]
            if blended is None:
                blended = np.zeros((len(part), height, width), np.float32)
            blended[:, rows, columns] += part
    assert blended is not None
    return np.minimum(blended, 1, out=blended)
