"""What can be known of a learner before any fit. Presets import nothing here."""

import importlib
import inspect
import sys
from typing import Any

from pipeline_lib.config.learners import Learner, Preset
from pipeline_lib.errors import StudyError, did_you_mean

PRESET_MODULES = {
    "auto": {"lightgbm"},
    "linear": set(),
    "boosting": {"lightgbm"},
    "forest": {"sklearn"},
    "ensemble": {"lightgbm", "sklearn"},
}
DEFAULT_ENSEMBLE: tuple[Preset, ...] = ("auto", "linear", "boosting", "forest")
ESTIMATOR_METHODS = ("fit", "predict", "get_params", "set_params")
TREE_MODULES = ("lightgbm", "xgboost", "catboost", "sklearn.tree")
TREE_NAMES = ("Forest", "Trees", "GradientBoosting")


def build_estimator(learner: Learner) -> Any:
    """A fresh, unfitted estimator."""
    from sklearn.base import clone

    if learner.class_name is None:
        _require_estimator(type(learner.estimator), type(learner.estimator).__name__)
        estimator = clone(learner.estimator)
        require_known(learner.params, estimator.get_params(), "params")
        return estimator.set_params(**learner.params)
    found = _import_class(learner.class_name)
    arguments = inspect.signature(found).parameters
    if not any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values()):
        require_known(learner.params, arguments, "params")
    return found(**learner.params)


def at_point(learner: Learner, point: dict[str, Any]) -> Learner:
    """The learner at one point of its grid."""
    return Learner(estimator=build_estimator(learner).set_params(**point))


def members_of(learner: Learner) -> dict[str, Learner]:
    """An ensemble's members by name, numbered where names repeat. Any other learner has none."""
    members = learner.ensemble
    if learner.preset == "ensemble":
        members = tuple(Learner(preset=preset) for preset in DEFAULT_ENSEMBLE)
    names = [_name(member) for member in members]
    return {
        f"{name} {place}" if names.count(name) > 1 else name: member
        for place, (name, member) in enumerate(zip(names, members, strict=True), 1)
    }


def final_step(estimator: Any) -> tuple[str, Any]:
    """The estimator that ends a Pipeline, and the prefix that routes arguments to it."""
    if not hasattr(estimator, "steps"):
        return "", estimator
    name, last = estimator.steps[-1]
    prefix, last = final_step(last)
    return f"{name}__{prefix}", last


def is_classifier(learner: Learner) -> bool:
    """Whether it takes a 0/1 target as classes: a class in it gives probabilities, or all are presets."""
    classes = [member for member in leaves(learner) if member.preset is None]
    return not classes or any(classifies(checked_estimator(member)) for member in classes)


def is_tree_based(learner: Learner) -> bool:
    if learner.ensemble:
        return all(map(is_tree_based, learner.ensemble))
    if learner.preset:
        return learner.preset in ("boosting", "forest")
    kind = type(final_step(checked_estimator(learner))[1])
    return kind.__module__.startswith(TREE_MODULES) or any(word in kind.__name__ for word in TREE_NAMES)


def learner_modules(learner: Learner) -> set[str]:
    """The top-level modules, beyond NumPy and SciPy, whose code the fit runs."""
    if learner.ensemble:
        return set().union(*map(learner_modules, learner.ensemble))
    if learner.preset:
        return set(PRESET_MODULES[learner.preset])
    return {"sklearn", (learner.class_name or type(learner.estimator).__module__).partition(".")[0]}


def _name(learner: Learner) -> str:
    if learner.estimator is not None:
        return type(final_step(learner.estimator)[1]).__name__
    return (learner.class_name or learner.preset or "ensemble").rpartition(".")[2]


def leaves(learner: Learner) -> list[Learner]:
    return [leaf for member in learner.ensemble for leaf in leaves(member)] or [learner]


def _import_class(name: str) -> type:
    module_name, _, class_name = name.rpartition(".")
    parts = module_name.split(".")
    # Importing runs code, and some of these modules act as soon as they are imported.
    if not all(map(str.isidentifier, parts)) or parts[0] in sys.stdlib_module_names or "__main__" in parts:
        raise StudyError(
            f"{name!r} is not an estimator; give a class's full name, such as sklearn.linear_model.Ridge"
        )
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise StudyError(
            f"cannot import {name!r} ({error}); check the name, or install its package"
        ) from error
    if not hasattr(module, class_name):
        raise StudyError(f"{module_name} has no class {class_name!r}{did_you_mean(class_name, dir(module))}")
    _require_estimator(getattr(module, class_name), name)
    return getattr(module, class_name)


def _require_estimator(found: Any, name: str) -> None:
    if not (inspect.isclass(found) and all(hasattr(found, method) for method in ESTIMATOR_METHODS)):
        raise StudyError(f"{name!r} is not an estimator; give a class with {', '.join(ESTIMATOR_METHODS)}")


def require_known(given: Any, known: Any, key: str) -> None:
    unknown = [name for name in given if name not in known]
    if unknown:
        raise StudyError(
            *(f"`{key}` has no argument {name!r}{did_you_mean(name, known)}" for name in unknown)
        )


def checked_estimator(learner: Learner) -> Any:
    try:
        return build_estimator(learner)
    except StudyError:
        raise
    except Exception as error:
        raise StudyError(f"cannot be built from these `params`: {error}") from error


def classifies(estimator: Any) -> bool:
    last = final_step(estimator)[1]
    return hasattr(last, "predict_proba") or (
        hasattr(last, "__sklearn_tags__") and last.__sklearn_tags__().estimator_type == "classifier"
    )
