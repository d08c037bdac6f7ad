"""`crackzoo compare`."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from zoo.cli import options
from zoo.config import INPUTS
from zoo.errors import UsageError


def _model_names(models: str | None) -> list[str]:
    if not (ends := re.fullmatch(r"b([0-7])-b([0-7])", models or "")):
        return options.listed(models)
    first, last = sorted(map(int, ends.groups()))
    return [f"efficientnet-b{size}" for size in range(first, last + 1)]


def compare(
    data: Annotated[str, typer.Option(help="A folder with a folder for each class, or thermal-ufersa.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The folder for the tables. Finished folds there are reused.")
    ],
    overrides: Annotated[
        list[str] | None, typer.Argument(metavar="[OVERRIDES]", help="--key.path=value, for every run.")
    ] = None,
    inputs: Annotated[str, typer.Option(help=f'Some of {",".join(INPUTS)}; or "all".')] = "rgb",
    models: Annotated[
        str | None, typer.Option(help='Trained models or architectures, with commas; or EfficientNets, as "b0-b7".')
    ] = None,
    pretrained_backbone: options.PretrainedBackbone = False,
    folds: Annotated[int, typer.Option(min=1, max=20, help="From 3, or 1 for a single 60:20:20 split.")] = 5,
    blocks: options.Blocks = 0,
    classes: options.Classes = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Of each run. Default: scaled to the data.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Of the folds and the training.")] = 0,
    data_root: options.DataRoot = None,
    imports: options.Imports = None,
) -> None:
    """Cross-validate a classifier on your photos, for several inputs or architectures side by side."""
    from zoo.cli.train import quieten_lightning
    from zoo.data.catalog import ROOT_VARIABLE
    from zoo.data.labels.options import LabelOptions
    from zoo.data.opening import open_data
    from zoo.pretrained import DEFAULT_MODELS
    from zoo.training.comparison import PAGE, Comparison

    kinds = list(INPUTS) if inputs == "all" else options.listed(inputs)
    if not kinds or set(kinds) - set(INPUTS) or folds == 2:
        raise UsageError(f"--inputs takes some of {', '.join(INPUTS)}, and --folds takes 1, or 3 or more.")
    options.import_all(imports)
    if data_root:
        os.environ[ROOT_VARIABLE] = str(data_root)
    names = _model_names(models)
    # Checking the files for the input that needs the most of them finds any fault before training starts.
    labels = LabelOptions(
        classes=options.listed(classes), input=kinds[0] if len(kinds) == 1 else "fused", blocks=blocks
    )
    opened = open_data(data, data_root, labels, options.progress, "classification")
    if isinstance(opened, str):
        raise UsageError(
            f"{data} has its own split. Use crackzoo train, or name a folder with a folder for each class."
        )
    extra = [*["--model.pretrained_backbone=true"] * pretrained_backbone, *(overrides or ())]
    comparison = Comparison(
        opened, labels, names or [DEFAULT_MODELS["classification"]], kinds, folds, seed, steps, extra, out.expanduser()
    )
    typer.echo("\n".join([comparison.splits[0].summary(), *comparison.splits[0].notes]), err=True)
    quieten_lightning()
    for entrant, fold in comparison.run():
        right, count = entrant.folds[-1].trace(), entrant.folds[-1].sum()
        typer.echo(f"{entrant.model} on {entrant.input}, fold {fold}: {right} of {count} right", err=True)
    typer.echo(f"{(comparison.out / PAGE).read_text('utf-8')}\nWrote {comparison.out / PAGE}")
