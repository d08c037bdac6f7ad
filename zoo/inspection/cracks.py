"""From a mask to a list of measured cracks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from zoo.errors import ImageError
from zoo.imaging.boxes import Points
from zoo.imaging.masks import as_mask
from zoo.imaging.photos import Photo, grey_of, read_photo
from zoo.inspection import grading
from zoo.inspection.networks import area_of, cells_of
from zoo.inspection.scale import Scale
from zoo.inspection.traces import Trace, length_of
from zoo.inspection.windows import trace_windows

MAX_PERCENTILE = 95
SIMPLIFIED_PX = 0.5


@dataclass(frozen=True)
class Crack:
    """One crack, with all its branches. Millimetres and severity are None without a scale.

    Attributes:
        length_px: Along the centre line, tip to tip, summed over branches.
        mean_width_px: The mean of widths taken every few pixels along the line.
        max_width_px: Their 95th percentile, so that one chipped spot does not set it.
        angle_deg: The main direction on the surface, 0 up to 180, anticlockwise from the right, or on a map from east.
        type: "longitudinal" (within 20° of the direction of travel), "transverse", "diagonal" or "network".
        severity: Its class under the standard, or "unresolved".
        width_source: "photo" if widths come from its brightness, else "mask".
        x_px: With `y_px`, a point on the crack, near its middle.
        resolved: False if it is under 3 px wide, where a width keeps its number but cannot be trusted.
        max_x_px: With `max_y_px`, a point in its widest stretch.
        area_px: What a network encloses, and None for other types.
        scale_source: Where the millimetres come from.
        lines: The (x, y) points of each branch, to within half a pixel.
    """

    length_px: float
    mean_width_px: float
    max_width_px: float
    length_mm: float | None
    mean_width_mm: float | None
    max_width_mm: float | None
    angle_deg: float
    type: str
    severity: str | None
    width_source: str
    x_px: int
    y_px: int
    resolved: bool
    max_x_px: int
    max_y_px: int
    area_px: float | None
    area_mm2: float | None
    scale_source: str | None
    lines: list[list[list[float]]] = field(default_factory=list, repr=False, compare=False)


def _mean_and_max(widths: Points) -> tuple[float, float]:
    mean = float(widths.mean())
    return mean, max(float(np.percentile(widths, MAX_PERCENTILE)), mean)


def _widest(widths: Points) -> int:
    """The station at which a few widths in a row are greatest."""
    padded = np.concatenate([widths[:1], widths, widths[-1:]])
    return int(np.minimum(np.minimum(padded[:-2], padded[2:]), widths).argmax())


def _simplified(line: Points) -> list[list[float]]:
    kept = cv2.approxPolyDP((line - line[0]).astype(np.float32), SIMPLIFIED_PX, False)[:, 0] + line[0]
    points: list[list[float]] = (kept if len(kept) > 1 else line[[0, -1]]).round(2).tolist()
    return points


def _describe(trace: Trace, scale: Scale | None, standard: grading.Standard, travel_deg: float) -> Crack:
    seen = ~np.isnan(trace.stations[:, 5])
    stations, source = (trace.stations[seen], "photo") if seen.mean() >= 0.5 else (trace.stations, "mask")
    places, widths = stations[:, :2], stations[:, 5 if source == "photo" else 4]
    points, cells = np.concatenate(trace.lines), cells_of(trace.lines, float(trace.stations[:, 4].mean()))
    flat = scale.to_mm(points) if scale else points
    right, down = (flat - flat.mean(axis=0)).T
    angle = round(math.degrees(math.atan2(-2 * (down * right).sum(), (right**2 - down**2).sum())) / 2, 3) % 180
    middle = places[np.square(places - points.mean(axis=0)).sum(axis=1).argmin()]
    (x, y), (max_x, max_y) = np.rint([middle, places[_widest(widths)]]).clip(0).astype(int).tolist()
    mean_px, max_px = _mean_and_max(widths)
    resolved, length_mm, mean_mm, max_mm, severity = mean_px >= grading.RESOLVED_PX, None, None, None, None
    if scale:
        length_mm = sum(length_of(scale.to_mm(line)) for line in trace.lines)
        mean_mm, max_mm = _mean_and_max(widths * scale.across(places, stations[:, 2:4]))
        severity = standard.grade(mean_mm, max_mm) if resolved else grading.UNRESOLVED
    return Crack(
        length_px=sum(map(length_of, trace.lines)),
        mean_width_px=mean_px,
        max_width_px=max_px,
        length_mm=length_mm,
        mean_width_mm=mean_mm,
        max_width_mm=max_mm,
        angle_deg=angle,
        type="network" if cells else grading.crack_type(angle, travel_deg),
        severity=severity,
        width_source=source,
        x_px=x,
        y_px=y,
        resolved=resolved,
        max_x_px=max_x,
        max_y_px=max_y,
        area_px=sum(map(area_of, cells)) if cells else None,
        area_mm2=sum(area_of(scale.to_mm(cell)) for cell in cells) if cells and scale else None,
        scale_source=scale.source if scale else None,
        lines=[_simplified(line) for line in trace.lines],
    )


def describe(
    traces: Iterable[Trace], scale: Scale | None, standard: grading.Standard, travel_deg: float
) -> list[Crack]:
    """Measure and grade traced cracks, longest first."""
    cracks = [_describe(trace, scale, standard, travel_deg) for trace in traces]
    return sorted(cracks, key=lambda crack: -(crack.length_mm or crack.length_px))


def uncovered(mask: NDArray[np.bool_], scale: Scale | None) -> NDArray[np.bool_]:
    """An H×W mask without what lies on a marker, whose own black bars would pass for cracks."""
    if scale is None or scale.covered is None:
        return mask
    return np.asarray(cv2.fillConvexPoly(mask.astype(np.uint8), np.rint(scale.covered).astype(np.int32), 0)).view(bool)


def measure(
    mask: NDArray[Any],
    image: Photo | None = None,
    mm_per_pixel: float | Scale | None = None,
    *,
    standard: grading.Standard | str | Sequence[float] = "ltpp",
    travel_deg: float = 0,
) -> list[Crack]:
    """Measure each crack of an H×W mask, longest first. Specks and round blobs are dropped, and small gaps bridged.

    Args:
        mask: True, or non-zero, on cracks.
        image: The photo. With it, widths come from its brightness across the crack, since masks run wide.
        mm_per_pixel: A number, or what `marker_scale` or `distance_scale` gives. Without it there are no millimetres
            and no severity.
        standard: What severity is judged by: a standard's name, or one or two limits of your own in millimetres.
        travel_deg: The direction of travel, or the member's axis, in degrees clockwise from up.
    """
    scale = mm_per_pixel if mm_per_pixel is None or isinstance(mm_per_pixel, Scale) else Scale.uniform(mm_per_pixel)
    limits, mask = grading.find_standard(standard), uncovered(as_mask(mask), scale)
    grading.check_travel(travel_deg)
    photo = None if image is None else read_photo(image)
    if photo is not None and photo.shape[:2] != mask.shape:
        raise ImageError(
            f"The mask is {mask.shape[1]}×{mask.shape[0]} but the photo is {photo.shape[1]}×{photo.shape[0]} when "
            "upright. Pass the photo that the mask was made from."
        )
    traces = trace_windows(
        mask.shape, lambda area: (mask[area], lambda: None if photo is None else grey_of(photo[area]))
    )
    return describe(traces, scale, limits, travel_deg)
