"""On a finite law where the sample is the population, every estimand is exact with either nuisance wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor

from tests.laws import CellMeans, CellShares, grid, population, row, run, run_population

ARMS = ["placebo", "high", "low"]
RISK = np.array([[0.1, 0.5, 0.3], [0.3, 0.4, 0.8], [0.2, 0.9, 0.4]])  # by w, then arm
CHANCE = np.array([[0.5, 0.3, 0.2], [0.2, 0.3, 0.5], [0.1, 0.6, 0.3]])
SEEN = np.array([[0.9, 0.5, 0.6], [0.4, 0.8, 0.7], [0.6, 0.3, 0.9]])
SHARE, TARGET = np.array([0.5, 0.3, 0.2]), np.array([1.0, 4.0, 2.0])


def law():
    cells = grid(w=range(3), arm=range(3), y=[0, 1, np.nan])
    risk, chance, seen = (table[cells.w, cells.arm] for table in (RISK, CHANCE, SEEN))
    outcome = np.select([cells.y == 1, cells.y == 0], [seen * risk, seen * (1 - risk)], 1 - seen)
    weights = SHARE[cells.w] * chance * outcome
    return population(cells.assign(a=np.take(ARMS, cells.arm), v=weights, t=TARGET[cells.w]))


@pytest.mark.parametrize(
    "keys", [{}, {"estimator": "tmle"}, {"normalise_weights": True}], ids=["one_step", "tmle", "normalised"]
)
@pytest.mark.parametrize("wrong", ["outcome", "treatment"])
@pytest.mark.parametrize("is_targeted", [False, True])
def test_every_estimand(wrong, keys, is_targeted):
    learners = {"outcome": CellMeans(), "treatment": CellShares()}
    learners[wrong] = DummyRegressor() if wrong == "outcome" else DummyClassifier()
    estimands = ["ate", "att", "atc", "risk_ratio", "odds_ratio"]
    targeted = {"target_weights": "t"} if is_targeted else {}
    result = run_population(law(), **learners, estimands=estimands, subgroups="w", **keys, **targeted)
    share = SHARE * (TARGET if is_targeted else 1)
    means = share @ RISK / share.sum()
    odds = means / (1 - means)
    for arm in (1, 2):
        effects = RISK[:, arm] - RISK[:, 0]
        truths = {
            "mean": means[arm],
            "ate": means[arm] - means[0],
            "att": np.average(effects, weights=share * CHANCE[:, arm]),
            "atc": np.average(effects, weights=share * CHANCE[:, 0]),
            "risk_ratio": means[arm] / means[0],
            "odds_ratio": odds[arm] / odds[0],
        }
        for estimand, truth in truths.items():
            assert row(result, estimand, ARMS[arm]).estimate == pytest.approx(truth, abs=1e-9), estimand
        assert row(result, "ate", ARMS[arm], "w=1").estimate == pytest.approx(effects[1], abs=1e-9)


def trial(events, size=200):
    """Two equal folds, each with `size` rows in each arm."""
    y = np.concatenate([np.arange(size) < count for count in events]).astype(int)
    return population(pd.DataFrame({"a": np.repeat([0, 1], size), "y": y}))


def test_ratios_and_their_intervals_are_the_textbook_ones():
    result = run(trial([20, 40]), estimands=["risk_ratio", "odds_ratio"], crossfit={"fold_column": "fold"})
    errors = {
        ("risk_ratio", 2): np.sqrt(1 / 40 + 1 / 80 - 2 / 400),
        ("odds_ratio", 2.25): np.sqrt(1 / 40 + 1 / 80 + 1 / 360 + 1 / 320),
    }
    for (estimand, ratio), error in errors.items():
        found = row(result, estimand)
        expected = ratio * np.exp(np.array([0, -1, 1]) * 1.959963985 * error)
        assert [found.estimate, found.ci_low, found.ci_high] == pytest.approx(expected)


@pytest.mark.parametrize("estimator", ["one_step", "tmle"])
@pytest.mark.parametrize("learners", ["linear", "auto"])
@pytest.mark.parametrize("events", [[0, 40], [40, 0]])
def test_an_arm_with_no_events_has_a_difference_and_no_ratio(events, learners, estimator):
    frame = trial(events).assign(w=np.random.default_rng(0).normal(size=800))
    result = run(frame, estimands=["ate", "risk_ratio", "odds_ratio"], learners=learners, estimator=estimator)
    assert abs(row(result, "ate").estimate) == pytest.approx(0.2, abs=0.01)
    for estimand in ("risk_ratio", "odds_ratio"):
        found = row(result, estimand)
        assert np.isnan([found.estimate, found.ci_low, found.p_value]).all()
        assert "no events" in found.flags
