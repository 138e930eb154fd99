"""Turns features into a matrix of numbers: imputed, with indicators of missingness and of levels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline_lib.features import Features


@dataclass(frozen=True)
class Encoder:
    """Columns keep their order and a categorical one loses its first level. Missingness comes last."""

    levels: tuple[int, ...]
    fills: np.ndarray  # what stands in for a missing value: the training mean, or the first level
    incomplete: np.ndarray  # the columns that had a missing value in training
    centre: np.ndarray  # of each encoded column
    inverse_scale: np.ndarray  # zero for a constant column

    @classmethod
    def fit(cls, features: Features) -> Self:
        values = features.values
        fills = _column_sums(values) / len(values)
        incomplete = np.flatnonzero(np.isnan(fills))
        for column in incomplete:
            seen = values[~np.isnan(values[:, column]), column]
            fills[column] = seen.mean() if len(seen) else 0.0
        fills[np.flatnonzero(features.levels)] = 0.0
        unscaled = cls(features.levels, fills, incomplete, np.empty(0), np.empty(0))
        matrix = unscaled.plain(values)
        moved = matrix - matrix[0]  # exactly zero in a constant column, and small beside a large mean
        mean = _column_sums(moved) / len(moved)
        scale = np.sqrt(np.maximum(np.einsum("ij,ij->j", moved, moved) / len(moved) - mean**2, 0))
        inverse_scale = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
        return replace(unscaled, centre=matrix[0] + mean, inverse_scale=inverse_scale)

    @property
    def sources(self) -> np.ndarray:
        """The feature that each encoded column comes from."""
        widths = [count - 1 if count else 1 for count in self.levels]
        return np.concatenate([np.repeat(np.arange(len(widths)), widths), self.incomplete])

    def plain(self, values: np.ndarray) -> np.ndarray:
        """Numeric columns as they are. The result may be `values` itself: do not write to it."""
        missing = np.isnan(values)
        filled = np.where(missing, self.fills, values) if missing.any() else values
        if not any(self.levels) and not len(self.incomplete):
            return filled
        blocks = [
            filled[:, [column]] == np.arange(1, count) if count else filled[:, [column]]
            for column, count in enumerate(self.levels)
        ]
        return np.concatenate([*blocks, missing[:, self.incomplete]], axis=1, dtype=np.float64)

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """Every column with mean zero and variance one in training, or all zeros if it was constant."""
        return self.design(values)[:, 1:]

    def design(self, values: np.ndarray) -> np.ndarray:
        """A column of ones, then the standardised columns."""
        design = np.ones((len(values), 1 + len(self.centre)))
        np.subtract(self.plain(values), self.centre, out=design[:, 1:])
        design *= np.concatenate([[1.0], self.inverse_scale])
        return design


def _column_sums(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij->j", matrix)
