"""The one scorer of classification, from a C×C confusion matrix with a row for each true class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def scores(confusion: NDArray[np.integer], classes: Sequence[str]) -> dict[str, float]:
    """Accuracy, macro precision, recall and F1, and those three for each class that is labelled or predicted."""
    right, true, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    if not (seen := true + predicted > 0).any():
        return {}
    ratios = {"precision": (right, predicted), "recall": (right, true), "f1": (2 * right, true + predicted)}
    each = {key: part / np.maximum(whole, 1) for key, (part, whole) in ratios.items()}
    return {
        "accuracy": float(right.sum() / true.sum()),
        **{key: float(values[seen].mean()) for key, values in each.items()},
        **{
            f"{key}/{classes[index]}": float(values[index])
            for key, values in each.items()
            for index in np.flatnonzero(seen).tolist()
        },
    }
