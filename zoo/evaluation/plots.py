"""Pictures of an evaluation."""

from collections.abc import Sequence
from pathlib import Path

from zoo.evaluation import scoring
from zoo.evaluation.benchmark import Outcome
from zoo.imaging.overlay import overlay
from zoo.imaging.sheets import save_sheet

HIT, MISS, FALSE_ALARM = (0, 200, 80), (0, 110, 255), (255, 30, 60)


def plot_precision_recall(tally: scoring.Tally, title: str, path: Path) -> None:
    """The pooled curve, with a dot where the model's own masks fall."""
    from matplotlib.figure import Figure

    false, true = scoring.curves(tally)
    some, own = true > 0, scoring.mask_scores(tally)
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
    axes.plot(true[some] / true[0], true[some] / (true + false)[some], label="every threshold")
    axes.plot(own["recall"] or 0, own["precision"] or 0, "o", label=f"its threshold: F1 {own['f1']:.3f}")
    axes.set_title(title, parse_math=False, fontsize=10)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=120)


def plot_worst(outcomes: Sequence[Outcome], path: Path) -> None:
    """The photos with the most wrong pixels, each beside its name, under a key to the colours."""
    panels = []
    for outcome in outcomes:
        picture, mask, truth = outcome.photo, outcome.mask, outcome.truth
        for pixels, colour in ((mask & truth, HIT), (truth & ~mask, MISS), (mask & ~truth, FALSE_ALARM)):
            picture = overlay(picture, pixels, colour=colour)
        panels.append((picture, f"{outcome.sample.photo.name}: {outcome.wrong_pixels:,} px wrong"))
    save_sheet(panels, {"found": HIT, "missed": MISS, "false alarm": FALSE_ALARM}, path)
