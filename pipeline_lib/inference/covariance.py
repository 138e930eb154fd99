"""The one function that turns influence values into covariance, whatever the design."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pipeline_lib.sample.sample import Sample

Rows = np.ndarray | slice


def covariance(sample: Sample, influences: Sequence[tuple[Rows, np.ndarray]]) -> np.ndarray:
    """Each influence comes with the rows that it is of. It is zero in the others."""
    units = sample.unit_count
    totals = _unit_totals(sample, influences, units)  # (estimates, units)
    if not _is_complex(sample):
        return _dense(totals @ totals.T)
    stratum_of = np.empty(units, dtype=np.intp)
    stratum_of[sample.units] = sample.strata
    sizes = np.bincount(stratum_of)
    by_stratum = _dense(totals @ sparse.csr_array((np.ones(units), (np.arange(units), stratum_of))))
    # Units vary about their stratum's mean, and estimating that mean costs one of them.
    return (
        _dense((totals * (sizes / (sizes - 1))[stratum_of]) @ totals.T)
        - (by_stratum / (sizes - 1)) @ by_stratum.T
    )


def degrees_of_freedom(sample: Sample, rows: Rows) -> float:
    """Units less strata, among some rows; infinite for a simple sample of rows."""
    if not _is_complex(sample):
        return np.inf
    is_counted = sample.weights[rows] * sample.target_weights[rows] > 0
    units, strata = (len(pd.unique(codes[rows][is_counted])) for codes in (sample.units, sample.strata))
    return float(max(units - strata, min(units - 1, 1)))


def _is_complex(sample: Sample) -> bool:
    return sample.unit_count < len(sample) or bool(sample.strata.any())


def _unit_totals(sample: Sample, influences: Sequence[tuple[Rows, np.ndarray]], units: int) -> Any:
    if all(isinstance(rows, slice) for rows, _ in influences):
        return np.array([np.bincount(sample.units, values, units) for _, values in influences])
    estimates = np.repeat(np.arange(len(influences)), [len(values) for _, values in influences])
    members = np.concatenate([sample.units[rows] for rows, _ in influences])
    values = np.concatenate([values for _, values in influences])
    return sparse.csr_array((values, (estimates, members)), shape=(len(influences), units))


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
