"""Train and score rows that ship no weights: python scripts/rerun.py RUNS PATTERN ...

A pattern names recipes, as "*.comparison", "yolov5s.ablation-*" or "*.without-*" do. It needs CRACKZOO_DATA. A run
that is already in RUNS is resumed. Run make_cards.py afterwards.
"""

import subprocess
import sys
from pathlib import Path

import torch

from zoo.evaluation.entrants import open_benchmark, score_model
from zoo.pretrained import open_model
from zoo.training.folder import RUN
from zoo.training.recipes import RECIPES

RESULTS = Path(__file__).parents[1] / "cards/results"
BENCHMARKS = {
    "segmentation": [("deepcrack-aug", "test"), ("crack500", "test"), ("cfd", "all"), ("noncrack", "test")],
    "detection": [("rdd2022", "test")],
}

if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    for recipe in [path.stem for pattern in sys.argv[2:] for path in sorted(RECIPES.glob(f"{pattern}.yaml"))]:
        out = Path(sys.argv[1], recipe)
        resume = ["--resume"] if (out / RUN).exists() else []
        subprocess.run([sys.executable, "-m", "zoo", "train", recipe, "-o", out, *resume], check=True)
        task = (stored := open_model(out)).config.task
        for rows in [("field", "val")] if ".without-" in recipe else BENCHMARKS[task]:
            print(score_model(stored, open_benchmark(task, *rows), device=device).write(RESULTS))
