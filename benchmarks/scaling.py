"""Time and peak memory of `crackzoo inspect` as photos grow in size and number: python benchmarks/scaling.py

Run it on an idle Linux or macOS machine.
"""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

# (photos, height, width)
JOBS = [(1, 3000, 4000), (10, 3000, 4000), (1, 10000, 12000), (100, 384, 544), (1000, 384, 544)]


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


def inspect(*arguments: str | Path) -> tuple[float, float]:
    """`run` for an inspection into a new folder, where no earlier results spare it any work."""
    with TemporaryDirectory() as out:
        return run("inspect", *arguments, "-o", out)


def apart[T](work: Callable[..., T], *arguments: object) -> T:
    """Call a function in another process, as a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def network_seconds(height: int, width: int) -> float:
    """The default network's own time on a photo's tiles, on every core. Its overview is not counted."""
    import numpy as np

    from zoo.inference.tiling import segmenter_input, spans
    from zoo.loading import load_predictor

    config, runner = (predictor := load_predictor()).config, predictor._runner
    down, across = (list(spans(side, config.tile, config.overlap, config.stride)) for side in (height, width))
    photo = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    tiles = [segmenter_input(photo[rows, columns], config.stride) for rows in down for columns in across]
    return min(timeit.repeat(lambda: [runner(tile) for tile in tiles], number=1, repeat=3 + 30 // len(tiles)))


def main() -> None:
    print("| Photos | Megapixels each | Seconds | Times the network's own | Peak MB | Again, unchanged, s |")
    print("|--:|--:|--:|--:|--:|--:|")
    for count, height, width in JOBS:
        with TemporaryDirectory() as folder:
            apart(write_photos, photos := Path(folder, "in"), count, height, width)
            (seconds, peak), (again, _) = (run("inspect", photos, "-o", Path(folder, "out")) for _ in range(2))
        ratio = seconds / (count * apart(network_seconds, height, width))
        print(f"| {count:,} | {height * width / 1e6:.1f} | {seconds:.1f} | {ratio:.2f} | {peak:,.0f} | {again:.1f} |")


if __name__ == "__main__":
    main()
