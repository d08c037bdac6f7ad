"""Inspecting a GeoTIFF of any size: its mask is written a window at a time, and then traced a window at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from crackzoo_hub.staging import staged
from zoo.imaging.boxes import Points
from zoo.imaging.maps import Area, Map, open_map
from zoo.imaging.overlay import overlay, shrunk
from zoo.imaging.photos import grey_of
from zoo.inspection import windows
from zoo.inspection.cracks import Crack, describe
from zoo.inspection.examining import Examined, Job
from zoo.inspection.outputs import MASKS
from zoo.inspection.scale import Scale
from zoo.parallel import map_photos

SIDE, MARGIN = 3584, 64  # px: four of the default tiles each way, and a whole number of the mask file's blocks
RIM = 3  # px; the edge of the data is often a dark line
OVERVIEW = 1800  # px
_DXF_UNITS = {1.0: 6, 0.3048: 2, 0.001: 4}  # by their length in metres
_DXF_COLOURS = {"high": 1, "excessive": 1, "moderate": 30, "unresolved": 8}


def _write_mask(job: Job, ground: Map, path: Path) -> None:
    def segment(window: windows.Window) -> tuple[Area, NDArray[np.bool_], NDArray[np.bool_]]:
        photo, valid = ground.read(window.seen)
        mask = job.predictor.predict(photo, job.settings.threshold).mask if valid.any() else valid
        if not valid.all():
            mask = mask & cv2.erode(valid.view(np.uint8), np.ones((2 * RIM + 1,) * 2, np.uint8)).view(bool)
        return window.core, mask[window.inner], valid[window.inner]

    with ground.write_mask(path) as write:
        for part in map_photos(segment, windows.windows(ground.shape, SIDE, MARGIN), lambda _: SIDE**2, job.workers):
            write(*part)


class _Overview:
    """The whole map with its cracks, small, drawn as its windows are read for tracing."""

    def __init__(self, ground: Map, read_mask: Callable[[Area], NDArray[np.bool_]]):
        self._ground, self._read_mask, self._zoom = ground, read_mask, min(OVERVIEW / max(ground.shape), 1)
        self.picture = np.zeros((*(max(round(side * self._zoom), 1) for side in ground.shape), 3), np.uint8)

    def read(self, area: Area) -> tuple[NDArray[np.bool_], Callable[[], NDArray[np.uint8]]]:
        (photo, valid), mask = self._ground.read(area), self._read_mask(area)
        rows, columns = (slice(round(span.start * self._zoom), round(span.stop * self._zoom)) for span in area)
        if (part := self.picture[rows, columns]).size:
            size = part.shape[1::-1]
            part[:] = cv2.resize(overlay(photo, mask, max(size)), size)
            part[cv2.resize(valid.view(np.uint8), size, interpolation=cv2.INTER_NEAREST) == 0] = 255
        return mask, lambda: grey_of(photo)


def _converted(
    cracks: Sequence[Crack], convert: Callable[[Points], Points], decimals: int
) -> list[list[list[list[float]]]]:
    """Each crack's lines in other coordinates. One call converts them all, as each call costs a millisecond."""
    flat = [point for crack in cracks for line in crack.lines for point in line]
    points = iter(convert(np.array(flat)).round(decimals).tolist() if flat else ())
    return [[[next(points) for _ in line] for line in crack.lines] for crack in cracks]


def _write_drawing(ground: Map, cracks: Sequence[Crack], mm_per_pixel: float, path: Path) -> None:
    """A DXF with a layer for each severity, and each crack's number beside it."""
    import ezdxf.filemanagement

    system, unit, convert = ground.drawing_plane()
    drawing = ezdxf.filemanagement.new("R2010", units=_DXF_UNITS.get(round(unit, 4), 0))
    drawing.header.custom_vars.append("CRS", system[:250])
    drawing.layers.add("CRACK_NUMBERS")
    space, height = drawing.modelspace(), 0.03 * mm_per_pixel / unit  # 30 px
    for number, (crack, lines) in enumerate(zip(cracks, _converted(cracks, convert, 5), strict=True), 1):
        if (layer := f"CRACKS_{crack.severity}".upper()) not in drawing.layers:
            drawing.layers.add(layer, color=_DXF_COLOURS.get(str(crack.severity), 3))
        for line in lines:
            space.add_lwpolyline(line, dxfattribs={"layer": layer})
        beside = (longest := max(lines, key=len))[len(longest) // 2]
        space.add_text(str(number), height=height, dxfattribs={"layer": "CRACK_NUMBERS", "insert": beside})
    corners = convert(np.array([(0, 0), ground.shape[::-1]], float))
    drawing.set_modelspace_vport(
        float(np.ptp(corners, axis=0).max()), corners.mean(axis=0).tolist()
    )  # or it opens blank
    with staged(path) as new:
        drawing.saveas(new)


def examine_map(job: Job) -> Examined:
    """With a segmenter. The map's own scale holds unless the user gave one."""
    settings, files = job.settings, [job.file(MASKS, ".tif"), job.file(MASKS, ".dxf")]
    with open_map(job.path, windows.SIDE + 2 * windows.MARGIN) as ground:
        steps, (given, note) = ground.mm_matrix(), job.scale.resolve(job.path, None)
        own = Scale(np.block([[steps, np.zeros((2, 1))], [0, 0, 1]]), "geotiff")
        if not job.has_mask:
            _write_mask(job, ground, files[0])
        with ground.read_mask(files[0]) as read_mask:
            overview = _Overview(ground, read_mask)
            traces = windows.trace_windows(ground.shape, overview.read)
        cracks = describe(traces, given or own, settings.standard, settings.travel_deg)
        _write_drawing(ground, cracks, own.mm_per_pixel(0, 0), files[1])
        if not ground.is_on_earth:
            note = f"{note} Its coordinates are a site's own, so its cracks are not in the GeoJSON.".strip()
        mapped = _converted(cracks, ground.to_degrees, 9) if ground.is_on_earth else []
    finding = replace(job.blank("map", ground.shape, given or own, note), cracks=cracks, mapped=mapped)
    return Examined(finding, lambda side: shrunk(overview.picture, 2 * side), files)
