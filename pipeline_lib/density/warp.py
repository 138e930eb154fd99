"""A monotone change of the dose's scale, which opens up a bounded end and draws in a long tail."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Bend(NamedTuple):
    centre: float
    width: float


@dataclass(frozen=True)
class Warp:
    """The sum of `asinh((dose - centre) / width)` over its bends, or the dose itself when there is none.

    A bend acts as the logarithm of the distance to a bound, yet is defined beyond the bound too.
    """

    bends: tuple[Bend, ...] = ()

    def __call__(self, doses: np.ndarray) -> np.ndarray:
        if not self.bends:
            return doses
        return np.sum([np.arcsinh((doses - centre) / width) for centre, width in self.bends], axis=0)

    def slope(self, doses: np.ndarray) -> np.ndarray:
        if not self.bends:
            return 1.0 * np.isfinite(doses)
        return np.sum([1 / np.hypot(width, doses - centre) for centre, width in self.bends], axis=0)
