"""What one fit leaves behind. No model is kept, only its predictions for the held-out fold."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Fit:
    arrays: dict[str, np.ndarray]  # each with a row for every held-out row
    notes: dict[str, Any]  # what the learner chose
    shared: dict[str, Any] = field(default_factory=dict)  # the part of a dose's law that all rows share
