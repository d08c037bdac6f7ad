"""Following damage from frame to frame by the picture's own motion, so that each piece is counted once."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.groups import Groups
from zoo.imaging.photos import grey_of
from zoo.imaging.resizing import resize, size_with_area
from zoo.inspection.cracks import Crack
from zoo.inspection.findings import Box

SIDE = 288  # px; motion is followed in a picture with the area of this square
LINE = 7  # px there, the width within which two views of a crack agree
SAME_KIND, OTHER_KIND = 0.3, 0.5  # overlaps that make two views one: of the smaller, and of the larger
MEMORY_S, MEMORY_LOOKS = 1.5, 2.5  # how long what the model has lost is still followed: the longer of the two


def glimpse(frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The small grey picture that motion is found in."""
    return resize(grey_of(frame), size_with_area(frame.shape, SIDE, 8))


class Tracker:
    """Keeps a cloud of points on everything seen lately, and moves them with the optical flow."""

    def __init__(self, seconds_between: float):
        self._memory = max(MEMORY_S, MEMORY_LOOKS * seconds_between)
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._glimpse = np.zeros((1, 1), np.uint8)
        self._cloud = np.empty((0, 4))  # x, y, number, seconds
        self._kinds: list[str] = []
        self.same = Groups[int]()

    def _pixels(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        x, y = np.rint(self._cloud[:, :2]).astype(np.intp).T
        return y, x

    def move(self, now: NDArray[np.uint8], seconds: float) -> None:
        """Go on to the next frame's `glimpse`."""
        if len(self._cloud) and now.shape == self._glimpse.shape:
            self._cloud[:, :2] += self._flow.calc(self._glimpse, now, None)[self._pixels()]  # type: ignore[call-overload]
        places, ages = self._cloud[:, :2], seconds - self._cloud[:, 3]
        inside = ((places >= 0) & (places <= np.array(now.shape[::-1]) - 1)).all(axis=1)
        self._cloud, self._glimpse = self._cloud[inside & (ages <= self._memory)], now

    def _region(self, found: Crack | Box, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        region, zoom = np.zeros_like(self._glimpse), np.divide(self._glimpse.shape[::-1], shape[1::-1])
        if isinstance(found, Crack):
            cv2.polylines(region, [np.rint(line * zoom).astype(np.int32) for line in found.lines], False, 1, LINE)
        else:
            corners = np.rint([(found.left_px, found.top_px), (found.right_px, found.bottom_px)] * zoom).astype(int)
            cv2.rectangle(region, (corners[0] - 1).tolist(), (corners[1] + 1).tolist(), 1, cv2.FILLED)
        return region.view(bool)

    def see(self, found: Sequence[Crack | Box], shape: tuple[int, ...], seconds: float) -> list[int]:
        """A number from 1 for each thing in this H×W frame. Numbers that prove to be one thing are joined in `same`."""
        cloud, pixels, numbers, fresh = self._cloud, self._pixels(), [], []
        known, owners, sizes = np.unique(cloud[:, 2].astype(int), return_inverse=True, return_counts=True)
        kinds, replaced = np.array([self._kinds[number - 1] for number in known], object), np.zeros(len(cloud), bool)
        for each in found:
            region, kind = self._region(each, shape), each.label if isinstance(each, Box) else ""
            points, covered = 2 * np.argwhere(region[::2, ::2])[:, ::-1], region[pixels]
            shared = np.bincount(owners[covered], minlength=len(known))
            matches = (kinds == kind) & (shared >= SAME_KIND * np.minimum(sizes, len(points)))
            matches = (shared > 0) & (matches | (shared >= OTHER_KIND * np.maximum(sizes, len(points))))
            if not (earlier := sorted(map(self.same.leader, known[matches].tolist()))):
                self._kinds.append(kind)
            numbers.append(number := earlier[0] if earlier else len(self._kinds))
            for other in earlier[1:]:
                self.same.join(number, other)
            self._kinds[number - 1] = kind
            replaced |= covered & matches[owners]
            fresh.append(np.column_stack([points, np.tile([number, seconds], (len(points), 1))]))
        self._cloud = np.concatenate([cloud[~replaced], *fresh])
        return [self.same.leader(number) for number in numbers]
