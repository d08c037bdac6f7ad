"""Time reading FLIR files beside the other readers, in one run: python benchmarks/thermal.py FILE ...

It needs flyr, flirimageextractor and exiftool, which crackzoo does not depend on. Run it on an idle machine.
"""

import sys
from functools import partial
from pathlib import Path

import flyr
import numpy as np
from flirimageextractor import Thermal

import zoo
from zoo.evaluation.cost import race


def by_extractor(path: str) -> object:
    """Its own parser, without the constructor, which downloads and loads a drone maker's SDK for every file."""
    reader = Thermal.__new__(Thermal)
    vars(reader).update(_filepath_exiftool="exiftool", _dtype=np.float32, _support_camera_model=())
    return reader.parse(path)


READERS = {
    "crackzoo": lambda path: zoo.read_thermal(path).celsius,
    "flyr": lambda path: flyr.unpack(path).celsius,
    "flirimageextractor": by_extractor,
}

if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("| File | Sensor | crackzoo, ms | Times faster than flyr | Than flirimageextractor | Most from flyr, °C |")
    print("|---|---|--:|--:|--:|--:|")
    for file in sys.argv[1:]:
        celsius, readers = READERS["crackzoo"](file), {}
        for name, read in READERS.items():
            try:
                read(file)
                readers[name] = partial(read, file)
            except Exception as error:  # the others refuse some cameras
                print(f"{name} cannot read {file}: {error!r}", file=sys.stderr)
        times = race(readers, rounds=5)
        ratios = [f"{times[name] / times['crackzoo']:.1f}" if name in times else "fails" for name in list(READERS)[1:]]
        apart = f"{np.abs(celsius - readers['flyr']()).max():.3f}" if "flyr" in readers else "–"
        sensor = f"{celsius.shape[1]}×{celsius.shape[0]}"
        print(f"| {Path(file).name} | {sensor} | {1000 * times['crackzoo']:.2f} | {' | '.join(ratios)} | {apart} |")
