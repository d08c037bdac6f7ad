"""`crackzoo data check`."""

from pathlib import Path
from typing import Annotated

import typer

from zoo.cli import options
from zoo.data.labels.options import LINE_WIDTH


def check(
    path: Annotated[Path, typer.Argument(help="Your labelled photos: the export's folder, or its label file.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the contact sheet.")] = Path(),
    task: options.Task = None,
    input: options.Input = None,
    blocks: options.Blocks = 0,
    label_format: options.LabelFormat = None,
    classes: options.Classes = None,
    line_width: options.LineWidth = LINE_WIDTH,
    unlabelled: options.Unlabelled = None,
    drawn_on: options.DrawnOn = None,
    split_file: options.SplitFile = None,
) -> None:
    """Read labelled photos as training would, list what is wrong, and draw a contact sheet."""
    from zoo.data.contact_sheet import save_contact_sheet
    from zoo.data.labels.folder import CONTACT_SHEET
    from zoo.data.labels.reading import read_labelled

    labels = options.label_options(label_format, classes, line_width, unlabelled, drawn_on, input, blocks)
    data = read_labelled(path, labels, options.progress, task).divided(listed=split_file)
    out.mkdir(parents=True, exist_ok=True)
    save_contact_sheet(data, out / CONTACT_SHEET)
    lines = [data.summary(), *(f"Note: {note}" for note in data.notes), *(f"Problem: {p}" for p in data.problems)]
    typer.echo("\n".join([*lines, f"{len(data.problems) or 'No'} problem(s). Look at {out / CONTACT_SHEET}"]))
    raise typer.Exit(1 if data.problems else 0)
