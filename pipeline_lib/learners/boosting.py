"""Gradient-boosted trees that start from an offset and stop when held-out rows stop gaining."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline_lib.features import Training
from pipeline_lib.learners.families import Family
from pipeline_lib.learners.splits import inner_folds, small_seed

BINS = 63
LEAST_GAIN = 1e-4  # a fall in the held-out loss, as a share of it, that counts as progress


@dataclass(frozen=True)
class Schedule:
    rate: float
    patience: int  # rounds without progress before stopping
    rounds: int
    evidence: float  # standard errors by which the trees must beat the offset, or they are dropped


def boost(
    matrix: np.ndarray, training: Training, family: Family, offset: np.ndarray, schedule: Schedule
) -> Any | None:
    """A LightGBM booster whose raw score adds to the offset, if one helps."""
    import lightgbm

    is_held_out = inner_folds(training) == 0
    if is_held_out.all() or not matrix.shape[1]:
        return None
    settings = {
        "objective": family.name,
        "metric": "none",
        "learning_rate": schedule.rate,
        "num_leaves": int(np.clip(np.sqrt(len(training)) / 5, 6, 31)),
        "min_data_in_leaf": int(np.clip(len(training) // 30, 5, 20)),
        "lambda_l2": 3.0,
        "max_bin": BINS,
        "bin_construct_sample_cnt": 20_000,
        "feature_pre_filter": False,
        "seed": small_seed(training.seed),
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }

    def dataset(rows: np.ndarray, **more: Any) -> Any:
        given = {"weight": training.weights[rows], "init_score": offset[rows], "params": settings}
        return lightgbm.Dataset(matrix[rows], training.target[rows], **given, **more)

    target, weights = training.target[is_held_out], training.weights[is_held_out]
    history = [weights * family.derivatives(offset[is_held_out], target)[0]]  # the first and the best
    history.append(history[0])
    scale = np.sum(weights * family.derivatives(offset[is_held_out], target)[1] ** 2)

    def losses(mean: np.ndarray, _: Any) -> tuple[str, float, bool]:
        history[2:] = [
            weights
            * family.derivatives(
                family.link(np.clip(mean, 1e-12, 1 - 1e-12) if family.name == "cross_entropy" else mean),
                target,
            )[0]
        ]
        return "loss", history[2].sum(), False

    fitted = dataset(~is_held_out)
    booster = lightgbm.Booster(settings, fitted)
    booster.add_valid(dataset(is_held_out, reference=fitted), "held out")
    best = 0
    for done in range(1, schedule.rounds + 1):
        if done - best > schedule.patience or booster.update():
            break
        if booster.eval_valid(losses)[0][2] < history[1].sum() - LEAST_GAIN * scale:
            best, history[1] = done, history[2]
    gains = np.bincount(training.groups[is_held_out], history[0] - history[1])
    if not best or gains.sum() <= schedule.evidence * np.linalg.norm(gains):
        return None
    return lightgbm.Booster(model_str=booster.model_to_string(num_iteration=best))
