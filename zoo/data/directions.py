"""Classes that have a direction, which turning a picture changes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def turned_classes(classes: Sequence[str]) -> NDArray[np.integer] | None:
    """Each class's index after a quarter turn. None if one with a direction has no counterpart to become."""
    opposites = {"longitudinal": "transverse", "vertical": "horizontal"}
    opposites |= {second: first for first, second in opposites.items()}
    names = [name.lower() for name in classes]
    turned = [next((name.replace(a, b) for a, b in opposites.items() if a in name), name) for name in names]
    return np.array([names.index(name) for name in turned]) if set(turned) <= set(names) else None
