"""Estimands as smooth functions of policy means. A new contrast is one more line of CONTRASTS."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np


@dataclass(frozen=True)
class Estimate:
    """A value and each row's part in its error; those parts are summed, not averaged."""

    value: float
    influence: np.ndarray

    def __sub__(self, other: Self) -> Self:
        return replace(self, value=self.value - other.value, influence=self.influence - other.influence)


def _unchanged(mean: Estimate) -> Estimate:
    return mean


def _log(mean: Estimate) -> Estimate:
    return Estimate(np.log(mean.value), mean.influence / mean.value)


def _log_odds(mean: Estimate) -> Estimate:
    return _log(mean) - _log(Estimate(1 - mean.value, -mean.influence))


@dataclass(frozen=True)
class Contrast:
    """The difference of two means on some scale, in everyone or among one of the two arms."""

    scale: Callable[[Estimate], Estimate] = _unchanged
    domain: tuple[float, float] = (-np.inf, np.inf)  # of a mean, on that scale
    among: Literal["target", "reference", None] = None

    @property
    def is_ratio(self) -> bool:
        return self.scale is not _unchanged


CONTRASTS = {
    "mean": Contrast(),
    "ate": Contrast(),
    "effect": Contrast(),
    "att": Contrast(among="target"),
    "atc": Contrast(among="reference"),
    "risk_ratio": Contrast(_log, (0, np.inf)),
    "odds_ratio": Contrast(_log_odds, (0, 1)),
}


@dataclass(frozen=True)
class Comparison:
    """One row of the results, by the targets' indices. A mean has no reference."""

    estimand: str
    target: int
    reference: int | None = None

    @property
    def contrast(self) -> Contrast:
        return CONTRASTS[self.estimand]

    @property
    def among(self) -> int | None:
        """The arm whose members are averaged over, if not everyone."""
        return {"target": self.target, "reference": self.reference, None: None}[self.contrast.among]

    @property
    def sides(self) -> dict[int, int]:
        """Each target's sign."""
        return {self.target: 1} if self.reference is None else {self.target: 1, self.reference: -1}

    @property
    def is_difference(self) -> bool:
        return self.reference is not None and not self.contrast.is_ratio
