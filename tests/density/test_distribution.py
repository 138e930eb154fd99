"""What holds of every learner's law, on every kind of dose."""

import json
from functools import cache

import numpy as np
import pytest
from scipy.special import expit

from pipeline_lib.density.bins import make_bins
from pipeline_lib.density.distribution import Distribution
from tests.density.samples import covariates, fit

ROWS = 800
RANDOM, W = covariates(ROWS)
DOSES = {
    "normal": W[:, 0] + RANDOM.standard_normal(ROWS),
    "skewed": RANDOM.gamma(2, np.exp(0.5 * W[:, 0])),
    "two_modes": 4 * (RANDOM.random(ROWS) < expit(2 * W[:, 0])) + RANDOM.standard_normal(ROWS),
    "count": 1.0 * RANDOM.poisson(np.exp(1 + 0.5 * W[:, 0])),
    "inflated": RANDOM.poisson(6, ROWS) * (RANDOM.random(ROWS) < expit(W[:, 0])) / 10,
    "two_values": 5.0 * (RANDOM.random(ROWS) < expit(W[:, 0])),
}
CONTINUOUS, DISCRETE = list(DOSES)[:3], list(DOSES)[3:]

pytestmark = pytest.mark.parametrize(
    "learner", ["auto", "linear", "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"]
)


@cache
def fitted(learner, name):
    return fit(learner, W, DOSES[name], is_discrete=name in DISCRETE)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_the_density_integrates_to_the_distribution_function(learner, name):
    law = fitted(learner, name).predict(W[:5])
    grid = np.linspace(DOSES[name].min() - 1, DOSES[name].max() + 1, 100_001)
    density, cdf = law.evaluate(np.tile(grid, (5, 1)))
    areas = np.cumsum((density[:, 1:] + density[:, :-1]) / 2 * np.diff(grid), axis=1)
    np.testing.assert_allclose(areas, cdf[:, 1:] - cdf[:, :1], atol=2e-3 if law.is_histogram else 1e-6)


@pytest.mark.parametrize("name", DISCRETE)
def test_a_discrete_density_is_the_jump_in_the_distribution_function(learner, name):
    law, values = fitted(learner, name).predict(W), np.unique(DOSES[name])
    middles = np.r_[-np.inf, (values[1:] + values[:-1]) / 2, np.inf]
    density = law.density(np.tile(values, (ROWS, 1)))
    np.testing.assert_allclose(np.diff(law.cdf(np.tile(middles, (ROWS, 1)))), density, atol=1e-14)
    np.testing.assert_allclose(law.probabilities, density, atol=1e-14)
    assert not law.density(middles[1]).any()


@pytest.mark.parametrize("name", DOSES)
def test_the_ends_of_the_support(learner, name):
    law = fitted(learner, name).predict(W)
    ends = np.tile([-np.inf, np.inf], (ROWS, 1))
    assert not law.density(ends).any()
    assert np.all(law.cdf(ends) == [0, 1])
    assert np.all(law.bin_of(ends) == -1)
    assert np.all(law.bin_of(DOSES[name]) >= 0)
    assert np.all(law.density(DOSES[name]) > 0)
    assert np.all(np.diff(law.edges) > 0)
    np.testing.assert_allclose(law.probabilities.sum(axis=1), 1, atol=1e-13)


@pytest.mark.parametrize("name", DOSES)
def test_storage_keeps_every_bit_and_a_subset_its_rows(learner, name):
    law, doses = fitted(learner, name).predict(W), DOSES[name]
    shared = json.loads(json.dumps(law.shared(), allow_nan=False))
    arrays = {key: np.array(array, order="F") for key, array in law.row_arrays().items()}
    np.testing.assert_array_equal(
        Distribution.from_parts(arrays, shared).evaluate(doses), law.evaluate(doses)
    )
    np.testing.assert_allclose(law.take(doses > 0).density(doses[doses > 0]), law.density(doses)[doses > 0])
    assert json.loads(json.dumps(fitted(learner, name).notes)) == fitted(learner, name).notes


@pytest.mark.parametrize("name", DOSES)
def test_units_change_nothing(learner, name):
    doses, w = 1000 * DOSES[name], W if "." in learner else W * [1e4, 1e-3, 1] + 7
    rescaled = fit(learner, w, doses, is_discrete=name in DISCRETE).predict(w)
    np.testing.assert_allclose(
        rescaled.cdf(doses), fitted(learner, name).predict(W).cdf(DOSES[name]), atol=1e-7
    )


@pytest.mark.parametrize("name", ["normal", "count"])
def test_a_bin_with_no_training_rows_stays_possible(learner, name):
    doses = DOSES[name]
    bins = make_bins(doses, None, name in DISCRETE)
    is_seen = ~np.isin(bins.index(doses), [3, bins.count - 1])
    law = fit(learner, W[is_seen], doses[is_seen], bins).predict(W[~is_seen])
    assert np.median(law.density(doses[~is_seen])) > 1e-5


@pytest.mark.parametrize("name", ["normal", "count"])
def test_no_features_give_the_marginal_law(learner, name):
    doses, none = DOSES[name], np.empty((ROWS, 0))
    law = fit(learner, none, doses, 3, name in DISCRETE).predict(none)
    assert len(law) == ROWS
    assert law.cdf(np.median(doses)) == pytest.approx(np.mean(doses <= np.median(doses)), abs=0.1)
