"""`crackzoo leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer


def leaderboard(
    results: Annotated[list[Path], typer.Argument(help="Results files from crackzoo evaluate, or folders of them.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")] = Path("leaderboard"),
) -> None:
    """Rank results files, as Markdown, CSV and a sortable page."""
    from zoo.evaluation.leaderboard import PAGE, write_leaderboard
    from zoo.evaluation.ranking import rank, read_results

    rankings = rank(read_results(results))
    write_leaderboard(rankings, out)
    typer.echo(f"{sum(len(each.rows) for each in rankings)} row(s) in {len(rankings)} ranking(s). Open {out / PAGE}")
