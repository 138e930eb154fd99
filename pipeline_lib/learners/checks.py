"""Refuses, before any fit, a learner that cannot do its job."""

import inspect
from typing import Any

from pipeline_lib.config.learners import Learner
from pipeline_lib.errors import Problems, StudyError
from pipeline_lib.learners.classes import checked_estimator, classifies, final_step, leaves, require_known


def check_learner(learner: Learner, *, role: str, needs_probabilities: bool, is_weighted: bool) -> None:
    """Refuses a learner that cannot do its job.

    `needs_probabilities` is for a target of classes. Otherwise it is numeric, and classifiers are refused.
    """
    problems = Problems()
    for member in leaves(learner):
        if member.preset is None:
            with problems.gathered(f"learners.{role}: "):
                _check_class(member, needs_probabilities, is_weighted)
    problems.refuse_if_any()


def _check_class(learner: Learner, needs_probabilities: bool, is_weighted: bool) -> None:
    estimator = checked_estimator(learner)
    last = final_step(estimator)[1]
    name = type(last).__name__
    if needs_probabilities and not hasattr(estimator, "predict_proba"):
        raise StudyError(f"{name} gives no probabilities; choose a classifier with `predict_proba`")
    if not needs_probabilities and classifies(estimator):
        raise StudyError(f"{name} is a classifier, but its target is numeric; choose a regressor")
    if is_weighted and "sample_weight" not in inspect.signature(last.fit).parameters:
        raise StudyError(f"{name} takes no sample weights; choose a learner that does, such as `auto`")
    if not any(argument.kind is argument.VAR_KEYWORD for argument in _arguments(estimator)):
        require_known(learner.grid, estimator.get_params(), "grid")
    _check_values(estimator, {})
    for key, values in learner.grid.items():
        if not values:
            raise StudyError(f"`grid` has no values for {key!r}; list at least one")
        for value in values:
            _check_values(estimator, {key: value})


def _arguments(estimator: Any) -> Any:
    return inspect.signature(type(estimator)).parameters.values()


def _check_values(estimator: Any, params: dict[str, Any]) -> None:
    """scikit-learn's own classes know their valid arguments, but would only say so when fitted."""
    if hasattr(estimator.set_params(**params), "_parameter_constraints"):
        try:
            estimator._validate_params()
        except ValueError as error:
            raise StudyError(str(error)) from error
