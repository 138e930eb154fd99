"""Heaps in a dose's distance from a covariate, as when the dose is the change in a rounded amount."""

from dataclasses import dataclass
from typing import Self

import numpy as np

PRIOR_ROWS = 1.0  # a lift is shrunk towards one as if by so many rows
SWEEPS = 25
DIGITS = 6  # distances that agree to as many decimals of the dose's step are the same


@dataclass(frozen=True, eq=False)
class Heaps:
    """A bin's probability is lifted once for the bin, and once for its distance from the row's anchor.

    Doses, anchors and distances are all in steps of the dose.
    """

    doses: np.ndarray  # (bins,)
    bin_lifts: np.ndarray  # (bins,)
    distances: np.ndarray  # sorted
    distance_lifts: np.ndarray

    @classmethod
    def fit(cls, doses: np.ndarray, anchors: np.ndarray, masses: np.ndarray, seen: np.ndarray) -> Self:
        """By proportional fitting. `masses` and `seen` are (bins, rows): the law so far, and the weights."""
        distances, index = np.unique(np.round(doses[:, None] - anchors, DIGITS), return_inverse=True)
        by_bin, by_distance, weights = np.ones(len(doses)), np.ones(len(distances)), seen.sum(axis=0)

        def expected() -> np.ndarray:
            lifted = masses * by_bin[:, None] * by_distance[index]
            return lifted * (weights / np.maximum(lifted.sum(axis=0), np.finfo(float).tiny))

        def totals(cells: np.ndarray) -> np.ndarray:
            return np.bincount(index.ravel(), cells.ravel())

        for _ in range(SWEEPS):
            by_distance = (totals(seen) + PRIOR_ROWS) / (totals(expected()) / by_distance + PRIOR_ROWS)
            by_bin = (seen.sum(axis=1) + PRIOR_ROWS) / (expected().sum(axis=1) / by_bin + PRIOR_ROWS)
        return cls(doses, by_bin, distances, by_distance)

    def lifts(self, anchors: np.ndarray) -> np.ndarray:
        """(bins, rows)."""
        distinct, row = np.unique(anchors, return_inverse=True)
        distances = np.round(self.doses[:, None] - distinct, DIGITS)
        index = np.minimum(np.searchsorted(self.distances, distances), len(self.distances) - 1)
        by_distance = np.where(self.distances[index] == distances, self.distance_lifts[index], 1.0)
        return (self.bin_lifts[:, None] * by_distance)[:, row]
