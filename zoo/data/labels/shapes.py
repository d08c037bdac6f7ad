"""Drawn labels, and how they become pixels.

Coordinates are continuous: the first pixel runs from 0 to 1, and a pixel is marked if its centre is inside a shape.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pycocotools import mask as coco

_PEN = np.linspace(0, 2 * np.pi, 12, endpoint=False)


@dataclass(frozen=True, eq=False)
class Shape:
    """One label of the class `name`.

    Attributes:
        kind: "box" stands for any shape that says where something is, but not which pixels.
        points: N×2 (x, y), for a polygon or a line. A box's are its top left and bottom right, if it has any.
        relative: The points are shares of the photo's width and height.
        runs: COCO's run-length encoding, of the whole photo or, if there is a `corner` (x, y), of a patch there.
    """

    name: str
    kind: Literal["polygon", "line", "runs", "box"]
    points: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 2), np.float32))
    relative: bool = False
    runs: Any = None
    corner: tuple[int, int] | None = None


def outline(name: str, points: ArrayLike, closed: bool = True, relative: bool = False) -> Shape:
    """A polygon or a line, from x, y, x, y, ... in any nesting."""
    pairs = np.asarray(points, np.float32).reshape(-1, 2)
    if not len(pairs) or not np.isfinite(pairs).all():
        raise ValueError(f"a shape of {name!r} has no usable points")
    return Shape(name, "polygon" if closed and len(pairs) > 2 else "line", pairs, relative)


def box(name: str, corners: ArrayLike, relative: bool = False) -> Shape:
    """A box, from two opposite corners, or around any number of points."""
    points = outline(name, corners).points
    return Shape(name, "box", np.stack([points.min(axis=0), points.max(axis=0)]), relative)


def ellipse(name: str, centre: Sequence[float], radii: Sequence[float], degrees: float = 0) -> Shape:
    """A polygon that follows an ellipse, which is turned clockwise."""
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    rim = (radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)) * np.exp(1j * np.radians(degrees))
    return outline(name, np.stack([rim.real, rim.imag], axis=1) + centre)


def patch(name: str, pixels: NDArray[np.bool_], corner: tuple[int, int]) -> Shape:
    """A painted H×W patch whose top left is at `corner` (x, y)."""
    return Shape(name, "runs", runs=coco.encode(np.asfortranarray(pixels, np.uint8)), corner=corner)


def _expand(text: str) -> list[int]:
    """The runs in COCO's compressed text. pycocotools would decode a cut one into whatever its memory held."""
    runs: list[int] = []
    for number in re.findall(r"[P-o]{0,6}[0-O]", text):  # five bits a character, lowest first, with a sign
        bits = 5 * len(number)
        value = sum((ord(character) - 48 & 31) << 5 * place for place, character in enumerate(number))
        runs.append(value - (value >> bits - 1 << bits) + (runs[-2] if len(runs) > 2 else 0))
    return runs


def run_lengths(name: str, counts: str | list[int], size: Sequence[int]) -> Shape:
    """COCO's encoding of a whole photo of `size` (height, width), compressed or not."""
    height, width = map(int, size)
    counts = _expand(counts) if isinstance(counts, str) else counts
    if min(counts) < 0 or sum(counts) != height * width:
        raise ValueError(f"the runs of a mask of {name!r} do not add up to {width}×{height}")
    return Shape(name, "runs", runs=coco.frPyObjects({"size": [height, width], "counts": counts}, height, width))


def _stroke(points: NDArray[np.floating], width: float) -> list[NDArray[np.floating]]:
    """Polygons that make up a line with round ends: a disc at each point, and a band along each segment."""
    steps = np.diff(points, axis=0)
    normals = steps[:, ::-1] * (1, -1) * (width / 2) / np.maximum(np.hypot(*steps.T), 1e-6)[:, None]
    starts, ends = points[:-1], points[1:]
    discs = points[:, None] + width / 2 * np.stack([np.cos(_PEN), np.sin(_PEN)], axis=1)
    return [*discs, *np.stack([starts + normals, ends + normals, ends - normals, starts - normals], axis=1)]


def _polygons(shape: Shape, size: tuple[int, int], line_width: float) -> list[NDArray[np.floating]]:
    points = shape.points.astype(float) * (size if shape.relative else 1)
    if np.abs(points / size - 0.5).max() > 1.5:
        raise ValueError(f"a shape of {shape.name!r} lies far outside the photo")
    if shape.kind == "line":
        return _stroke(points, line_width)
    (x, y), (dx, dy) = points.T, (np.roll(points, -1, axis=0) - points).T
    hairline = abs((x * dy - y * dx).sum()) < np.hypot(dx, dy).sum()  # under 1 px wide, so it could miss every centre
    return [points, *(_stroke(np.vstack([points, points[:1]]), 1.0) if hairline else [])]


def bounds(shape: Shape, size: tuple[int, int], line_width: float) -> NDArray[np.floating]:
    """The left, top, right and bottom of any shape, on a photo of `size` (width, height)."""
    if shape.runs:
        left, top, width, height = coco.toBbox(shape.runs) + np.array([*(shape.corner or (0, 0)), 0, 0])
        return np.array([left, top, left + width, top + height])
    if not len(shape.points):
        raise ValueError(f"a label of {shape.name!r} is a point, or has no box")
    points, pen = shape.points.astype(float) * (size if shape.relative else 1), line_width / 2 * (shape.kind == "line")
    return np.concatenate([points.min(axis=0) - pen, points.max(axis=0) + pen])


def draw(shapes: Sequence[Shape], size: tuple[int, int], line_width: float) -> NDArray[np.bool_]:
    """The H×W pixels that any of the shapes covers, on a photo of `size` (width, height)."""
    width, height = size
    polygons = [
        p.ravel().tolist() for s in shapes if s.kind in ("polygon", "line") for p in _polygons(s, size, line_width)
    ]
    runs = [shape.runs for shape in shapes if shape.runs and not shape.corner]
    if any(each["size"] != [height, width] for each in runs):
        raise ValueError(f"one of its masks is not of {width}×{height} px")
    parts = [coco.merge(coco.frPyObjects(polygons, height, width))] if polygons else []
    marked = np.zeros((height, width), bool, order="F")
    for part in (*parts, *runs):
        marked |= coco.decode(part).view(bool)
    for shape in shapes:
        if shape.corner:
            (left, top), pixels = shape.corner, coco.decode(shape.runs).view(bool)
            window = marked[max(top, 0) : max(top + len(pixels), 0), max(left, 0) : max(left + pixels.shape[1], 0)]
            window |= pixels[max(-top, 0) :, max(-left, 0) :][: len(window), : window.shape[1]]
    return marked
