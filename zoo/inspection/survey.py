"""Inspecting many photos: masks or boxes, tables and the report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from crackzoo_hub.staging import staged
from zoo import __version__
from zoo.errors import ImageError, PredictionError, UsageError
from zoo.imaging.masks import encode_mask
from zoo.imaging.overlay import overlay
from zoo.inference.classifier import check_no_threshold
from zoo.inference.detector import check_tile
from zoo.inference.predictor import check_threshold
from zoo.inspection import outputs
from zoo.inspection.boxes import open_box_tables
from zoo.inspection.cracks import check_scale, measure
from zoo.inspection.findings import Box, Finding, Totals
from zoo.inspection.inputs import find_photos
from zoo.inspection.report import Report, picture
from zoo.inspection.tables import open_class_table, open_tables
from zoo.loading import build_predictor
from zoo.parallel import available_cores, map_photos, pixels_if_known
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
        heat_maps: bool = False,
    ):
        check_scale(mm_per_pixel)
        stored = open_model(model)
        self.inputs = find_photos(paths, stored.config.input)
        self.config, self._tile, self._heat_maps = stored.config, tile, heat_maps
        check_tile(tile, self.config)
        self.out, self.mm_per_pixel, self.totals = out.expanduser(), mm_per_pixel, Totals()
        self._threshold: float | None = check_threshold(stored.config.threshold if threshold is None else threshold)
        if self.config.task == "classification":
            check_no_threshold(threshold)
            self._threshold = None
        elif heat_maps:
            raise UsageError("--heat-maps is for classifiers. Leave it out.")
        self._threads = threads or available_cores()
        self._predictor = build_predictor(stored, self._threads)
        self._settings = {
            "crackzoo": __version__,
            "date": date.today().isoformat(),
            "model": stored.name,
            "task": self.config.task,
            "classes": self.config.classes,
            "input": self.config.input,
            "tile": tile,
            "heat_maps": heat_maps,
            "weights_sha256": stored.weights_sha256,
            "threshold": self._threshold,
            "mm_per_pixel": mm_per_pixel,
        }
        outputs.claim(self.out, self._settings)

    def _segment(self, name: str, mask_path: Path) -> Finding:
        result = self._predictor.predict(self.inputs.photos[name], self._threshold)
        cracks = measure(result.mask, result.image if self.config.input == "rgb" else None, self.mm_per_pixel)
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

    def _classify(self, name: str) -> Finding:
        result = self._predictor.predict(self.inputs.photos[name])
        drawn, (height, width) = picture(partial(result.draw, heat_map=self._heat_maps), False), result.image.shape[:2]
        return Finding(
            name,
            "",
            width,
            height,
            [],
            drawn,
            [],
            dict(zip(result.classes, result.probabilities.tolist(), strict=True)),
        )

    def _inspect(self, name: str) -> Finding:
        path, mask_path = self.inputs.photos[name], self.out / outputs.MASKS / f"{name}.png"
        try:
            if self.config.task == "segmentation":
                return self._segment(name, mask_path)
            return self._detect(name) if self.config.task == "detection" else self._classify(name)
        except ImageError as error:
            problem = str(error)
        except PredictionError as error:
            problem = f"Cannot inspect {path}: {error}"
        except MemoryError:
            problem = f"Cannot inspect {path}: there is not enough memory. Cut it into parts."
        except OSError as error:
            problem = f"Cannot write the mask of {path} ({error.strerror})."
        if self.config.task == "segmentation":
            with suppress(OSError):
                mask_path.unlink()  # an earlier run's mask would pass for this one's
        return Finding(name, problem.replace(str(path), name))  # a report is passed on, so it holds no local paths

    def _tables(self) -> AbstractContextManager[Callable[[Finding], None]]:
        if self.config.task == "segmentation":
            return open_tables(self.out, self.mm_per_pixel)
        if self.config.task == "detection":
            return open_box_tables(self.out, self.mm_per_pixel, self.config.classes)
        return open_class_table(self.out, self.config.classes)

    def run(self) -> Iterator[Finding]:
        """Inspect each photo, in order. The tables and the report appear once the last finding has been taken."""
        photos = self.inputs.photos
        with TemporaryFile(dir=self.out) as spool, self._tables() as add_rows:
            report = Report(spool)
            for finding in map_photos(self._inspect, photos, lambda name: pixels_if_known(photos[name]), self._threads):
                add_rows(finding)
                report.add(finding)
                self.totals.add(finding)
                yield finding
            report.write(self.out / outputs.REPORT, self.totals, self._settings)
        outputs.record(self.out, self._settings)
