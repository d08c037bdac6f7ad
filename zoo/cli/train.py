"""`crackzoo train`."""

import logging
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from zoo.cli.options import DataRoot


def train(
    context: typer.Context,
    recipe: Annotated[str, typer.Argument(help="A YAML file, or the name of a released model to train again.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model folder to write.")],
    data_root: DataRoot = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint in OUT.")] = False,
) -> None:
    from zoo.training import runs, recipes

    overrides = [*context.args, "--trainer.enable_progress_bar=false"]
    if resume:
        runs.resume(out, overrides)
    else:
        runs.start(runs.Request(recipes.find_recipe(recipe), overrides, recipe), out)
