"""A policy's density ratio, from the chain of conditional laws."""

from collections.abc import Callable

import numpy as np

from pipeline_lib.treatment.law import Law
from pipeline_lib.treatment.policy import Policy

# The law of a component (by its index), given each row's values of the components before it.
Chain = Callable[[int, np.ndarray], Law]

TINY = 1e-40  # stands in for a height of zero, so that a row left unchanged keeps a ratio of one


def density_ratio(policy: Policy, treatment: np.ndarray, chain: Chain) -> np.ndarray:
    """The law of the assigned treatment over that of the natural one, at each row's `treatment`."""
    if not policy.changes:
        return np.ones(len(treatment))
    # The factors before the first moved component cancel.
    moved_on = range(min(policy.changes), treatment.shape[1])
    last = moved_on[-1]

    def height(index: int, earlier: np.ndarray, values: np.ndarray, needed: np.ndarray) -> np.ndarray:
        law, heights = chain(index, earlier[:, :index]), np.zeros(len(values))
        rows = np.flatnonzero(needed)
        as_mass = law.component.on_point(treatment[rows, index])
        law = law if len(rows) == len(values) else law.take(rows)
        heights[rows] = np.maximum(law.height(values[rows], as_mass), TINY)
        return heights

    everyone = np.ones(len(treatment), dtype=bool)
    natural = {index: height(index, treatment, treatment[:, index], everyone) for index in moved_on}
    endings = policy.preimages(treatment, last)
    intervals = policy.changes[last].absorbed(treatment[:, last]) if last in policy.changes else []

    ratio = np.zeros(len(treatment))
    for earlier, weight in policy.paths(treatment):
        for index in moved_on[:-1]:
            weight = weight * height(index, earlier, earlier[:, index], weight > 0) / natural[index]
        arriving = np.zeros(len(treatment))
        for ending in endings:
            arriving += ending.factor * height(last, earlier, ending.source, weight * ending.factor > 0)
        for start, stop in intervals:
            arriving += chain(last, earlier).continuous_mass(start, stop)
        ratio += weight * arriving / natural[last]
    return ratio
