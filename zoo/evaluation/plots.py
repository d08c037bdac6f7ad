"""Pictures of an evaluation."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from zoo.evaluation import scoring
from zoo.evaluation.benchmark import Outcome
from zoo.imaging.overlay import overlay

HIT, MISS, FALSE_ALARM = (0, 200, 80), (0, 110, 255), (255, 30, 60)
PANEL, CAPTION, COLUMNS = 480, 22, 4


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
        factor = PANEL / max(picture.shape)
        size = [max(round(side * factor), 1) for side in picture.shape[1::-1]]
        panels.append(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
    pitch, rows = max(len(panel) for panel in panels) + CAPTION, int(np.ceil(len(panels) / COLUMNS))
    sheet = Image.new("RGB", (COLUMNS * (PANEL + 4), CAPTION + rows * pitch), "white")
    pen = ImageDraw.Draw(sheet)
    for index, (label, colour) in enumerate((("found", HIT), ("missed", MISS), ("false alarm", FALSE_ALARM))):
        pen.text((4 + 70 * index, 2), label, colour, font_size=16)
    for index, (outcome, panel) in enumerate(zip(outcomes, panels, strict=True)):
        left, top = index % COLUMNS * (PANEL + 4), CAPTION + index // COLUMNS * pitch
        pen.text(
            (left + 4, top + 4),
            f"{outcome.sample.photo.name}: {outcome.wrong_pixels:,} px wrong",
            "black",
            font_size=13,
        )
        sheet.paste(Image.fromarray(panel), (left, top + CAPTION))
    sheet.save(path, quality=90)
