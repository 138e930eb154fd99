"""One repeat's out-of-fold nuisances: all that inference needs to know of the fits."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Nuisances:
    """Matrices named `assigned_` and `ratios` have a column for each target. Nothing is clipped yet."""

    fold: np.ndarray
    prediction: np.ndarray  # of the outcome, at the observed treatment
    assigned_predictions: np.ndarray
    observed_chance: np.ndarray  # that the outcome is observed
    assigned_observed_chances: np.ndarray
    ratios: np.ndarray  # at the observed treatment
    assigned_ratios: np.ndarray
    propensities: np.ndarray  # (rows, arms); no columns unless the treatment is one set of arms
    heights: np.ndarray  # (rows, fitted laws): the mass or density of the observed treatment
    ranks: np.ndarray  # (rows, fitted doses): its randomised rank in its law, uniform if that is right
    crossing_shares: dict[int, float]  # by target, for a plain histogram: moved rows that change bin
    bin_counts: dict[str, int]
    notes: list[dict[str, Any]]  # what each fit chose
