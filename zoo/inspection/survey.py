"""Inspecting many inputs, and redoing only those whose results no longer hold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from statistics import median_low

from crackzoo_hub.staging import staged
from zoo.errors import ImageError, PredictionError
from zoo.imaging.maps import is_map
from zoo.imaging.pairs import INFRARED, VISIBLE, partner
from zoo.imaging.video import VIDEO_SUFFIXES
from zoo.inspection import outputs
from zoo.inspection.deliverables import deliver
from zoo.inspection.examining import Job, examine_photo
from zoo.inspection.filming import examine_video
from zoo.inspection.findings import Finding, Kind, Totals
from zoo.inspection.inputs import find_photos
from zoo.inspection.mapping import SIDE as MAP_SIDE
from zoo.inspection.mapping import examine_map
from zoo.inspection.records import Record, Records, identify
from zoo.inspection.report import picture
from zoo.inspection.scale_sources import read_scales
from zoo.inspection.settings import Settings, digest
from zoo.inspection.shards import Receipt, Shard, withdraw_receipts
from zoo.loading import build_predictor
from zoo.parallel import PIXEL_BUDGET, available_cores, map_photos, pixels_if_known

SAMPLED = 15  # inputs whose sizes decide how the cores are shared
_EXAMINERS = {"photo": examine_photo, "map": examine_map, "video": examine_video}


class Survey:
    """One inspection, or one shard of it. Creating it checks the whole call and claims `out`; `run` does the work.

    Attributes:
        names: Its own inputs.
        unknown: The names in the table of scales that are no input's.
        kept: Those whose results from an earlier run still held.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        out: Path,
        settings: Settings,
        scales: Path | None = None,
        shard: Shard | None = None,
        threads: int | None = None,
        device: str = "cpu",
    ):
        config = settings.config
        self._takes_videos = config.input == "rgb" and config.task != "classification"
        marks_pixels = config.task == "segmentation" and not config.block
        self._takes_maps = config.input == "rgb" and marks_pixels
        self.inputs = find_photos(paths, config.input, self._takes_videos)
        self.names = shard.share(list(self.inputs.photos)) if shard else list(self.inputs.photos)
        self._scales, self.unknown = read_scales(scales.expanduser(), self.inputs.photos) if scales else ({}, [])
        self._unlisted = replace(settings.scale, listed=False) if scales else settings.scale
        self.out, self.totals, self.kept = out.expanduser(), Totals(), list[str]()
        self._settings, self._shard, self._records = settings, shard, Records(self.out)
        self._threads = threads or available_cores()
        self._predictor = build_predictor(settings.model, self._threads - self._at_once() + 1, device)
        self._finding_key = settings.finding_key()
        outputs.claim(self.out, settings.to_dict())

    def _kind(self, name: str) -> Kind:
        if self._takes_videos and self.inputs.photos[name].suffix.lower() in VIDEO_SUFFIXES:
            return "video"
        return "map" if self._takes_maps and is_map(self.inputs.photos[name]) else "photo"

    def _at_once(self) -> int:
        """How many pictures will be in work at a time. A core each is fastest; the network shares the rest."""
        fitting = []
        for name in self.names[:: len(self.names) // SAMPLED + 1]:
            if (kind := self._kind(name)) == "photo":
                fitting.append(min(PIXEL_BUDGET // max(pixels_if_known(self.inputs.photos[name]), 1), len(self.names)))
            else:
                fitting.append(self._threads if kind == "video" else PIXEL_BUDGET // MAP_SIDE**2)
        return max(min(self._threads, median_low(fitting or [1])), 1)

    def _files_of(self, path: Path) -> list[Path]:
        """An input's file, and for a thermal model the other of its pair."""
        roles = () if self._settings.config.input == "rgb" else ((VISIBLE, INFRARED), (INFRARED, VISIBLE))
        return [path, *filter(None, (partner(path, *pair) for pair in roles))]

    def _update(self, name: str, kind: Kind, earlier: Record | None) -> Finding:
        path, records, scale = self.inputs.photos[name], self._records, self._scales.get(name, self._unlisted)
        stamps, hashes = identify(self._files_of(path), earlier)
        record = Record(
            Finding(name), stamps, hashes, self._finding_key, self._settings.measuring_key(scale, kind == "video")
        )
        same = bool(
            earlier
            and hashes
            and (earlier.hashes, earlier.finding_key) == (hashes, record.finding_key)
            and records.is_whole(earlier)
        )
        if earlier and same and earlier.measuring_key == record.measuring_key:
            if earlier.stamps != stamps:
                records.write(replace(earlier, stamps=stamps))
            self.kept.append(name)
            return earlier.finding
        records.forget(name)
        job = Job(name, path, self.out, self._settings, scale, self._predictor, self._threads, same)
        finding, draw, files = _EXAMINERS[kind](job)
        with staged(thumbnail := self.out / records.place(name, ".jpg")) as new:
            new.write_bytes(picture(draw, bool(finding.cracks or finding.boxes)))
        sizes = {file.relative_to(self.out).as_posix(): file.stat().st_size for file in (*files, thumbnail)}
        records.write(replace(record, finding=finding, files=sizes))
        return finding

    def _inspect(self, name: str, kind: Kind = "photo") -> Finding:
        path = self.inputs.photos[name]
        try:
            return self._update(name, kind, self._records.read(name))
        except ImageError as error:
            problem = str(error)
        except PredictionError as error:
            problem = f"Cannot inspect {path}: {error}"
        except MemoryError:
            problem = f"Cannot inspect {path}: there is not enough memory. Cut it into parts."
        except OSError as error:
            problem = f"Cannot write the results of {path} ({error.strerror})."
        for stale in outputs.files_of(self.out, name):
            with suppress(OSError):
                stale.unlink()  # an earlier run's would pass for this one's
        finding = Finding(name, problem.replace(str(path), name))  # a report is passed on, so it holds no local paths
        self._records.write(Record(finding))
        return finding

    def _findings(self) -> Iterator[Finding]:
        """Photos share the cores. A map or a video shares them among its own windows or frames."""
        for kind, names in groupby(self.names, self._kind):
            if kind == "photo":
                yield from map_photos(
                    self._inspect, names, lambda n: pixels_if_known(self.inputs.photos[n]), self._threads
                )
            else:
                yield from (self._inspect(name, kind) for name in names)

    def run(self) -> Iterator[Finding]:
        """Inspect each input, in order. The tables and the report, or a shard's receipt, come after the last."""
        settings, shard = self._settings.to_dict(), self._shard
        withdraw_receipts(self.out, shard)
        if not shard:
            yield from deliver(self._findings(), self.out, settings, self.totals)
            return
        for finding in self._findings():
            self.totals.add(finding)
            yield finding
        scales = {name: asdict(scale) for name, scale in self._scales.items()}
        survey = digest(list(self.inputs.photos), self._finding_key, settings, scales)
        Receipt(shard.number, shard.count, survey, settings, list(self.names)).write(self.out)
