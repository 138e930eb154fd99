"""Laws with known answers, learners that are exactly right or plainly wrong, and ways to read a result."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import pipeline_lib

NUMBERS = ["estimate", "se", "ci_low", "ci_high"]


def run(frame, **keys):
    """`y` on `a`, given every column that starts with w, by linear learners."""
    covariates = [name for name in frame if name.startswith("w")]
    config = {"outcome": "y", "treatment": "a", "covariates": covariates, "learners": "linear"}
    return pipeline_lib.estimate(frame, config | keys, cores=1)


def refusal(frame, **keys):
    with pytest.raises(pipeline_lib.StudyError) as caught:
        run(frame, **keys)
    return str(caught.value)


def row(result, estimand, target=None, group="all"):
    table = result.estimates
    found = table[(table.estimand == estimand) & (table.group == group)]
    (only,) = (found if target is None else found[found.target == target]).itertuples()
    return only


def assert_same(first, second, tolerance=1e-9):
    np.testing.assert_allclose(
        first.estimates[NUMBERS], second.estimates[NUMBERS], rtol=tolerance, atol=1e-12
    )


def assert_near(found, truth):
    assert abs(found.estimate - truth) < 3.5 * found.se, (found, truth)


def two_arms(rows=600, seed=0):
    """Linear learners are right. The effect is 1 + w0 / 2, so the ATE is 1."""
    rng = np.random.default_rng(seed)
    w0, w1, w2 = rng.normal(size=rows), rng.normal(size=rows), rng.integers(0, 2, rows)
    a = (rng.random(rows) < expit(0.6 * w0 - 0.4 * w1)).astype(int)
    y = a * (1 + w0 / 2) + w0 + w1 / 2 + w2 + rng.exponential(size=rows)
    frame = pd.DataFrame({"w0": w0, "w1": w1, "w2": w2, "a": a, "y": y})
    return frame.assign(id=np.arange(rows), fold=rng.permutation(rows) % 3, v=rng.uniform(0.5, 2, rows))


def one_dose(rows=600, seed=0):
    """A normal dose whose slope is 2."""
    frame, rng = two_arms(rows, seed), np.random.default_rng([seed, 1])
    dose = frame.w0 / 2 + rng.normal(size=rows)
    return frame.assign(a=dose, y=2 * dose + frame.w0 + frame.w2 + rng.normal(size=rows))


def population(cells):
    """Each of two folds holds every cell, weighted by `v`, so each fit sees the law itself."""
    return pd.concat([cells.assign(fold=fold) for fold in (0, 1)], ignore_index=True)


def run_population(frame, outcome, treatment, **keys):
    learners = {"outcome": outcome, "treatment": treatment, "missingness": CellShares()}
    config = {"learners": learners, "sampling_weights": "v", "crossfit": {"fold_column": "fold"}, "clip": 0}
    return run(frame, **config | keys)


def grid(**columns):
    return pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)


class CellMeans(RegressorMixin, BaseEstimator):
    """The saturated model: a weighted mean for each distinct row of features."""

    def fit(self, features, target, sample_weight=None):
        weights = np.ones(len(target)) if sample_weight is None else sample_weight
        columns = np.column_stack([target, np.ones(len(target))]) * weights[:, None]
        totals = pd.DataFrame(columns).groupby(self._cells(features)).sum()
        self.means_ = totals.iloc[:, :-1].div(totals.iloc[:, -1], axis=0)
        return self

    def predict(self, features):
        return self._look_up(features)[:, 0]

    def _look_up(self, features):
        return self.means_.reindex(self._cells(features)).fillna(self.means_.mean()).to_numpy()

    @staticmethod
    def _cells(features):
        return pd.util.hash_pandas_object(pd.DataFrame(np.round(features, 6) + 0.0), index=False).to_numpy()


class CellShares(ClassifierMixin, CellMeans):
    def fit(self, features, target, sample_weight=None):
        self.classes_ = np.unique(target)
        return super().fit(features, target[:, None] == self.classes_, sample_weight)

    def predict_proba(self, features):
        return self._look_up(features)


class Fixed(RegressorMixin, BaseEstimator):
    """Learns nothing: a function of the features, given in advance."""

    def __init__(self, function):
        self.function = function

    def fit(self, features, target, sample_weight=None):
        return self

    def predict(self, features):
        return self.function(features)


class FixedChance(ClassifierMixin, Fixed):
    def predict_proba(self, features):
        chance = self.function(features)
        return np.column_stack([1 - chance, chance])


def jackknife_errors(statistic, frame):
    """The infinitesimal jackknife: standard errors from each row's pull through its sampling weight `v`."""
    centre, step = statistic(frame), 1e-6
    pulls = [
        (statistic(frame.assign(v=frame.v * (1 + step * (frame.index == index)))) - centre) / step
        for index in frame.index
    ]
    return np.sqrt(np.sum(np.square(pulls), axis=0))
