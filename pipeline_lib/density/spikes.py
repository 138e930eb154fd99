"""Values that a discrete dose takes far too often for any smooth law: a heap, or a covariate's own value."""

from dataclasses import dataclass

import numpy as np

from pipeline_lib.density.bins import Bins
from pipeline_lib.features import Training

SMALLEST_EXCESS = 0.05  # of the rows, beyond what neighbours or chance explain
SMALLEST_HEAP = 0.15
FEWEST_ROWS = 10
HEIGHT = 2.0  # times what neighbours or chance explain
SEARCHED_ROWS = 5000


@dataclass(frozen=True)
class Spike:
    """At `multiple` times a column's value, or at `multiple` itself when there is no column."""

    multiple: float
    column: int | None = None

    def doses(self, values: np.ndarray) -> np.ndarray:
        return self.multiple * (np.ones(len(values)) if self.column is None else values[:, self.column])

    def bin_index(self, values: np.ndarray, bins: Bins) -> np.ndarray:
        doses = self.doses(values)
        return np.where(bins.value_index(doses) >= 0, bins.index(doses), -1)


def covariate_spike(training: Training, bins: Bins) -> Spike | None:
    """The column that the dose often equals, up to its sign: its own limit, say, or an earlier dose."""
    sample = training.take(slice(None, None, -(-len(training) // SEARCHED_ROWS)))
    own = bins.value_index(sample.target)
    shares = np.append(np.bincount(own) / len(own), 0)

    def excess(spike: Spike) -> float:
        index = bins.value_index(spike.doses(sample.features.values))
        met, chance = np.mean(index == own), shares[np.minimum(index, len(shares) - 1)].mean()
        return float(met - chance) if met > HEIGHT * chance and met * len(training) >= FEWEST_ROWS else 0.0

    numeric = [column for column, levels in enumerate(training.features.levels) if not levels]
    best = max((Spike(sign, column) for column in numeric for sign in (1, -1)), key=excess, default=None)
    return best if best is not None and excess(best) > SMALLEST_EXCESS else None


def heap_spike(training: Training, bins: Bins) -> Spike | None:
    """The commonest value, if it towers over those beside it."""
    values, sizes = np.unique(training.target, return_counts=True)
    top = int(sizes.argmax())
    beside = [sizes[at] for at in (top - 1, top + 1) if 0 <= at < len(sizes)]
    is_heap = sizes[top] >= max(SMALLEST_HEAP * len(training), HEIGHT * max(beside, default=0), FEWEST_ROWS)
    return Spike(float(values[top])) if is_heap else None
