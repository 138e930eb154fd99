"""Fits any scikit-learn style estimator."""

from typing import Any

import numpy as np

from pipeline_lib.features import Training
from pipeline_lib.learners.classes import final_step
from pipeline_lib.learners.encoding import Encoder
from pipeline_lib.learners.model import Model, both_classes
from pipeline_lib.learners.splits import INNER_FOLDS, inner_splits, small_seed


def fit_estimator(estimator: Any, training: Training, classes: int) -> Model:
    """Takes over an unfitted estimator."""
    _make_repeatable(estimator, small_seed(training.seed))
    _keep_groups_whole(final_step(estimator)[1], training)
    encoder = Encoder.fit(training.features)
    classifies = classes > 0 and hasattr(estimator, "predict_proba")
    is_weighted = np.any(training.weights != 1)
    estimator.fit(
        encoder.plain(training.features.values).copy(),  # an estimator may write to its input
        training.target.astype(int if classifies else float),
        **({f"{final_step(estimator)[0]}sample_weight": training.weights} if is_weighted else {}),
    )

    def predict(values: np.ndarray) -> np.ndarray:
        matrix = encoder.plain(values).copy()
        if classifies:
            return np.asarray(estimator.predict_proba(matrix), dtype=float)
        numbers = np.asarray(estimator.predict(matrix), dtype=float).ravel()
        return both_classes(np.clip(numbers, 0, 1)) if classes else numbers

    return Model(predict)


def _make_repeatable(estimator: Any, seed: int) -> None:
    """Seeds whatever the user left unseeded, however deeply it is nested, and allows one thread."""
    for name, value in estimator.get_params().items():
        argument = name.rpartition("__")[2]
        if argument == "random_state" and value is None:
            estimator.set_params(**{name: seed})
        elif argument == "cv" and getattr(value, "random_state", seed) is None:
            value.random_state = seed
        # scikit-learn reads None as one job, and LightGBM and XGBoost as every core.
        elif argument == "n_jobs" and (value is not None or not _is_from_sklearn(estimator, name)):
            estimator.set_params(**{name: 1})


def _keep_groups_whole(estimator: Any, training: Training) -> None:
    """An estimator that cross-validates by itself, such as LassoCV, gets splits that respect the groups."""
    folds = estimator.get_params().get("cv", ())
    if (folds is None or isinstance(folds, int)) and np.bincount(training.groups).max() > 1:
        estimator.set_params(cv=inner_splits(training, folds or INNER_FOLDS) or folds)


def _is_from_sklearn(estimator: Any, argument: str) -> bool:
    owner = estimator.get_params().get(argument.rpartition("__")[0], estimator)
    return type(owner).__module__.startswith("sklearn.")
