"""Time scoring a named set's test rows beside merely predicting them: python benchmarks/scoring.py [SET]

It needs CRACKZOO_DATA, and an idle Linux or macOS machine.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

from scaling import run


def main(data: str = "crack500") -> None:
    with TemporaryDirectory() as folder:  # first, while this process is small
        for split in ("val", "test"):
            seconds, peak = run("evaluate", "cracknet-s.general", "--data", data, "--split", split, "-o", folder)
            print(f"crackzoo evaluate, {split} rows, start-up and plots included: {seconds:.1f} s, {peak:.0f} MB")

    import zoo
    from zoo.data.catalog import named_set
    from zoo.parallel import available_cores

    photos = [sample.photo for sample in named_set(data).samples("test")]
    for workers, threads in ((1, available_cores()), (available_cores(), 1)):
        predict, start = zoo.load_predictor(threads=threads).predict, time.perf_counter()
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(lambda photo, predict=predict: predict(photo).threshold, photos))
        alone = time.perf_counter() - start
        print(f"predict alone, {workers} photo(s) at a time: {alone:.1f} s; scoring takes {seconds / alone:.2f}× that")


if __name__ == "__main__":
    main(*sys.argv[1:])
