"""The ratio changes the measure: E[r f(A, W)] = E[f(d(A, W), W)], for every policy and kind of dose.

Doses are drawn from the fitted law's own family, which main effects or the default can represent.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr

from pipeline_lib import Piece
from tests.laws import Fixed, run

ROWS = 20_000
ROOT = Piece(lambda a, _: np.sqrt(a), lambda a, _: a**2, lambda a, _: 0.5 / np.sqrt(a), lower=1, upper=2)
ANY_DOSE = {
    "up": ({"shift": 1, "max": 6, "where": {"a": {"above": 0}}}, lambda t: t.a + ((t.a > 0) & (t.a <= 5))),
    "down": ({"shift": -1, "min": "w_low"}, lambda t: t.a - (t.a - 1 >= t.w_low)),
    "gated": ({"shift": -1, "min": 1, "where": {"w1": 1}}, lambda t: t.a - t.w1 * (t.a >= 2)),
}
SPREAD = {
    "scaled": ({"scale": 0.8, "min": 0.5}, lambda t: np.where(0.8 * t.a >= 0.5, 0.8 * t.a, t.a)),
    "own": ({"pieces": [ROOT]}, lambda t: np.where(t.a.between(1, 2), np.sqrt(t.a), t.a)),
}
ONTO_ZERO = {"floor": ({"shift": -1, "min": 0, "at_limit": "clamp"}, lambda t: np.maximum(t.a - 1, 0))}
ROUNDED = {"rounded": ({"scale": 0.75}, lambda t: np.floor(0.75 * t.a + 0.5))}
KINDS = {
    "continuous": (lambda rng, w: rng.gamma(4, np.exp(w / 4) / 1.5), ANY_DOSE | SPREAD),
    "atom": (
        lambda rng, w: rng.gamma(4, np.exp(w / 4) / 1.5) * (rng.random(ROWS) < expit(w / 2 + 0.5)),
        ANY_DOSE | SPREAD | ONTO_ZERO,
    ),
    "integer": (lambda rng, w: 1.0 * rng.binomial(8, ndtr(w / 4 - 0.3)), ANY_DOSE | ONTO_ZERO | ROUNDED),
}


def sample(kind, seed):
    rng = np.random.default_rng(seed)
    w0, w1 = rng.normal(size=ROWS), rng.integers(0, 2, ROWS)
    columns = {"w0": w0, "w1": w1, "w_low": 1.0 + w1, "a": KINDS[kind][0](rng, w0)}
    return pd.DataFrame(columns | {"y": rng.normal(size=ROWS)})


def assert_changes_measure(frame, assigned, ratio, seed):
    rate, phase, slope = np.random.default_rng(seed).uniform(0.3, 1.2, 3)

    def function(table):
        return np.sin(rate * table.a + phase + table.get("b", 0)) + slope * table.w0 * np.tanh(table.a / 3)

    gaps = ratio * function(frame) - function(assigned)
    assert abs(gaps.mean()) < 0.005 + 3 * gaps.sem()


@pytest.mark.parametrize("keys", [{}, {"ratio": "classifier"}], ids=["density", "classifier"])
@pytest.mark.parametrize("kind", KINDS)
def test_one_dose(kind, keys):
    frame, policies = sample(kind, 0), KINDS[kind][1]
    learners = {"outcome": Fixed(lambda x: x[:, 0]), "treatment": "auto"}
    named = {name: policy for name, (policy, _) in policies.items()}
    rows = run(frame, learners=learners, policies=named, crossfit={"folds": 2}, **keys).out_of_fold["main"]
    for seed, (name, (_, assign)) in enumerate(policies.items()):
        np.testing.assert_allclose(rows[f"prediction_{name}"], assign(frame), err_msg=name)
        assert_changes_measure(frame, frame.assign(a=assign(frame)), rows[f"raw_ratio_{name}"], seed)


@pytest.mark.parametrize("kind", KINDS)
def test_a_dose_after_another(kind):
    frame = sample(kind, 1)
    frame["b"] = frame.w0 + np.random.default_rng(2).normal(size=ROWS)
    frame["w0"] = frame.w0 + frame.b  # so that the dose depends on the other, given the covariates
    for seed, (policy, assign) in enumerate(list(KINDS[kind][1].values())[-2:]):
        keys = {"treatment": ["b", "a"], "policies": {"both": {"b": {"shift": 0.15}, "a": policy}}}
        learners = {"outcome": "linear", "treatment": "auto"}
        rows = run(frame, learners=learners, crossfit={"folds": 2}, **keys).out_of_fold["main"]
        assert_changes_measure(
            frame, frame.assign(a=assign(frame), b=frame.b + 0.15), rows.raw_ratio_both, seed
        )
