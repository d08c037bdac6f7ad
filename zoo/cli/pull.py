"""`crackzoo pull`."""

from pathlib import Path
from typing import Annotated

import typer

from zoo.cli.options import Revision


def pull(
    repo: Annotated[str, typer.Argument(help="A Hub repo, owner/name.")],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Also copy the model to this folder.")] = None,
    revision: Revision = None,
    force: Annotated[bool, typer.Option("--force", help="Replace another model or card in OUT.")] = False,
) -> None:
    """Download a model from the Hugging Face Hub into the cache, and print its folder."""
    from zoo.pretrained import HUB_PREFIX, open_model
    from zoo.publishing import copy_model

    stored = open_model(HUB_PREFIX + repo.removeprefix(HUB_PREFIX), revision)
    if out:
        copy_model(stored, out, force)
    typer.echo(out or stored.folder.path)
