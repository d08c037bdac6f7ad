"""`crackzoo inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from zoo.cli.options import Threads, Threshold, Tile, progress
from zoo.pretrained import DEFAULT_MODEL

SOME_FAILED = 1


def inspect(
    paths: Annotated[list[Path], typer.Argument(help="Photos, or folders to search for photos.", readable=False)],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the report, tables and masks.")],
    model: Annotated[str, typer.Option(help="A released name, a model folder or a Hub repo.")] = DEFAULT_MODEL,
    mm_per_pixel: Annotated[
        float | None, typer.Option(help="The scale on the surface, for millimetres and severity.")
    ] = None,
    threshold: Threshold = None,
    threads: Threads = None,
    tile: Tile = None,
    heat_maps: Annotated[
        bool, typer.Option("--heat-maps", help="For a classifier: show where it looked. Slow.")
    ] = False,
) -> None:
    """Find and measure cracks in photos, box damage or classify. Exits with 1 if some failed; the rest are written."""
    from zoo.inspection.survey import Survey

    survey = Survey(paths, out, model, mm_per_pixel, threshold, threads, tile, heat_maps)
    for finding in progress(survey.run(), len(survey.inputs.photos), "Inspecting"):
        if finding.error:
            typer.echo(finding.error, err=True)
    if passed_over := survey.inputs.passed_over:
        kinds = ", ".join(f"{count} × {suffix}" for suffix, count in passed_over.most_common(8))
        typer.echo(f"Passed over files that are not photos that crackzoo reads: {kinds}", err=True)
    totals = survey.totals
    found = {
        "segmentation": f"{totals.cracks} crack(s) in {totals.cracked}",
        "detection": f"{totals.labels.total()} box(es) in {totals.cracked}",
        "classification": ", ".join(f"{count} {label}" for label, count in totals.labels.most_common()) or "0",
    }[survey.config.task]
    typer.echo(
        f"{found} of {totals.inspected} photo(s)"
        + (f"; {totals.failed} failed" if totals.failed else "")
        + f". Open {typer.format_filename(out / 'report.html')}"
    )
    if totals.failed:
        raise typer.Exit(SOME_FAILED)
