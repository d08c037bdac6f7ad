"""Inspecting many photos: masks or boxes, tables and the report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from crackzoo_hub.staging import staged
from zoo import __version__
from zoo.errors import ImageError, PredictionError
from zoo.imaging.masks import encode_mask
from zoo.imaging.overlay import overlay
from zoo.imaging.photos import count_pixels
from zoo.inference.detector import check_tile
from zoo.inference.predictor import check_threshold
from zoo.inspection import outputs
from zoo.inspection.boxes import open_box_tables
from zoo.inspection.cracks import check_scale, measure
from zoo.inspection.findings import Box, Finding, Totals
from zoo.inspection.inputs import find_photos
from zoo.inspection.report import Report, picture
from zoo.inspection.tables import open_tables
from zoo.loading import build_predictor
from zoo.parallel import available_cores, map_photos
from zoo.pretrained import open_model


class Survey:
    """One inspection. Creating it checks the whole call and claims `out`; `run` does the work."""

    def __init__(
        self,
        paths: Sequence[Path],
        out: Path,
        model: str,
        mm_per_pixel: float | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        tile: int | None = None,
    ):
        check_scale(mm_per_pixel)
        self.inputs = find_photos(paths)
        stored = open_model(model)
        self.config, self._tile = stored.config, tile
        check_tile(tile, self.config)
        self.out, self.mm_per_pixel, self.totals = out.expanduser(), mm_per_pixel, Totals()
        self._threshold = check_threshold(stored.config.threshold if threshold is None else threshold)
        self._threads = threads or available_cores()
        self._predictor = build_predictor(stored, self._threads)
        self._settings = {
            "crackzoo": __version__,
            "date": date.today().isoformat(),
            "model": stored.name,
            "task": self.config.task,
            "classes": self.config.classes,
            "tile": tile,
            "weights_sha256": stored.weights_sha256,
            "threshold": self._threshold,
            "mm_per_pixel": mm_per_pixel,
        }
        outputs.claim(self.out, self._settings)

    @property
    def detects(self) -> bool:
        """Whether the model gives boxes, and not masks."""
        return self.config.task == "detection"

    def _segment(self, name: str, mask_path: Path) -> Finding:
        result = self._predictor.predict(self.inputs.photos[name], self._threshold)
        cracks = measure(result.mask, result.image, self.mm_per_pixel)
        mask_path.parent.mkdir(parents=True, exist_ok=True)
        with staged(mask_path) as temporary:
            temporary.write_bytes(encode_mask(result.mask))
        height, width = result.mask.shape
        return Finding(
            name, "", width, height, cracks, picture(partial(overlay, result.image, result.mask), bool(cracks))
        )

    def _detect(self, name: str) -> Finding:
        result = self._predictor.predict(self.inputs.photos[name], self._threshold, tile=self._tile)
        rows = zip(result.labels, result.scores.tolist(), result.boxes.tolist(), strict=True)
        boxes, (height, width) = [Box(label, score, *corners) for label, score, corners in rows], result.image.shape[:2]
        return Finding(name, "", width, height, [], picture(partial(result.draw, captions=False), bool(boxes)), boxes)

    def _inspect(self, name: str) -> Finding:
        path, mask_path = self.inputs.photos[name], self.out / outputs.MASKS / f"{name}.png"
        try:
            return self._detect(name) if self.detects else self._segment(name, mask_path)
        except ImageError as error:
            problem = str(error)
        except PredictionError as error:
            problem = f"Cannot inspect {path}: {error}"
        except MemoryError:
            problem = f"Cannot inspect {path}: there is not enough memory. Cut it into parts."
        except OSError as error:
            problem = f"Cannot write the mask of {path} ({error.strerror})."
        if not self.detects:
            with suppress(OSError):
                mask_path.unlink()  # an earlier run's mask would pass for this one's
        return Finding(name, problem.replace(str(path), name))  # a report is passed on, so it holds no local paths

    def _pixels(self, name: str) -> int:
        with suppress(ImageError):  # it fails again, by name, when its turn comes
            return count_pixels(self.inputs.photos[name])
        return 0

    def run(self) -> Iterator[Finding]:
        """Inspect each photo, in order. The tables and the report appear once the last finding has been taken."""
        tables = partial(open_box_tables, classes=self.config.classes) if self.detects else open_tables
        with TemporaryFile(dir=self.out) as spool, tables(self.out, self.mm_per_pixel) as add_rows:
            report = Report(spool)
            for finding in map_photos(self._inspect, self.inputs.photos, self._pixels, self._threads):
                add_rows(finding)
                report.add(finding)
                self.totals.add(finding)
                yield finding
            report.write(self.out / outputs.REPORT, self.totals, self._settings)
        outputs.record(self.out, self._settings)
