"""DeepCrack-GND's tables, curves and claims, from the results files. make_cards.py writes them."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from statistics import fmean

import yaml
from jinja2 import StrictUndefined, Template
from matplotlib.figure import Figure

from zoo.config import IMAGENET
from zoo.evaluation.results import Results

PAGE, CURVES = "deepcrack-gnd-tables.md", "deepcrack-gnd-curves.png"
TEMPLATE, RECIPES = Path(__file__).with_name("gnd_tables.md"), Path(__file__).parents[1] / "zoo/recipes"
GND, BASELINE, RELEASE = "deepcrack-gnd", "deepcrack", "deepcrack-gnd.deepcrack-aug"
RIVALS = [BASELINE, "hierarchical-deepcrack", "segnet", "unet", "deeplabv3plus", "segformer"]
ADDITIONS = {"deepcrack-gd": "The gradient prior", "deepcrack-nl": "Attention", "deepcrack-dc": "Dense connection"}
COMPARISON, ABLATION = [GND, *RIVALS, "cracknet-s"], [GND, BASELINE, *ADDITIONS]
ARCHITECTURES = [*COMPARISON, *ADDITIONS]
STAND_IN, WALLS, UNSEEN = ("deepcrack-aug", "test"), ("noncrack", "test"), [("crack500", "test"), ("cfd", "all")]
METRICS = {"accuracy": "Accuracy", "ods": "ODS", "auc": "AUC", "miou": "mIoU", "mean_pixel_accuracy": "mPA", "ap": "AP"}

type Rows = dict[str, dict[tuple[str, str], Results]]
"""Results by architecture, then by set and split."""


def options(architecture: str) -> dict[str, int | str]:
    recipe = yaml.safe_load((RECIPES / f"{architecture}.comparison.yaml").read_bytes())
    return recipe["model"]["init_args"].get("options", {})


def size(architecture: str) -> str:
    return ", ".join(f"{key} {value}" for key, value in options(architecture).items()) or "its default"


def mean(rows: Rows, architecture: str, sets: Sequence[tuple[str, str]], metric: str) -> float:
    return 100 * fmean(rows[architecture][each].metrics[metric] for each in sets)


def table(rows: Rows, architectures: list[str], benchmark: tuple[str, str]) -> str:
    """Best ODS first, with the best of each of the paper's metrics in bold."""
    lines = [f"| Network | Size | Pretrained | {' | '.join(METRICS.values())} | F1 (95%) |"]
    lines.append("|---|---|---|" + "--:|" * (len(METRICS) + 1))
    scores = {a: [round(mean(rows, a, [benchmark], metric), 2) for metric in METRICS] for a in architectures}
    best = [max(column) for column in zip(*scores.values(), strict=True)]
    for architecture in sorted(architectures, key=lambda a: -mean(rows, a, [benchmark], "ods")):
        results = rows[architecture][benchmark]
        cells = [f"**{s:.2f}**" if s == top else f"{s:.2f}" for s, top in zip(scores[architecture], best, strict=True)]
        f1 = "{:.1f} ({:.1f} to {:.1f})".format(*(100 * v for v in (results.metrics["f1"], *results.intervals["f1"])))
        pretrained = "yes" if IMAGENET.name in results.model.trained_on else "no"
        lines.append(f"| `{architecture}` | {size(architecture)} | {pretrained} | {' | '.join(cells)} | {f1} |")
    return "\n".join(lines)


def verdict(rows: Rows, ours: str, others: list[str], sets: Sequence[tuple[str, str]], metrics: Sequence[str]) -> str:
    """Whether `ours` is ahead of all the others on each metric, and by how much."""
    leads = {}
    for metric in metrics:
        rival = max(others, key=lambda other, metric=metric: mean(rows, other, sets, metric))
        leads[metric] = mean(rows, ours, sets, metric) - mean(rows, rival, sets, metric), rival
    ahead = [lead > 0 for lead, _ in leads.values()]
    margins = "; ".join(
        f"{METRICS.get(metric, metric)} {lead:+.2f}" + f" on `{rival}`" * (len(others) > 1)
        for metric, (lead, rival) in leads.items()
    )
    return f"{'yes' if all(ahead) else 'in part' if any(ahead) else 'no'} | {margins}"


def claims(rows: Rows) -> dict[str, str]:
    return {
        "It leads its six rivals on every metric": verdict(rows, GND, RIVALS, [STAND_IN], METRICS),
        "It is the least fooled by look-alikes (here: clean walls)": verdict(rows, GND, RIVALS, [WALLS], ["clean"]),
        "It leads on unseen sets (here: the mean of two)": verdict(
            rows, GND, RIVALS, UNSEEN, ["accuracy", "miou", "ap"]
        ),
        **{
            f"{addition} improves DeepCrack": verdict(rows, architecture, [BASELINE], [STAND_IN], ["ods", "miou"])
            for architecture, addition in ADDITIONS.items()
        },
        "All three together are best": verdict(rows, GND, ABLATION[1:], [STAND_IN], ["ods", "miou"]),
    }


def curves(rows: Rows) -> bytes:
    panels = {
        "Comparison, on the stand-in": (COMPARISON, STAND_IN),
        "Ablation, on the stand-in": (ABLATION, STAND_IN),
        "CRACK500, never trained on": (COMPARISON, UNSEEN[0]),
        "CFD, never trained on": (COMPARISON, UNSEEN[1]),
    }
    figure, recalls = Figure(figsize=(11, 10), layout="constrained"), [percent / 100 for percent in range(1, 101)]
    for axes, (title, (architectures, benchmark)) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        for architecture in architectures:
            results = rows[architecture][benchmark]
            label = f"{architecture}: ODS {100 * results.metrics['ods']:.1f}"
            axes.plot(recalls, results.curve, label=label, linewidth=2.5 if architecture == GND else 1.2)
        axes.set(title=title, xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
        axes.grid(alpha=0.3)
        axes.legend(loc="best", fontsize=9)
    figure.savefig(picture := BytesIO(), format="png", dpi=90, metadata={"Software": None})
    return picture.getvalue()


def build(entries: Sequence[Results]) -> dict[str, bytes]:
    """The page and its picture, by name."""

    def results_of(name: str) -> dict[tuple[str, str], Results]:
        return {(r.data["name"], r.data["split"]): r for r in entries if r.model.name == name}

    rows = {architecture: results_of(f"{architecture}.comparison") for architecture in ARCHITECTURES}
    (budget,) = {tuple(map(row[STAND_IN].model.training.get, ("steps", "batch"))) for row in rows.values()}
    page = Template(TEMPLATE.read_text(encoding="utf-8"), undefined=StrictUndefined, keep_trailing_newline=True).render(
        budget=budget,
        minutes=max(row[STAND_IN].model.training["seconds"] for row in rows.values()) / 60,
        comparison=table(rows, COMPARISON, STAND_IN),
        unseen=[table(rows, COMPARISON, each) for each in UNSEEN],
        ablation=table(rows, ABLATION, STAND_IN),
        claims=claims(rows),
        curves=CURVES,
        release=results_of(RELEASE)[STAND_IN].metrics,
    )
    return {PAGE: page.encode(), CURVES: curves(rows)}
