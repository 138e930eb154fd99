"""A monotone change of the dose's scale, which opens up a bounded end and draws in a long tail."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Warp:
    """`log(dose - lower) - log(upper - dose)`, less the term of a bound that is None; else the dose."""

    lower: float | None = None
    upper: float | None = None

    @property
    def support(self) -> tuple[float, float]:
        return -np.inf if self.lower is None else self.lower, np.inf if self.upper is None else self.upper

    def __call__(self, doses: np.ndarray) -> np.ndarray:
        if not self._ends:
            return doses
        with np.errstate(divide="ignore", invalid="ignore"):
            warped = sum(side * np.log(np.maximum(side * (doses - end), 0)) for side, end in self._ends)
        return np.where(np.isinf(doses), doses, warped)

    def slope(self, doses: np.ndarray) -> np.ndarray:
        """The derivative, and zero outside the support."""
        lower, upper = self.support
        with np.errstate(divide="ignore"):
            slope = sum(1 / np.abs(doses - end) for _, end in self._ends) if self._ends else 1.0
        return np.where((doses > lower) & (doses < upper), slope, 0.0)

    @property
    def _ends(self) -> list[tuple[int, float]]:
        return [(side, end) for side, end in ((1, self.lower), (-1, self.upper)) if end is not None]
