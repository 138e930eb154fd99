"""A regression's rows, and the weighted least squares that approximates its loss near a fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from pipeline_lib.learners.families import BINOMIAL, Family

LEAST_DISPERSION = 1e-8  # of a standardised target: below it, the residuals are rounding errors


@dataclass(frozen=True)
class Rows:
    variables: np.ndarray  # (variables, rows)
    target: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    family: Family

    def __len__(self) -> int:
        return len(self.target)


@dataclass(frozen=True)
class Working:
    residual: np.ndarray  # this and the curvature are weighted
    curvature: np.ndarray
    dispersion: float  # what a useless column gains, on average, in the sum of squares
    by_group: csr_array | None  # (groups, rows) of residuals, if any rows share a group

    @classmethod
    def at(cls, rows: Rows, predictor: np.ndarray, fitted: int) -> Self:
        _, residual, curvature = rows.family.derivatives(predictor, rows.target)
        residual, curvature = rows.weights * residual, rows.weights * curvature
        if rows.family is BINOMIAL:
            variance = rows.weights @ curvature
        else:
            variance = residual @ residual * len(rows) / max(len(rows) - fitted, 1)
        by_group = None
        if rows.groups.max() + 1 < len(rows):
            by_group = csr_array((residual, (rows.groups, np.arange(len(rows)))))
        return cls(residual, curvature, max(variance / curvature.sum(), LEAST_DISPERSION), by_group)

    def dispersions(self, columns: np.ndarray) -> np.ndarray:
        """The same for each column, from the sandwich: noisy rows and clusters let it gain more by luck."""
        centred = columns - (columns @ self.curvature / self.curvature.sum())[:, None]
        clustered = 0 if self.by_group is None else np.square(self.by_group @ centred.T).sum(axis=0)
        np.square(centred, out=centred)
        variance = np.maximum(centred @ self.residual**2, clustered)
        return np.maximum(variance / (centred @ self.curvature + 1e-9), self.dispersion)
