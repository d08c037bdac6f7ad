"""The leaderboard as Markdown, CSV, a sortable page and a plot."""

import csv
import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path

from crackzoo_hub.staging import staged
from zoo.data.catalog import FIELD, FIELD_SETS, NAMED_SETS
from zoo.data.field import CONDITIONS
from zoo.evaluation.markup import render
from zoo.evaluation.ranking import METRIC_TITLES, Ranking, Row
from zoo.evaluation.results import Results
from zoo.inspection.tables import as_cell

PUBLISHED = Path(__file__).parent / "published.csv"
MARKDOWN, TABLE, PAGE, PLOT = "leaderboard.md", "leaderboard.csv", "leaderboard.html", "leaderboard.png"


@dataclass(frozen=True)
class Cell:
    """`value` is for sorting and the CSV; `spec` formats it for people. None is a blank."""

    title: str
    value: str | float | None
    spec: str = ""

    @property
    def text(self) -> str:
        """As people read it."""
        return "–" if self.value in (None, "") else format(self.value, self.spec)


def _cells(rank: int, row: Row, metric: str) -> dict[str, Cell]:
    results, cost = row.results, row.cost
    low, high = results.intervals.get(metric, (None, None))
    return {
        "rank": Cell("#", rank),
        "model": Cell("Model", results.model.name),
        "score": Cell(METRIC_TITLES[metric], row.score, ".3f"),
        "low_95": Cell("95% from", low, ".3f"),
        "high_95": Cell("to", high, ".3f"),
        "ods": Cell("ODS", results.metrics.get("ods"), ".3f"),
        "ois": Cell("OIS", results.metrics.get("ois"), ".3f"),
        "trained_on_set": Cell("Trained on the set", row.saw_set),
        "false_cracks_per_wall": Cell("False cracks a wall", row.false_cracks, ".2f"),
        "parameters": Cell("Parameters", cost["parameters"] if cost else None, ","),
        "gflop": Cell("GFLOP", cost["gflop"] if cost else None, ".1f"),
        "latency_ratio": Cell("Latency ratio", cost["latency_ratio"] if cost else None, ".3f"),
        "training": Cell("Training", row.budget),
        "map50_95": Cell("mAP50-95", results.metrics.get("map50_95"), ".3f"),
        "cracks_found": Cell("Cracks found", results.metrics.get("cracks_found"), ".3f"),
        "stray_cracks_per_image": Cell("False cracks a photo", results.stray_cracks_per_image, ".2f"),
        "f1_block20": Cell("Block F1", results.metrics.get("f1_block20"), ".3f"),
    }


def _shown(cells: dict[str, Cell], results: Results) -> dict[str, Cell]:
    """The CSV has every column, and a table for people those of its task, or the field benchmark's own."""
    if FIELD in (metrics := results.metrics):
        conditions = {name: Cell(name, metrics.get(f"{FIELD}/{name}"), ".3f") for name in CONDITIONS}
        sets = {name: Cell(NAMED_SETS[name].title, metrics.get(f"set/{name}"), ".3f") for name in FIELD_SETS}
        alarms = Cell("False cracks a crack-free photo", results.false_cracks_per_image, ".2f")
        return {name: cells[name] for name in ("rank", "model", "score")} | conditions | sets | {"alarms": alarms}
    task = results.task
    of_masks = ["ods", "ois", "cracks_found", "stray_cracks_per_image", "f1_block20"]
    unused = [*of_masks, "false_cracks_per_wall"] * (task != "segmentation") + ["map50_95"] * (task != "detection")
    order = dict.fromkeys([*list(cells)[:5], "map50_95", *of_masks, *cells])
    return {name: cells[name] for name in order if name not in unused}


def _plot(rankings: Sequence[Ranking]) -> bytes:
    """Score against speed, a panel a ranking. Empty if no row has been timed."""
    from matplotlib.figure import Figure

    points = [
        [
            (row.results.model.name, 1 / row.cost["latency_ratio"], row)
            for row in ranking.rows
            if row.cost and row.cost["latency_ratio"] > 0
        ]
        for ranking in rankings
    ]
    panels = [(ranking, timed) for ranking, timed in zip(rankings, points, strict=True) if timed]
    if not panels:
        return b""
    names = sorted({name for _, timed in panels for name, _, _ in timed})
    speeds = [1, *(speed for _, timed in panels for _, speed, _ in timed)]
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure, keys = Figure(figsize=(4 * columns, 3 * rows + 0.8), layout="constrained"), {}
    for index, (ranking, timed) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, index, ylabel=METRIC_TITLES[ranking.metric])
        axes.set(xscale="log", xlim=(0.8 * min(speeds), 1.3 * max(speeds)), xlabel="Times faster than U-Net ResNet-34")
        axes.set_title(ranking.title, fontsize=9, parse_math=False)
        axes.grid(alpha=0.3)
        for name, speed, row in timed:
            colour, score = f"C{names.index(name)}", row.score or 0
            shape = "osD^v"[names.index(name) // 10 % 5]  # there are only ten colours
            axes.plot(
                [speed, speed], row.results.intervals.get(ranking.metric, (score, score)), color=colour, alpha=0.6
            )
            axes.plot(speed, score, shape, color=colour, markerfacecolor=colour if row.saw_set == "yes" else "white")
            keys[name] = axes.plot([], [], shape, color=colour)[0]
    legend = figure.legend(
        keys.values(),
        keys,
        loc="outside lower center",
        ncols=4,
        title="Hollow: not known to have trained on the set. Bars: 95%.",
    )
    for label in legend.get_texts():
        label.set_parse_math(False)
    figure.savefig(picture := BytesIO(), format="png", dpi=90, metadata={"Software": None})
    return picture.getvalue()


def build(rankings: Sequence[Ranking]) -> dict[str, bytes]:
    """The leaderboard's files, by name."""
    tables = [
        (ranking, [_cells(n, row, ranking.metric) for n, row in enumerate(ranking.rows, 1)]) for ranking in rankings
    ]
    sheet = StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["benchmark", "metric", *tables[0][1][0]])
    for ranking, rows in tables:
        for row in rows:
            writer.writerow(map(as_cell, [ranking.title, ranking.metric, *(cell.value for cell in row.values())]))
    plot = _plot(rankings)
    published = list(csv.DictReader(PUBLISHED.read_text(encoding="utf-8").splitlines()))
    tables = [(ranking, list(map(_shown, rows, (row.results for row in ranking.rows)))) for ranking, rows in tables]
    values = {"tables": tables, "published": published, "plot": b64encode(plot).decode(), "plot_name": PLOT}
    files = {
        MARKDOWN: render(MARKDOWN, **values).encode(),
        TABLE: sheet.getvalue().encode("utf-8-sig"),
        PAGE: render(PAGE, **values).encode(),
    }
    return files | ({PLOT: plot} if plot else {})


def write_leaderboard(rankings: Sequence[Ranking], out: Path) -> None:
    """Write `build`'s files into a folder."""
    out.mkdir(parents=True, exist_ok=True)
    for name, content in build(rankings).items():
        with staged(out / name) as temporary:
            temporary.write_bytes(content)
