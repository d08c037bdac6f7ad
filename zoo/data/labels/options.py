"""The choices that an export can leave open."""

from dataclasses import dataclass, field
from typing import Literal

Format = Literal["masks", "coco", "labelme", "cvat", "yolo", "voc", "folders"]
DrawnOn = Literal["upright", "stored"]
Unlabelled = Literal["clean", "skip"]

LINE_WIDTH = 3.0  # px


@dataclass
class LabelOptions:
    """How to read a user's labels.

    Attributes:
        format: Which labels to read, where a folder has several kinds.
        classes: The classes to keep, each "name" or "name=new name". A mask's tones are named "2" or "#ff0000".
        line_width: The width in pixels at which lines are drawn.
        unlabelled: What a photo without labels is: "clean", free of cracks, or to "skip". By default only those that
            the format declares to be empty are clean.
        drawn_on: Whether labels were drawn on "upright" photos, or on "stored" pixels before EXIF turns them.
        input: What a network sees of each file, as in a model's config. The default is "rgb".
        blocks: Cut each class's folder into this many runs of consecutive photos, each of which a split keeps whole.
    """

    format: Format | None = None
    classes: list[str] = field(default_factory=list)
    line_width: float = LINE_WIDTH
    unlabelled: Unlabelled | None = None
    drawn_on: DrawnOn | None = None
    input: str | None = None
    blocks: int = 0
