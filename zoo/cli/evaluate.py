"""`crackzoo evaluate`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from zoo.cli.options import DataRoot, Revision, Threads, Threshold, progress
from zoo.errors import UsageError


def evaluate(
    data: Annotated[str, typer.Option(help="A named set, such as deepcrack, crack500 or cfd.")],
    model: Annotated[str | None, typer.Argument(help="A released name, a model folder or a Hub repo.")] = None,
    predictions: Annotated[
        Path | None, typer.Option(help="In place of a model: a folder of another tool's masks or probability maps.")
    ] = None,
    split: Annotated[Literal["train", "val", "test", "all"], typer.Option(help="The rows to score.")] = "test",
    data_root: DataRoot = None,
    out: Annotated[Path, typer.Option("--out", "-o", help="Where the results file and plots go.")] = Path("results"),
    as_json: Annotated[bool, typer.Option("--json", help="Print the results file.")] = False,
    plots: Annotated[bool, typer.Option(help="Draw the precision-recall curve and the worst photos.")] = True,
    threshold: Threshold = None,
    cost: Annotated[bool, typer.Option("--cost", help="Also count and time the model, for the leaderboard.")] = False,
    card: Annotated[bool, typer.Option("--card", help="Record the scores in the model folder's card.")] = False,
    name: Annotated[str | None, typer.Option(help="With --predictions: the name on the leaderboard.")] = None,
    trained_on: Annotated[
        list[str] | None, typer.Option(help="With --predictions: a set that the tool trained on. Repeat for more.")
    ] = None,
    revision: Revision = None,
    threads: Threads = None,
    device: Annotated[str, typer.Option(help="Where the model runs: cpu, or a torch device such as cuda.")] = "cpu",
) -> None:
    """Score a model, or another tool's predictions, on a named data set."""
    from zoo.evaluation.benchmark import Benchmark
    from zoo.evaluation.cost import measure_cost
    from zoo.evaluation.entrants import score_model, score_predictions
    from zoo.evaluation.plots import plot_precision_recall, plot_worst
    from zoo.parallel import available_cores
    from zoo.pretrained import open_model
    from zoo.publishing import record_scores

    if (model is None) == (predictions is None):
        raise UsageError("Name either a model or --predictions DIR.")
    if (cost or card or revision) if predictions else (name or trained_on):
        raise UsageError("--cost, --card and --revision go with a model; --name and --trained-on with --predictions.")
    benchmark = Benchmark(data, split, data_root)
    watch = partial(progress, total=len(benchmark.samples), description="Scoring")
    if predictions:
        results = score_predictions(predictions, benchmark, name, trained_on, threshold, threads, watch)
    else:
        stored = open_model(str(model), revision)
        if card and (stored.is_released or "/" in stored.name or threshold is not None):
            raise UsageError("--card needs a model folder of your own, scored at its own threshold.")
        measured = measure_cost(stored, threads or min(available_cores(), 8)) if cost else None
        results = score_model(stored, benchmark, threshold, threads, measured, watch, device)
        if card:
            record_scores(stored, [results.score])

    path = results.write(out)
    if plots:
        plot_worst(benchmark.worst, path.with_name(f"{path.stem}-worst.jpg"))
        if "ods" in results.metrics:
            title = f"{results.model.name} on {data}, {split}"
            plot_precision_recall(benchmark.tally, title, path.with_name(f"{path.stem}-curve.png"))
    if as_json:
        typer.echo(results.to_json(), nl=False)
        return
    at = results.protocol["threshold"]
    typer.echo(f"{results.model.name} on {data}, {split}: {results.data['images']} photos at threshold {at:g}")
    for metric, value in results.metrics.items():
        bounds = results.intervals.get(metric)
        typer.echo(f"  {metric:<20} {value:.4f}" + (f"  (95%: {bounds[0]:.3f} to {bounds[1]:.3f})" if bounds else ""))
    typer.echo("\n".join(filter(None, (results.data["note"], f"Wrote {path}"))))
