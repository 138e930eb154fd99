"""The one way to fit a learner."""

from dataclasses import replace

import numpy as np

from pipeline_lib.config.learners import Learner
from pipeline_lib.features import Training
from pipeline_lib.learners.auto import fit_auto
from pipeline_lib.learners.classes import build_estimator
from pipeline_lib.learners.estimators import fit_estimator
from pipeline_lib.learners.families import BINOMIAL, GAUSSIAN, softmax
from pipeline_lib.learners.levels import condense
from pipeline_lib.learners.linear import fit_linear
from pipeline_lib.learners.model import Model


def fit_learner(learner: Learner, training: Training, classes: int = 0) -> Model:
    """A regression when `classes` is 0; otherwise the target holds codes 0..classes-1."""
    if np.ptp(training.target) == 0 or not training.features.levels:
        return _constant(training, classes)
    if not classes:
        return _fit(learner, training, 0)
    is_present = np.bincount(training.target.astype(int), minlength=classes) > 0
    codes = (np.cumsum(is_present) - 1)[training.target.astype(int)]
    model = _fit(learner, replace(training, target=codes), int(is_present.sum()))
    if is_present.all():
        return model
    return Model(lambda values: model.predict(values) @ np.eye(classes)[is_present], model.notes)


def _constant(training: Training, classes: int) -> Model:
    target, weights = training.target, training.weights
    if classes:
        totals = np.bincount(target.astype(int), weights, classes)
        return Model(lambda values: np.tile(totals / totals.sum(), (len(values), 1)))
    mean = target[0] + np.average(target - target[0], weights=weights)
    return Model(lambda values: np.full(len(values), mean))


def _fit(learner: Learner, training: Training, classes: int) -> Model:
    """Here every class is present, and there is something to learn from."""
    if learner.preset not in (None, "linear") or learner.ensemble:
        return _auto_classes(training, classes) if classes else fit_auto(training, GAUSSIAN)
    condensed, convert = condense(training, classes)
    if learner.preset == "linear":
        model = fit_linear(condensed, classes)
    else:
        model = fit_estimator(build_estimator(learner), condensed, classes)
    return Model(lambda values: model.predict(convert(values)), model.notes)


def _auto_classes(training: Training, classes: int) -> Model:
    """Fits each class's log odds against the commonest class, on the rows of those two."""
    commonest = int(np.bincount(training.target).argmax())
    models = {}
    for code in set(range(classes)) - {commonest}:
        pair = training.take(np.isin(training.target, [code, commonest])) if classes > 2 else training
        models[code] = fit_auto(replace(pair, target=(pair.target == code).astype(float)), BINOMIAL)

    def predict(values: np.ndarray) -> np.ndarray:
        log_odds = np.zeros((len(values), classes))
        for code, model in models.items():
            log_odds[:, code] = model.predict(values)
        return softmax(log_odds)

    return Model(predict)
