"""Working on several photos at once, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from zoo.errors import ImageError
from zoo.imaging.photos import count_pixels

PIXEL_BUDGET = 50_000_000  # in work at one time; a larger photo runs alone


def available_cores() -> int:
    """The cores that this process may use."""
    return getattr(os, "process_cpu_count", os.cpu_count)() or 1


def pixels_if_known(photo: Path) -> int:
    """A file's size for `map_photos`, or 0. One that cannot be read fails by name when its turn comes."""
    with suppress(ImageError):
        return count_pixels(photo)
    return 0


def map_photos[T, R](
    work: Callable[[T], R], items: Iterable[T], pixels: Callable[[T], int], workers: int
) -> Iterator[R]:
    """`work` on each item, on threads, with results in order. `pixels` gives an item's size before it starts."""
    pending: deque[tuple[Future[R], int]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            size = pixels(item)
            while pending and (len(pending) >= 2 * workers or size + sum(s for _, s in pending) > PIXEL_BUDGET):
                yield pending.popleft()[0].result()
            pending.append((pool.submit(work, item), size))
        for future, _ in pending:
            yield future.result()
