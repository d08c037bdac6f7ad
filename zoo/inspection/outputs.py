"""The folder that an inspection writes, and what keeps it from harming other files."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from zoo.errors import UsageError

REPORT, IMAGES, CRACKS, MASKS = "report.html", "images.csv", "cracks.csv", "masks"
SETTINGS = "crackzoo-inspection.json"  # also marks the folder as ours
BOXES, COCO = "boxes.csv", "boxes.coco.json"
WRITTEN = {
    "segmentation": (REPORT, IMAGES, CRACKS, MASKS),
    "detection": (REPORT, IMAGES, BOXES, COCO),
    "classification": (REPORT, IMAGES),
}
OUTPUTS = {SETTINGS, *WRITTEN["segmentation"], *WRITTEN["detection"]}


def is_output(path: Path) -> bool:
    """Whether `path` is itself one of the things that an inspection, this or an earlier one, wrote."""
    return path.name in OUTPUTS and (path.parent / SETTINGS).is_file()


def is_within_output(path: Path) -> bool:
    """Whether `path`, with links followed, is or lies in something that an inspection wrote."""
    real = Path(os.path.realpath(path))
    return any(map(is_output, (real, *real.parents)))


def _task_of(out: Path) -> str | None:
    with suppress(OSError, ValueError, AttributeError):
        return str(json.loads((out / SETTINGS).read_bytes()).get("task", "segmentation"))
    return None


def claim(out: Path, settings: dict[str, Any]) -> None:
    """Make `out` ready to write to, or refuse before any work is done. Only an earlier inspection is replaced."""
    own = WRITTEN[settings["task"]]
    held = [name for name in own if os.path.lexists(out / name)]
    if held and not (out / SETTINGS).is_file():
        raise UsageError(f"{out} holds {', '.join(held)}, which no inspection wrote. Choose another folder with -o.")
    if REPORT in held and _task_of(out) not in (None, settings["task"]):
        raise UsageError(f"{out} holds an inspection by another kind of model. Choose another folder with -o.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name in held:
            if not (out / name).is_dir():
                (out / name).open("ab").close()  # fails while Excel has it open
        if not (out / SETTINGS).is_file():
            record(out, settings)
    except OSError as error:
        raise UsageError(
            f"Cannot write {error.filename} ({error.strerror}). Close it if it is open, or choose another folder."
        ) from error


def record(out: Path, settings: dict[str, Any]) -> None:
    """Write down the model and scale that the folder's results come from."""
    (out / SETTINGS).write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
