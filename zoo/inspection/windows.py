"""Tracing a mask of any size a window at a time, so that a crack that crosses windows is still one crack."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from zoo.groups import Groups
from zoo.imaging.maps import Area
from zoo.inspection.traces import Trace, trace_cracks

SIDE, MARGIN = 4096, 256  # px; cracks up to about the margin wide are traced alike on both sides of a seam
SEAM_PX = 3
OFF_GRID = 0.437  # px; rounding would give a line that lay exactly on a seam to both windows


@dataclass(frozen=True)
class Window:
    """`core` is its own part of the picture, and `seen` is that with a margin."""

    core: Area
    seen: Area

    @property
    def inner(self) -> Area:
        """The core within what is seen."""
        rows, columns = (slice(c.start - s.start, c.stop - s.start) for c, s in zip(self.core, self.seen, strict=True))
        return rows, columns


def windows(shape: tuple[int, ...], side: int, margin: int) -> Iterator[Window]:
    """Cover an H×W picture, row by row."""

    def spans(length: int) -> list[tuple[slice, slice]]:
        return [
            (slice(start, min(start + side, length)), slice(max(start - margin, 0), min(start + side + margin, length)))
            for start in range(0, length, side)
        ]

    for (rows, seen_rows), (columns, seen_columns) in product(spans(shape[0]), spans(shape[1])):
        yield Window((rows, columns), (seen_rows, seen_columns))


def trace_windows(
    shape: tuple[int, ...], read: Callable[[Area], tuple[NDArray[np.bool_], Callable[[], NDArray[np.uint8] | None]]]
) -> list[Trace]:
    """`trace_cracks` for an H×W picture. `read` gives an area's mask, and a way to get its grey picture if need be."""
    parts: list[Trace] = []
    groups, on_seams = Groups[int](), dict[tuple[int, ...], int]()
    for window in windows(shape, SIDE, MARGIN):
        mask, read_grey = read(window.seen)
        found = trace_cracks(mask, read_grey()) if mask.any() else []
        if window.core == window.seen:
            return found
        rows, columns = window.core
        # At the picture's own edges the core has no bound.
        low = np.array([span.start or -np.inf for span in (columns, rows)])
        high = np.array([np.inf if s.stop == side else s.stop for s, side in ((columns, shape[1]), (rows, shape[0]))])
        low, high = low - OFF_GRID, high - OFF_GRID
        for trace in found:
            trace = trace.shifted(window.seen[1].start, window.seen[0].start)
            points = np.concatenate(trace.lines)
            inward = np.minimum(points - low, high - points).min(axis=1)
            # Both windows trace the strip along their seam, so a point there names the same crack in each.
            for point in np.rint(points[np.abs(inward) <= SEAM_PX]).astype(int).tolist():
                groups.join(on_seams.setdefault(tuple(point), len(parts)), len(parts))
            parts.append(trace if inward.min() > 0 else trace.within(low, high))
    cracks = defaultdict(list)
    for index, part in enumerate(parts):
        cracks[groups.leader(index)].append(part)
    return [whole for whole in map(Trace.joined, cracks.values()) if whole.lines and len(whole.stations)]
