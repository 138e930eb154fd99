"""With the same folds and learners, the numbers are DoubleML's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.laws import row, run, two_arms

dml = pytest.importorskip("doubleml")
FRAME = two_arms()
FRAME["t"] = FRAME.w0.abs() / FRAME.w0.abs().mean()
FRAME["t_bar"] = (FRAME.t + 1) / 2
FRAME["again"] = np.random.default_rng(1).permutation(FRAME.fold)


def learners():
    return LinearRegression(), LogisticRegression(solver="newton-cholesky", tol=1e-12)


def ours(frame=FRAME, folds="fold", **keys):
    given = dict(zip(("outcome", "treatment"), learners(), strict=True))
    return run(frame, learners=given, crossfit={"fold_column": folds}, **keys)


def theirs(model="DoubleMLIRM", folds=("fold",), **arguments):
    data = dml.DoubleMLData(FRAME, "y", "a", ["w0", "w1", "w2"])
    peer = getattr(dml, model)(data, *learners(), draw_sample_splitting=False, **arguments)
    splits = [
        [(np.flatnonzero(FRAME[name] != fold), np.flatnonzero(FRAME[name] == fold)) for fold in range(3)]
        for name in folds
    ]
    peer.set_sample_splitting(splits)
    return peer.fit()


def close(expected):
    return pytest.approx(np.ravel(expected), abs=1e-8)


def clipped(threshold):
    return {"ps_processor_config": dml.utils.PSProcessorConfig(clipping_threshold=threshold)}


@pytest.mark.parametrize(
    ("estimand", "keys", "arguments"),
    [
        ("ate", {}, {}),
        ("ate", {"clip": 0.3}, clipped(0.3)),
        ("att", {}, {"score": "ATTE"}),
        ("ate", {"normalise_weights": True}, {"normalize_ipw": True}),
        ("ate", {"normalise_weights": True, "clip": 0.3}, {"normalize_ipw": True} | clipped(0.3)),
        ("ate", {"target_weights": "t"}, {"weights": FRAME.t.to_numpy()}),
        (
            "ate",
            {"target_weights": "t", "weights_bar": "t_bar"},
            {"weights": {"weights": FRAME.t.to_numpy(), "weights_bar": FRAME[["t_bar"]].to_numpy()}},
        ),
        ("att", {"target_weights": "w2"}, {"score": "ATTE", "weights": FRAME.w2.to_numpy()}),
    ],
)
def test_effects_and_their_bounds(estimand, keys, arguments):
    result, peer = ours(estimands=estimand, **keys), theirs(**arguments)
    found = row(result, estimand)
    assert [found.estimate, found.se] == close([peer.coef, peer.se])
    bounds, expected = (
        result.diagnostics["sensitivity"].iloc[0],
        peer.sensitivity_analysis().sensitivity_params,
    )
    if not (keys.get("normalise_weights")):
        assert [bounds.lower, bounds.upper] == close([expected["theta"]["lower"], expected["theta"]["upper"]])
        assert bounds.robustness_value == pytest.approx(expected["rv"][0], abs=1e-4)


def test_the_bounds_errors_are_the_peers_once_crossed():
    bounds, expected = ours().diagnostics["sensitivity"].iloc[0], theirs().sensitivity_analysis()
    errors = expected.sensitivity_params["se"]
    assert [bounds.lower_se, bounds.upper_se] == close([errors["upper"], errors["lower"]])


@pytest.mark.parametrize("arm", [0, 1])
def test_arm_means(arm):
    found, peer = row(ours(), "mean", str(arm)), theirs("DoubleMLAPO", treatment_level=arm)
    assert [found.estimate, found.se] == close([peer.coef, peer.se])


def test_subgroup_effects():
    result = ours(subgroups="w2")
    expected = theirs().gate(pd.get_dummies(FRAME.w2)).summary
    found = [row(result, "ate", group=f"w2={level}") for level in (0, 1)]
    assert [each.estimate for each in found] == close(expected["coef"])
    assert [each.se for each in found] == close(expected["std err"])


def test_each_repeat_with_its_own_correction_weights():
    weights = {"weights": FRAME.t.to_numpy(), "weights_bar": FRAME[["t", "t_bar"]].to_numpy()}
    data = {"folds": ("fold", "again")}
    result = ours(**data, target_weights="t", weights_bar=["t", "t_bar"])
    found = result.diagnostics["repeats"].query("estimand == 'ate'")
    for repeat, name in enumerate(data["folds"]):
        own = weights | {"weights_bar": weights["weights_bar"][:, [repeat]]}
        peer = theirs(folds=[name], weights=own)
        assert found[["estimate", "se"]].to_numpy()[repeat] == close([peer.coef, peer.se])


def test_benchmarks():
    found = ours(sensitivity={"benchmarks": "w0"}).diagnostics["benchmarks"].iloc[0]
    expected = theirs().sensitivity_benchmark(["w0"]).iloc[0]
    assert list(found[["outcome_share", "treatment_share", "correlation", "change"]]) == close(expected)
