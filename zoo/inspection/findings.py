"""What an inspection learns of one photo, and of all of them."""

from collections import Counter
from dataclasses import dataclass, field

from zoo.inspection.cracks import Crack
from zoo.inspection.grading import SEVERITIES


@dataclass(frozen=True)
class Box:
    """One piece of damage that a detector found."""

    label: str
    score: float
    left_px: float
    top_px: float
    right_px: float
    bottom_px: float

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height in pixels."""
        return self.right_px - self.left_px, self.bottom_px - self.top_px


@dataclass(frozen=True)
class Finding:
    """One photo's cracks, longest first; boxes, best first; or classes; or why it failed. `picture` is a JPEG."""

    name: str
    error: str = ""
    width: int = 0
    height: int = 0
    cracks: list[Crack] = field(default_factory=list)
    picture: bytes = b""
    boxes: list[Box] = field(default_factory=list)
    probabilities: dict[str, float] = field(default_factory=dict)

    @property
    def label(self) -> str | None:
        """The likeliest class, if a classifier looked."""
        return max(self.probabilities, key=self.probabilities.__getitem__, default=None)

    @property
    def length_px(self) -> float:
        """The length of all its cracks."""
        return sum(crack.length_px for crack in self.cracks)

    @property
    def max_width_px(self) -> float | None:
        """The width of its widest crack."""
        return max((crack.max_width_px for crack in self.cracks), default=None)

    @property
    def cracked_share(self) -> float:
        """The cracks' length times mean width, as a share of the photo."""
        return sum(crack.length_px * crack.mean_width_px for crack in self.cracks) / max(self.width * self.height, 1)

    @property
    def severity(self) -> str | None:
        """That of its worst crack."""
        return max((crack.severity for crack in self.cracks if crack.severity), key=SEVERITIES.index, default=None)

    @property
    def badness(self) -> tuple[int, float]:
        """What the report sorts by: severity, then the share that is cracked or boxed; or a classifier's doubt."""
        if self.probabilities:
            return -1, -max(self.probabilities.values())
        boxed = sum(box.score * box.size[0] * box.size[1] for box in self.boxes) / max(self.width * self.height, 1)
        return (SEVERITIES.index(self.severity) if self.severity else -1, self.cracked_share + boxed)


@dataclass
class Totals:
    """Running sums over findings."""

    inspected: int = 0
    failed: int = 0
    cracked: int = 0
    cracks: int = 0
    length_px: float = 0.0
    labels: Counter[str] = field(default_factory=Counter)

    def add(self, finding: Finding) -> None:
        """Count one more photo."""
        self.inspected += not finding.error
        self.failed += bool(finding.error)
        self.cracked += bool(finding.cracks or finding.boxes)
        self.labels.update([finding.label] if finding.label else [box.label for box in finding.boxes])
        self.cracks += len(finding.cracks)
        self.length_px += finding.length_px
