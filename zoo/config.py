"""What a model carries beside its weights."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

TASKS = ("segmentation", "detection", "classification")
INPUTS = ("rgb", "ir", "msx", "fused", "rgbt")
# The segmenters that are not networks, by their modules. All but the block classifier work unfitted.
CLASSICAL = {
    "adaptive-threshold": "baselines:AdaptiveThreshold",
    "block-classifier": "block_classifier:BlockClassifier",
    "fuzzy-som": "fuzzy_som:FuzzySom",
    "ridge-filter": "baselines:RidgeFilter",
}
ROAD_DAMAGE = ("longitudinal", "transverse", "alligator", "pothole", "repair")
# The nine classes of the thermal paper.
PAVEMENT_FEATURES = (
    "alligator crack",
    "joint",
    "longitudinal crack",
    "manhole",
    "oil marking",
    "pothole",
    "road marking",
    "shadow",
    "transverse crack",
)
DETECTOR_SIDE, LARGEST_TILE = 352, 4096
NEW_HEAD_SHARE = 25.0  # of the learning rate, for a head with new classes on a trained body


def describe_budget(training: dict[str, Any]) -> str:
    """A config's `training` in a few words, with that of the model that it started from."""
    match training:
        case {"samples": int(samples), "seconds": int(seconds) | float(seconds), "hardware": str(hardware)}:
            earlier = f", after {training['after']}" if "after" in training else ""
            return f"{samples:,} crops in {seconds / 60:.0f} min on {hardware}{earlier}"
        case {"photos": int(photos)}:
            return f"{photos:,} labelled photos"
    return ""


@dataclass(frozen=True)
class TrainingData:
    """A set whose training rows the weights have seen, with its credit and terms."""

    name: str
    authors: str
    source: str
    terms: str


IMAGENET = TrainingData(
    "imagenet-1k", "Russakovsky et al. 2015, through a pretrained backbone", "https://image-net.org", "non-commercial"
)
UNNAMED_DATA = TrainingData("unnamed", "whoever trained this model", "not recorded", "none stated")


@dataclass(frozen=True)
class Score:
    """What `crackzoo evaluate` measured for these very weights on one split of a named set."""

    data: str
    split: str
    images: int
    metrics: dict[str, float]


@dataclass(frozen=True)
class ModelConfig:
    """Everything but the weights that is needed to rebuild and use a model.

    Attributes:
        architecture: A registered name.
        options: The architecture's keywords, with every default filled in.
        classes: A name for each output channel. A segmenter's mask is made of those with "crack" in the name.
        input: What the network sees of a file, one of `INPUTS`. All but "rgb" need a thermal image.
        threshold: The probability from which a pixel counts as crack, or a box is kept.
        tile: The longest side, in pixels, that goes through the network in one piece. A detector resizes each photo
            to the area of a square of this side, and a classifier to that square.
        overlap: Pixels that a segmenter's neighbouring tiles share.
        stride: Tiles are padded to a multiple of this.
        training_data: The sets that it was trained on, earlier runs included.
        training: The latest run: its recipe, steps, samples, seconds and hardware, and what it came `after`.
        scores: Shown on the card. They are dropped when the weights or the settings change.
        overview: A segmenter also looks at the photo at a quarter of its size, and keeps the wide cracks that it rates
            this or more there. 0 turns that off.
        scales: A segmenter averages its answers for the photo at these shares of its size.
    """

    architecture: str
    task: str = "segmentation"
    options: dict[str, Any] = field(default_factory=dict)
    classes: tuple[str, ...] = ("crack",)
    input: str = "rgb"
    threshold: float = 0.5
    tile: int = 1024
    overlap: int = 128
    stride: int = 32
    training_data: tuple[TrainingData, ...] = ()
    training: dict[str, Any] = field(default_factory=dict)
    scores: tuple[Score, ...] = ()
    overview: float = 0.0
    scales: tuple[float, ...] = (1.0,)

    def __post_init__(self) -> None:
        sizes = (self.stride, self.overlap, self.tile)
        if not (
            isinstance(self.architecture, str) and isinstance(self.options, dict) and isinstance(self.training, dict)
        ):
            raise ValueError("architecture must be a name, and options and training must be mappings")
        if (
            self.task not in TASKS
            or self.input not in INPUTS
            or (self.input == "rgbt" and self.task != "classification")
        ):
            raise ValueError(f"this release has no {self.task} models for {self.input} input")
        if not self.classes or not all(isinstance(name, str) for name in self.classes):
            raise ValueError("classes must be one or more names")
        if self.task == "classification" and len(self.classes) < 2:
            raise ValueError("a classifier needs two or more classes")
        if self.task == "segmentation" and not self.crack_channels:
            raise ValueError(f'one of the class names must contain "crack", but they are {list(self.classes)}')
        if not all(isinstance(text, str) for data in self.training_data for text in vars(data).values()):
            raise ValueError("the entries of training_data must be text")
        if not all(0 <= value <= 1 for score in self.scores for value in dict(score.metrics).values()):
            raise ValueError("scores must be from 0 to 1")
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"the threshold must be from 0 to 1, not {self.threshold}")
        if not 0 <= self.overview <= 1:
            raise ValueError(f"overview must be from 0 to 1, not {self.overview}")
        if not (1 <= len(self.scales) <= 8 and all(0.1 <= scale <= 2 for scale in self.scales)):
            raise ValueError(f"scales must be 1 to 8 numbers from 0.1 to 2, not {list(self.scales)}")
        if not all(isinstance(size, int) and size > 0 and size % self.stride == 0 for size in sizes):
            raise ValueError("tile and overlap must be positive multiples of the stride")
        if not 4 * self.overlap * (self.task == "segmentation") <= self.tile <= LARGEST_TILE:
            raise ValueError(f"the tile must be from four times the overlap to {LARGEST_TILE}")

    @property
    def is_classical(self) -> bool:
        """Whether it is one of the methods that are not networks."""
        return self.architecture in CLASSICAL

    @property
    def block(self) -> int | None:
        """The side in pixels of the blocks that it marks whole, or None if it marks single pixels."""
        return self.options["block"] if self.architecture == "block-classifier" else None

    @property
    def crack_channels(self) -> list[int]:
        """The output channels that are cracks, and not joints or spalling."""
        return [channel for channel, name in enumerate(self.classes) if "crack" in name.lower()]

    def to_dict(self) -> dict[str, Any]:
        """JSON-safe values."""
        return asdict(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Raises `KeyError`, `TypeError` or `ValueError` for anything else."""
        if missing := cls.__dataclass_fields__.keys() - values.keys() - {"overview", "scales"}:
            raise KeyError(", ".join(sorted(missing)))
        sets = tuple(TrainingData(**each) for each in values["training_data"])
        scores = tuple(Score(**each) for each in values["scores"])
        parsed: dict[str, Any] = {"classes": tuple(values["classes"]), "training_data": sets, "scores": scores}
        parsed["scales"] = tuple(values.get("scales", cls.scales))
        return cls(**values | parsed)
