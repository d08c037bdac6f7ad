"""The files of a run, in the model folder that it writes."""

from pathlib import Path

from crackzoo_hub import CONFIG, GRAPH, WEIGHTS
from zoo.data.opening import SAVED_SPLIT
from zoo.errors import UsageError

RUN, SPLIT = SAVED_SPLIT.parts
RECIPE, ORIGIN, LAST, BEST = "recipe.yaml", "origin.json", "last.ckpt", "best.ckpt"


def check_unused(out: Path) -> None:
    """Refuse a folder in which a fresh run would replace a model or a checkpoint."""
    if out.is_file():
        raise UsageError(f"{out} is a file. Name a folder with -o.")
    names = (f"{RUN}/{LAST}", f"{RUN}/{BEST}", CONFIG, WEIGHTS, GRAPH)
    if held := [name for name in names if (out / name).exists()]:
        raise UsageError(f"{out} already holds {held[0]}. Choose another folder, or go on with --resume.")
