"""From a mask to each crack's centre lines, with widths along them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.groups import Groups
from zoo.imaging.boxes import Points
from zoo.inspection import centrelines
from zoo.inspection.gaps import bridges
from zoo.inspection.widths import dark_run, distance_to_edge, trough_widths, unblurred

MIN_LENGTH_PX = 20.0
MIN_ELONGATION = 2.0  # length over mask width; anything rounder is a pit or a stain
# Between widths along the line. It is uneven, or a slanted crack's staircase would be met at the same step each time.
STATION_PX = 3 * 2**0.25


@dataclass(frozen=True)
class Trace:
    """One crack, or a part of one, in pixels.

    Attributes:
        lines: N×2 (x, y) for each branch and each bridge over a gap, from tip to tip.
        stations: K×6, where its width was taken: x and y, the unit tangent, then the mask's and the photo's width.
    """

    lines: list[Points]
    stations: Points

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts as one."""
        return cls([line for part in parts for line in part.lines], np.concatenate([part.stations for part in parts]))

    def shifted(self, x: float, y: float) -> "Trace":
        """Moved by some pixels."""
        return Trace([line + np.array([x, y]) for line in self.lines], self.stations + np.array([x, y, 0, 0, 0, 0]))

    def within(self, low: Points, high: Points) -> "Trace":
        """The steps and stations whose middles are from `low` up to `high` (x, y)."""

        def inside(points: Points) -> NDArray[np.bool_]:
            return np.asarray(((points >= low) & (points < high)).all(axis=1))

        lines = []
        for line in self.lines:
            ends = np.flatnonzero(np.diff(inside((line[1:] + line[:-1]) / 2), prepend=False, append=False))
            lines += [line[start : stop + 1] for start, stop in ends.reshape(-1, 2)]
        return Trace(lines, self.stations[inside(self.stations[:, :2])])


def length_of(line: Points) -> float:
    """Along N×2 points."""
    return float(np.hypot(*(line[1:] - line[:-1]).T).sum())


class _Skeleton:
    """Every branch of a mask at once, so that the work is on long arrays. Positions count a 1-px border."""

    def __init__(self, mask: NDArray[np.bool_]):
        solid, depth = centrelines.solid_pieces(mask)
        self.count, labels = cv2.connectedComponents(solid)
        self.labels, self.cover = np.asarray(labels, np.int32), solid * np.uint8(255)
        branches = centrelines.trace(solid.view(bool), depth)
        sizes = np.array([len(branch.pixels) for branch in branches], int)
        pixels = tuple(np.concatenate([np.empty((0, 2), int), *(branch.pixels for branch in branches)]).T)
        depths, self.owners = depth[pixels].astype(int), self.labels[pixels]
        self.lasts = np.cumsum(sizes) - 1
        self.firsts = self.lasts - sizes + 1
        typical = np.add.reduceat(depths, self.firsts) / sizes
        self.lines = [branch.smoothed(each) for branch, each in zip(branches, typical.tolist(), strict=True)]
        self.points = np.concatenate([np.empty((0, 2)), *self.lines])
        # A wide crack's direction shows only over a stretch about as long as it is wide.
        index, span = np.arange(len(self.points)), np.maximum(depths, 3)
        ahead = self.points[np.minimum(index + span, self.lasts.repeat(sizes))]
        chords = ahead - self.points[np.maximum(index - span, self.firsts.repeat(sizes))]
        chords[np.hypot(*chords.T) < 1e-6] = (1, 0)
        self.tangents, self.reach = chords / np.hypot(*chords.T)[:, None], 1.5 * depths + 2

        self.tip_branches, self.tip_ends = np.nonzero(np.reshape([branch.tips for branch in branches], (-1, 2)))
        self.tips = np.where(self.tip_ends, self.lasts[self.tip_branches], self.firsts[self.tip_branches])
        self.outward = self.tangents[self.tips] * (2 * self.tip_ends - 1)[:, None]

    def by_piece(self, points: NDArray[np.intp], values: NDArray[Any] | None = None) -> Points:
        """The sum, for each piece, of a value at each of some points."""
        return np.asarray(np.bincount(self.owners[points], values, self.count), float)

    def stations(self) -> tuple[NDArray[np.intp], Points]:
        """Which points they are, and `Trace.stations` with no width from the photo yet."""
        chosen = np.union1d(np.arange(0, len(self.points), STATION_PX).astype(int), (self.firsts + self.lasts) // 2)
        points, tangents = self.points[chosen], self.tangents[chosen]
        normals = tangents[:, ::-1] * (1, -1)
        one, other = (distance_to_edge(self.cover, points, side * normals, self.reach[chosen]) for side in (1, -1))
        middles = points + normals * ((one - other) / 2)[:, None]
        return chosen, np.column_stack([middles, tangents, one + other, np.full(len(chosen), np.nan)])


def _photo_widths(grey: NDArray[np.uint8], stations: Points, rows: dict[int, NDArray[np.intp]]) -> Points:
    """The photo's width at the stations of some cracks, each given by its rows. NaN elsewhere."""
    widths, used = np.full(len(stations), np.nan), np.concatenate(list(rows.values()))
    troughs = trough_widths(grey, stations[used, :2] - 1, stations[used, 3:1:-1] * (1, -1), stations[used, 4])
    own = np.split(troughs, np.cumsum([len(each) for each in rows.values()])[:-1])
    widths[used] = np.concatenate([unblurred(each) for each in own])
    return widths


def trace_cracks(mask: NDArray[np.bool_], grey: NDArray[np.uint8] | None) -> list[Trace]:
    """The cracks of an H×W mask, with sides under 32,000 px. Specks and round blobs are dropped.

    A crack is a connected piece, with those that small gaps part from it. Specks alone never add up to one.
    """
    skeleton = _Skeleton(mask)
    points, tips, outward, owners = skeleton.points, skeleton.tips, skeleton.outward, skeleton.owners
    # Thinning eats about half a width from each tip: add it back.
    eaten = distance_to_edge(skeleton.cover, points[tips], outward, skeleton.reach[tips])
    lengths = skeleton.by_piece(skeleton.firsts, np.array([length_of(line) for line in skeleton.lines]))
    lengths += skeleton.by_piece(tips, eaten)
    chosen, stations = skeleton.stations()
    widths = skeleton.by_piece(chosen, stations[:, 4]) / np.maximum(skeleton.by_piece(chosen), 1)
    usable = (lengths > 0) & (lengths >= MIN_ELONGATION * widths)
    if not (long := usable & (lengths >= MIN_LENGTH_PX)).any():
        return []

    groups, free, spans = Groups[int](), np.flatnonzero(usable[owners[tips]]), []
    ends, own = (points[tips] + outward * eaten[:, None])[free], owners[tips[free]]
    for tip, piece, place in bridges(skeleton.labels, usable, ends, outward[free], own, widths[own]):
        if groups.join(piece, int(own[tip])):
            spans.append((piece, np.linspace(ends[tip], place, int(np.hypot(*(place - ends[tip]))) + 2)))
    crack_of = np.array([groups.leader(piece) for piece in range(skeleton.count)])
    order = np.argsort(keys := crack_of[owners[chosen]], kind="stable")
    leaders = np.unique(crack_of[long])
    bounds = np.searchsorted(keys[order], [leaders, leaders + 1]).T
    rows = {leader: order[start:stop] for leader, (start, stop) in zip(leaders.tolist(), bounds, strict=True)}

    if grey is not None:
        stations[:, 5] = _photo_widths(grey, stations, rows)
        # A mask that is too wide may be as much too long. The photo says whether, at each tip.
        excess = np.nan_to_num(stations[:, 4] - stations[:, 5]).clip(0)
        margins = (skeleton.by_piece(chosen, excess / 2) / np.maximum(skeleton.by_piece(chosen), 1))[owners[tips]]
        back = margins + 4
        dark = dark_run(grey, points[tips] - 1 - outward * back[:, None], outward, back + eaten + 3) - back
        trimmed = np.where(np.isnan(dark), eaten, dark.clip(np.maximum(eaten - margins, 0), eaten))
        alone = np.bincount(crack_of)[crack_of[owners[tips]]] == 1  # a bridge starts at the mask's own tip
        eaten = np.where(alone, trimmed, eaten)

    lines = list(skeleton.lines)
    for branch, last, end in zip(
        skeleton.tip_branches.tolist(), skeleton.tip_ends.tolist(), points[tips] + outward * eaten[:, None], strict=True
    ):
        lines[branch] = np.vstack([lines[branch], end] if last else [end, lines[branch]])
    by_crack = defaultdict(list)
    for piece, line in [*zip(owners[skeleton.firsts].tolist(), lines, strict=True), *spans]:
        by_crack[crack_of[piece]].append(line)
    return [Trace(by_crack[leader], stations[own]).shifted(-1, -1) for leader, own in rows.items()]
