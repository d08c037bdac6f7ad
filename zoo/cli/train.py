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
    devices: Annotated[int | None, typer.Option(min=1, help="GPUs, or CPU processes, to train on.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint in OUT.")] = False,
) -> None:
    """Train a model from a recipe. Any value in it can be overridden, as in --trainer.max_steps=100."""
    from zoo import training

    # Lightning's notices about how crackzoo calls it are nothing that a user can act on.
    warnings.filterwarnings(
        "ignore", "LightningCLI's args|Checkpoint directory|.*LeafSpec|.*does not have many workers"
    )
    logging.getLogger("lightning.pytorch.utilities.rank_zero").addFilter(lambda entry: "Tip:" not in entry.getMessage())
    overrides = list(context.args)
    if data_root:
        overrides.append(f"--data.root={data_root}")
    if devices:
        overrides.append(f"--trainer.devices={devices}")
    if not sys.stdout.isatty():
        overrides.insert(0, "--trainer.enable_progress_bar=false")
    if model := training.train(recipe, out, overrides, resume):
        typer.echo(f"Saved {out}, with the threshold {model.config.threshold:g}.")
