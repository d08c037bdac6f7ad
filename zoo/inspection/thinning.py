"""Thinning a mask to lines one pixel wide, in time that follows the crack's area and not the photo's."""

import numpy as np
from numpy.typing import NDArray

# Anticlockwise from east, as (row, column).
NEIGHBOURS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


def _removable(code: int, phase: int) -> bool:
    """Guo and Hall's (1989) test on a pixel's neighbours, given as bits. The two phases peel opposite sides."""
    x = [bool(code >> ((bit + 4 * phase) % 8) & 1) for bit in range(9)]
    sides = range(0, 8, 2)
    pieces = sum(not x[i] and (x[i + 1] or x[i + 2]) for i in sides)
    bulk = min(sum(x[i] or x[i + 1] for i in sides), sum(x[i + 1] or x[i + 2] for i in sides))
    return pieces == 1 and 2 <= bulk <= 3 and not (x[0] and (x[1] or x[2] or not x[7]))


_TABLES = np.array([[_removable(code, phase) for code in range(256)] for phase in (0, 1)])


def neighbour_offsets(width: int) -> NDArray[np.intp]:
    """`NEIGHBOURS` as steps in a flattened image."""
    return np.asarray(NEIGHBOURS @ (width, 1))


def thin(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The skeleton of an H×W mask whose outermost pixels are all false."""
    flat, offsets = mask.flatten(), neighbour_offsets(mask.shape[1])
    edge = np.flatnonzero(flat)
    edge = edge[~np.logical_and.reduce([flat[edge + offset] for offset in offsets[::2]])]
    # Only a pixel whose neighbours changed in the last two phases can have become removable.
    fresh, older, phase = edge, edge[:0], 0
    while len(fresh) or len(older):
        pixels = np.concatenate([fresh, older])
        pixels = pixels[flat.take(pixels)]
        around = pixels[:, None] + offsets
        removed = _TABLES[phase].take(np.packbits(flat.take(around), bitorder="little"))  # a byte for each pixel
        flat[pixels[removed]] = False
        touched = around.compress(removed, axis=0).ravel()
        touched = np.sort(touched[flat.take(touched)])
        touched = np.concatenate([touched[:1], touched[1:][touched[1:] != touched[:-1]]])  # quicker than np.unique
        fresh, older, phase = touched, fresh, 1 - phase
    return flat.reshape(mask.shape)
