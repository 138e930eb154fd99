"""Which values pass a policy's `where`."""

import numpy as np

from pipeline_lib.config.policies import Condition


def range_of(condition: Condition) -> tuple[float, float]:
    """The closed interval that a condition allows, apart from any single values that it names."""
    lows = [condition.min, None if condition.above is None else np.nextafter(condition.above, np.inf)]
    highs = [condition.max, None if condition.below is None else np.nextafter(condition.below, -np.inf)]
    return (
        max((low for low in lows if low is not None), default=-np.inf),
        min((high for high in highs if high is not None), default=np.inf),
    )


def passes(condition: Condition, values: np.ndarray) -> np.ndarray:
    """A missing value never does."""
    if condition.any_of:
        return np.isin(values, condition.any_of)
    low, high = range_of(condition)
    return (values >= low) & (values <= high) & ~np.isin(values, condition.none_of)
