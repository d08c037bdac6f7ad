"""Time and peak memory of `crackzoo inspect` as photos grow in size and number: python benchmarks/scaling.py

Run it on an idle Linux or macOS machine.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

# (photos, height, width)
JOBS = [(1, 3000, 4000), (1, 6000, 8000), (1, 10000, 12000), (10, 3000, 4000), (100, 384, 544), (1000, 384, 544)]


def write_photos(folder: Path, count: int, height: int, width: int) -> None:
    """Large photos are patchworks of 1000-px ones, so that each holds the same share of cracks."""
    import numpy as np
    from PIL import Image

    from zoo.data.synthetic import cracked_concrete

    patches = [cracked_concrete(seed, min(height, 1000), min(width, 1000), 5)[0] for seed in range(12)]
    rows, columns = max(height // 1000, 1), max(width // 1000, 1)
    folder.mkdir()
    for number in range(count):
        strips = [np.hstack([patches[(number + r * columns + c) % 12] for c in range(columns)]) for r in range(rows)]
        Image.fromarray(np.vstack(strips)).save(folder / f"{number}.jpg", quality=90)


def run(*arguments: str | Path) -> tuple[float, float]:
    """Seconds and peak MB of one call of the command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "zoo", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"crackzoo {arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    print("| Photos | Megapixels each | Seconds | ms a megapixel | Peak MB |\n|--:|--:|--:|--:|--:|")
    for count, height, width in JOBS:
        with TemporaryDirectory() as folder:
            # In another process: a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_photos, Path(folder, "in"), count, height, width).result()
            seconds, peak = min(run("inspect", Path(folder, "in"), "-o", Path(folder, "out")) for _ in range(2))
        size = height * width / 1e6
        print(f"| {count:,} | {size:.1f} | {seconds:.1f} | {1000 * seconds / size / count:.0f} | {peak:,.0f} |")


if __name__ == "__main__":
    main()
