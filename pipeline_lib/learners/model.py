"""What a learner returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Predict = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Model:
    """`predict` maps feature values to (rows,) numbers or (rows, classes) probabilities."""

    predict: Predict
    notes: dict[str, Any] = field(default_factory=dict)  # what the fit chose, as JSON


def both_classes(probability: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - probability, probability])
