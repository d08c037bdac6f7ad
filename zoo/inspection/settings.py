"""Everything that an inspection's results depend on, but for its inputs."""

import json
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Any

from zoo import __version__
from zoo.config import ModelConfig
from zoo.errors import UsageError
from zoo.inference.classifier import check_no_threshold
from zoo.inference.detector import check_tile
from zoo.inference.predictor import check_threshold
from zoo.inspection import grading
from zoo.inspection.scale_sources import ScaleRequest
from zoo.pretrained import StoredModel


def digest(*values: Any) -> str:
    """Of JSON-safe values."""
    return sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Settings:
    """A model, and what the user asked of it. Creating it checks that the two suit each other.

    Attributes:
        scale: For the inputs that no table lists.
        stride: A video is searched in one frame of this many.
    """

    model: StoredModel
    asked_threshold: float | None = None
    tile: int | None = None
    heat_maps: bool = False
    stages: bool = False
    scale: ScaleRequest = field(default_factory=ScaleRequest)
    standard: grading.Standard = grading.STANDARDS["ltpp"]
    travel_deg: float = 0
    stride: int = 1

    def __post_init__(self) -> None:
        config = self.config
        check_tile(self.tile, config)
        grading.check_travel(self.travel_deg)
        if config.task == "classification":
            check_no_threshold(self.asked_threshold)
        elif self.heat_maps:
            raise UsageError("--heat-maps is for classifiers. Leave it out.")
        if self.stages and not config.is_classical:
            raise UsageError("--stages is for the classical methods, such as fuzzy-som. Leave it out.")
        check_threshold(self.asked_threshold or 0)

    @property
    def config(self) -> ModelConfig:
        """The model's."""
        return self.model.config

    @property
    def threshold(self) -> float | None:
        """The one that is used. A classifier has none."""
        own = None if self.config.task == "classification" else self.config.threshold
        return own if self.asked_threshold is None else self.asked_threshold

    def finding_key(self) -> str:
        """Changes with whatever changes a mask, a box or a class."""
        config = self.config
        model = (self.model.weights_sha256, config.architecture, config.options, config.classes, config.input)
        passes = (config.tile, config.overlap, config.overview, config.scales)
        return digest(__version__, model, *passes, self.threshold, self.tile)

    def measuring_key(self, scale: ScaleRequest, is_video: bool) -> str:
        """Changes with whatever else changes an input's results."""
        drawn = (self.heat_maps, self.stages, is_video and self.stride)
        return digest(asdict(scale), asdict(self.standard), self.travel_deg, drawn)

    def to_dict(self) -> dict[str, Any]:
        """What the output folder and the report record."""
        return {
            "crackzoo": __version__,
            "model": self.model.name,
            "task": self.config.task,
            "classes": list(self.config.classes),
            "input": self.config.input,
            "tile": self.tile,
            "heat_maps": self.heat_maps,
            "weights_sha256": self.model.weights_sha256,
            "threshold": self.threshold,
            "mm_per_pixel": self.scale.mm_per_pixel,
            "marker_mm": self.scale.marker_mm,
            "distance_m": self.scale.distance_m,
            "standard": str(self.standard),
            "travel_deg": self.travel_deg,
            "stride": self.stride,
        }
