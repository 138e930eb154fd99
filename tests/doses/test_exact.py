"""On finite laws where the sample is the population, a policy's mean is exact with either nuisance wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor

from pipeline_lib import Piece
from tests.laws import CellMeans, CellShares, grid, population, row, run, run_population

MIRROR = Piece(lambda a, _: 4 - a, lambda a, _: 4 - a, lambda a, _: -np.ones_like(a), lower=3)
# Each policy, beside what it does to a table, written out by hand.
COUNTS = {
    "keep": ({"shift": 1, "max": 4}, lambda t: np.where(t.a < 4, t.a + 1, t.a)),
    "clamp": ({"shift": -2, "min": 0, "at_limit": "clamp"}, lambda t: np.maximum(t.a - 2, 0)),
    "column": ({"shift": -3, "min": "w", "at_limit": "clamp"}, lambda t: np.maximum(t.a - 3, t.w)),
    "halve": ({"scale": 0.5}, lambda t: np.floor(t.a / 2 + 0.5)),
    "gate": ({"shift": 2, "max": 4, "where": {"w": [0, 2]}}, lambda t: t.a + 2 * ((t.w != 1) & (t.a < 3))),
    "own gate": ({"shift": -1, "where": {"a": {"above": 2}}}, lambda t: t.a - (t.a > 2)),
    "cap": ({"max": 2, "at_limit": "clamp"}, lambda t: np.minimum(t.a, 2)),
    "set": ({"set": 3}, lambda t: 0 * t.a + 3),
    "pieces": ({"pieces": [MIRROR]}, lambda t: np.where(t.a >= 3, 4 - t.a, t.a)),
}
VECTORS = {
    "both": ({"b": {"set": 1}, "a": {"shift": 1, "max": 4}}, lambda t: t.assign(b=1, a=t.a + (t.a < 4))),
    "first": ({"b": {"set": 0, "where": {"w": 1}}}, lambda t: t.assign(b=t.b * (t.w != 1))),
    "last": ({"a": {"shift": -1, "min": 0, "at_limit": "clamp"}}, lambda t: t.assign(a=(t.a - 1).clip(0))),
}


def mean(table):
    return np.sin(table.a * (1 + table.w)) + table.b * table.a + table.w


def law(arms=1):
    cells = grid(w=range(3), b=range(arms), a=range(5))
    return cells.assign(v=np.random.default_rng(0).uniform(1, 3, len(cells)), y=mean(cells), t=1 + cells.w)


def learners(wrong):
    right = {"outcome": CellMeans(), "treatment": CellShares()}
    return right | {wrong: DummyRegressor() if wrong == "outcome" else DummyClassifier()}


@pytest.mark.parametrize(
    "keys", [{}, {"estimator": "tmle"}, {"ratio": "classifier"}, {"target_weights": "t"}]
)
@pytest.mark.parametrize("wrong", ["outcome", "treatment"])
def test_every_policy_on_counts(wrong, keys):
    cells, policies = law(), {name: policy for name, (policy, _) in COUNTS.items()}
    result = run_population(population(cells), **learners(wrong), policies=policies, **keys)
    weights = cells.v * (cells.t if "target_weights" in keys else 1)
    for name, (_, assign) in COUNTS.items():
        truth = np.average(mean(cells.assign(a=assign(cells))) - cells.y, weights=weights)
        assert row(result, "effect", name).estimate == pytest.approx(truth, abs=1e-8), name


@pytest.mark.parametrize("ratio", ["density", "classifier"])
@pytest.mark.parametrize("wrong", ["outcome", "treatment"])
def test_every_policy_on_a_vector(wrong, ratio):
    cells, policies = law(arms=2), {name: policy for name, (policy, _) in VECTORS.items()}
    given = learners(wrong) | {"missingness": CellShares()}
    keys = {"sampling_weights": "v", "crossfit": {"fold_column": "fold"}, "clip": 0, "ratio": ratio}
    result = run(population(cells), treatment=["a", "b"], learners=given, policies=policies, **keys)
    for name, (_, assign) in VECTORS.items():
        truth = np.average(mean(assign(cells)), weights=cells.v)
        assert row(result, "mean", name).estimate == pytest.approx(truth, abs=1e-8), name


@pytest.mark.parametrize("wrong", ["outcome", "treatment"])
def test_missing_outcomes_are_undone_for_the_natural_course_too(wrong):
    cells = law()
    seen = 0.4 + 0.1 * cells.a + 0.05 * cells.w
    frame = pd.concat([cells.assign(v=cells.v * seen), cells.assign(v=cells.v * (1 - seen), y=np.nan)])
    policy, assign = COUNTS["clamp"]
    result = run_population(population(frame), **learners(wrong), policies={"less": policy})
    for name, doses in ("less", assign(cells)), ("natural_course", cells.a):
        truth = np.average(mean(cells.assign(a=doses)), weights=cells.v)
        assert row(result, "mean", name).estimate == pytest.approx(truth, abs=1e-8)


@pytest.mark.parametrize("learners", ["linear", "auto"])
def test_a_uniform_count_plus_one_and_clamped(learners):
    doses = np.arange(400) % 4
    frame = pd.DataFrame({"a": doses, "y": doses, "w": np.random.default_rng(0).normal(size=400)})
    result = run(frame, learners=learners, policies={"more": {"shift": 1, "max": 3, "at_limit": "clamp"}})
    assert row(result, "mean", "more").estimate == pytest.approx(2.25, abs=1e-5)
