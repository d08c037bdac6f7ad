"""Remembering what was found in a file, so that checking a data set and then training on it read it once."""

from collections.abc import Callable
from functools import lru_cache, wraps
from pathlib import Path


def by_file[R](look: Callable[[Path], R]) -> Callable[[Path], R]:
    """Keep `look`'s small result for as long as the file is unchanged."""

    @lru_cache(maxsize=2**17)
    def remembered(path: Path, _: object) -> R:
        return look(path)

    @wraps(look)
    def current(path: Path) -> R:
        status = path.stat() if path.exists() else None
        return remembered(path, status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))

    return current
