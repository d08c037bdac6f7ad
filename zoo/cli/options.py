"""What several commands share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

DataRoot = Annotated[
    Path | None, typer.Option(help="The folder that holds the named data sets. Default: $CRACKZOO_DATA.")
]
Revision = Annotated[str | None, typer.Option(help="For a Hub repo: a branch, tag or commit.")]
Threads = Annotated[int | None, typer.Option(min=1, help="CPU threads. Default: the number of cores.")]
Threshold = Annotated[
    float | None, typer.Option(min=0, max=1, help="The probability that counts as crack. Default: the model's own.")
]


def progress[T](items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """Pass items through, with a progress bar on standard error if that is a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        yield from bar.track(items, total, description=description)
