"""The one score. Every estimate is a weighted mean of  Q(d(A, W), W) + r(A, W) (Y - Q(A, W))."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline_lib.inference.contrasts import Estimate


@dataclass(frozen=True)
class Score:
    """The terms of one policy's mean in one population, a value for each row."""

    outcome: np.ndarray  # where it is missing, anything finite: the row has no weight
    prediction: np.ndarray  # Q at the observed treatment
    assigned_prediction: np.ndarray  # Q at the policy's
    representer: np.ndarray  # the weight on the residual: r, clipped, and aimed at the population
    population: np.ndarray  # whose outcomes are averaged
    sampling_weights: np.ndarray

    @property
    def values(self) -> np.ndarray:
        residual = self.outcome - self.prediction
        return self.population * self.assigned_prediction + self.representer * residual

    @cached_property
    def loads(self) -> np.ndarray:
        """The weight on each row's outcome."""
        return self.sampling_weights * self.representer

    def mean(self) -> Estimate:
        return weighted_ratio(self.values, self.population, self.sampling_weights)


def weighted_ratio(numerator: np.ndarray, denominator: np.ndarray | float, weights: np.ndarray) -> Estimate:
    total = np.sum(weights * denominator)
    value = np.sum(weights * numerator) / total
    return Estimate(float(value), weights * (numerator - value * denominator) / total)
