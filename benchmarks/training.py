"""A fine-tuning step's time, and a run's peak memory, as photos grow in size and number: python benchmarks/training.py

Run it on an idle Linux or macOS machine.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from scaling import run

# (photos, height, width)
JOBS = [(100, 384, 544), (100, 3000, 4000), (5000, 384, 544)]
STEPS = 150


def write_export(folder: Path, count: int, height: int, width: int) -> None:
    """Masks and photos, each shifted and lit differently so that none is a copy of another."""
    import cv2
    import numpy as np

    from zoo.data.synthetic import cracked_concrete, smooth_noise

    rng, (photo, mask) = np.random.default_rng(0), cracked_concrete(0, height, width, 5)
    folder.mkdir()
    for number in range(count):
        shift = rng.integers((height, width))
        light = cv2.convertScaleAbs(smooth_noise(rng, (height, width), width / 20), alpha=15)
        lit = cv2.subtract(np.roll(photo, shift, (0, 1)), cv2.merge([light] * 3))
        cv2.imwrite(folder / f"{number}.jpg", lit)
        cv2.imwrite(folder / f"{number}_mask.png", np.roll(mask, shift, (0, 1)) * np.uint8(255))


def main(jobs: list[tuple[int, ...]]) -> None:
    print("| Photos | Megapixels each | ms a step | Whole run, s | Peak MB |\n|--:|--:|--:|--:|--:|")
    for count, height, width in jobs:
        with TemporaryDirectory() as folder:
            data, out = Path(folder, "in"), Path(folder, "out")
            with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
                pool.submit(write_export, data, count, height, width).result()
            seconds, peak = run(
                "train", "--data", data, "-o", out, f"--steps={STEPS}", f"--data.steps_per_epoch={STEPS}"
            )
            step = json.loads((out / "config.json").read_bytes())["model"]["training"]["seconds"] / STEPS
        print(f"| {count:,} | {height * width / 1e6:.1f} | {1000 * step:.0f} | {seconds:.0f} | {peak:,.0f} |")


if __name__ == "__main__":
    main([tuple(map(int, job.split(","))) for job in sys.argv[1:]] or list(JOBS))
