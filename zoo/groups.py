"""Joining things into groups, pair by pair."""

from collections.abc import Hashable


class Groups[T: Hashable]:
    """Which things have been joined. SciPy has the like, but takes longer to import than a photo does to measure."""

    def __init__(self) -> None:
        self._above: dict[T, T] = {}

    def leader(self, item: T) -> T:
        """The same for all of a group."""
        while (above := self._above.get(item, item)) != item:
            self._above[item] = self._above.get(above, above)  # which keeps the chains short
            item = above
        return item

    def join(self, one: T, other: T) -> bool:
        """Put two groups under the first's leader. False if they were one already."""
        first, second = self.leader(one), self.leader(other)
        self._above[second] = first
        return first != second
