"""Standard errors, intervals and tests, against calculations made another way."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LinearRegression

from tests.laws import Fixed, FixedChance, jackknife_errors, row, run, two_arms


def effect_scores(result):
    rows = result.out_of_fold["main"]
    return (rows.score_1 - rows.score_0).to_numpy()


def test_every_error_is_the_jackknifes():
    """With both kinds of weight and missing outcomes. It fixes the bounds' signs and their normaliser."""
    frame = two_arms(60)
    frame = frame.assign(y=expit(frame.y - 2).mask(frame.id % 7 == 0), t=1 + frame.w2)
    keys = {
        "learners": {
            "outcome": Fixed(lambda x: expit(x[:, 0])),
            "treatment": FixedChance(lambda x: expit(x[:, 0] / 2)),
            "missingness": FixedChance(lambda x: expit(2 + x[:, 1] / 3)),
        },
        "estimands": ["ate", "att", "atc", "risk_ratio", "odds_ratio"],
        "sensitivity": {"outcome_share": 0.3, "treatment_share": 0.3},
        "crossfit": {"folds": 2},
    }

    def numbers(frame, estimate="estimate", bounds=("lower", "upper")):
        result = run(frame, sampling_weights="v", target_weights="t", **keys)
        return np.append(result.estimates[estimate], result.diagnostics["sensitivity"][list(bounds)])

    assert numbers(frame, "se", ("lower_se", "upper_se")) == pytest.approx(
        jackknife_errors(numbers, frame), rel=1e-4
    )


def test_equal_clusters_give_the_t_interval_of_their_means():
    frame = two_arms().assign(site=np.arange(600) % 12)
    result = run(frame, cluster="site", level=0.9)
    found, means = row(result, "ate"), pd.Series(effect_scores(result)).groupby(frame.site).mean()
    assert [found.estimate, found.se] == pytest.approx([means.mean(), stats.sem(means)])
    assert found.ci_high - found.estimate == pytest.approx(stats.t.ppf(0.95, 11) * found.se, rel=0.02)
    assert (result.out_of_fold["main"].groupby(frame.site).fold.nunique() == 1).all()


def test_unequal_clusters_give_the_cr2_error():
    frame = two_arms().assign(site=np.sqrt(np.arange(600) / 6).astype(int))
    result = run(frame, cluster="site")
    scores = pd.Series(effect_scores(result))
    totals, shares = (scores - scores.mean()).groupby(frame.site).sum(), frame.groupby("site").size() / 600
    assert row(result, "ate").se == pytest.approx(np.sqrt(np.sum(totals**2 / (1 - shares))) / 600, rel=1e-4)


def test_strata_give_the_survey_variance():
    frame = two_arms().assign(stratum=lambda frame: (frame.w0 > 0) + 2 * frame.w2)
    result = run(frame, strata="stratum", sampling_weights="v")
    scores = effect_scores(result)
    linearised = frame.v * (scores - np.average(scores, weights=frame.v)) / frame.v.sum()
    by_stratum = linearised.groupby(frame.stratum)
    assert row(result, "ate").se == pytest.approx(np.sqrt(np.sum(by_stratum.size() * by_stratum.var())))


def test_repeats_give_the_median_and_count_their_spread():
    result = run(two_arms(), crossfit={"repeats": 5})
    found, each = row(result, "ate"), result.diagnostics["repeats"].query("estimand == 'ate'")
    median = each.estimate.median()
    error = np.sqrt(np.median(each.se**2 + (each.estimate - median) ** 2))
    assert each.estimate.nunique() == 5
    assert [found.estimate, found.se, found.split_sd] == pytest.approx([median, error, each.estimate.std()])
    assert [found.ci_low, found.ci_high] == pytest.approx(stats.norm.interval(0.95, median, error))
    assert np.log(found.p_value) == pytest.approx(np.log(2 * stats.norm.sf(median / error)))


def test_the_test_of_subgroups_is_cochrans_q():
    result = run(two_arms().assign(w3=np.arange(600) % 3), subgroups="w3")
    parts = result.estimates.query("estimand == 'ate' and group != 'all'")
    centre = np.average(parts.estimate, weights=parts.se**-2)
    statistic = np.sum(((parts.estimate - centre) / parts.se) ** 2)
    found = result.diagnostics["subgroup_tests"].iloc[0]
    assert [found.statistic, found.p_value] == pytest.approx([statistic, stats.chi2.sf(statistic, 2)])


def test_joint_intervals_and_adjusted_p_values_are_the_multiplier_bootstraps():
    rng = np.random.default_rng(0)
    frame = two_arms().assign(a=rng.integers(0, 4, 600))
    frame["y"] = frame.w0 + 0.08 * frame.a + rng.normal(size=600)
    result = run(frame, bootstrap_draws=40_000)
    found, rows = result.estimates.query("estimand == 'ate'"), result.out_of_fold["main"]
    scores = np.column_stack([rows[f"score_{arm}"] - rows.score_0 for arm in (1, 2, 3)])
    draws = np.abs(rng.normal(size=(20_000, 600)) @ stats.zscore(scores)) / np.sqrt(600)
    critical = (found.joint_high - found.estimate) / found.se
    assert list(critical) == pytest.approx([np.quantile(draws.max(axis=1), 0.95)] * 3, abs=0.04)
    sizes = np.abs(found.estimate / found.se).to_numpy()
    order = np.argsort(-sizes)
    steps = [np.mean(draws[:, order[rank:]].max(axis=1) >= sizes[order[rank]]) for rank in range(3)]
    assert found.p_adjusted.to_numpy()[order] == pytest.approx(np.maximum.accumulate(steps), abs=0.015)


def test_an_adjusted_p_value_is_never_zero():
    adjusted = run(two_arms(), subgroups="w2").estimates.query("group != 'all'").p_adjusted
    assert adjusted.min() == pytest.approx(1 / 2001)


@pytest.mark.parametrize("keys", [{}, {"target_weights": "v"}, {"estimands": "att"}, {"estimator": "tmle"}])
def test_a_curves_band_holds_the_true_effects(keys):
    curve = run(two_arms(6000), curves="w0", **keys).diagnostics["curves"]
    truth = 1 + curve.value / 2
    assert ((curve.joint_low < truth) & (truth < curve.joint_high)).all()
    assert ((curve.joint_low < curve.ci_low) & (curve.se < 0.3)).all()


def test_a_curve_through_three_values_is_their_subgroups():
    frame = two_arms().assign(w3=np.arange(600) % 3)
    result = run(frame, curves="w3", subgroups="w3", target_weights="v")
    on_curve = result.diagnostics["curves"].iloc[[0, 20, 40]]
    parts = result.estimates.query("estimand == 'ate' and group != 'all'")
    np.testing.assert_allclose(on_curve[["estimate", "se"]], parts[["estimate", "se"]])


def test_the_bounds_reach_the_null_at_the_robustness_values():
    frame = two_arms()
    found = run(frame, sensitivity={"null_effect": 0.3}).diagnostics["sensitivity"].iloc[0]
    for share, end in (found.robustness_value, "lower"), (found.robustness_value_ci, "ci_low"):
        bounds = run(frame, sensitivity={"outcome_share": share, "treatment_share": share})
        assert bounds.diagnostics["sensitivity"][end].item() == pytest.approx(0.3)
    covered = run(frame, sensitivity={"null_effect": found.estimate + 0.01}).diagnostics["sensitivity"]
    assert covered.robustness_value_ci.item() == 0


def test_a_negative_debiased_variance_falls_back_with_a_flag():
    frame = two_arms()
    backwards = FixedChance(lambda x: expit(-2.5 * x[:, 0]))
    result = run(frame, learners={"outcome": LinearRegression(), "treatment": backwards})
    found, rows = result.diagnostics["sensitivity"].iloc[0], result.out_of_fold["main"]
    squares = np.mean((rows.ratio_1 - rows.ratio_0) ** 2) * np.mean((frame.y - rows.prediction) ** 2)
    assert found.bias_scale == pytest.approx(np.sqrt(squares))
    assert found["flags"].startswith("poor ratio")
