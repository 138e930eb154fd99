"""The one way to fit a dose's law."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pipeline_lib.config.learners import Learner
from pipeline_lib.density.axes import Axis, SmoothAxis, StepAxis, ValueAxis
from pipeline_lib.density.bins import Bins
from pipeline_lib.density.classical import fit_linear_hazard, fit_record_hazard
from pipeline_lib.density.distribution import Distribution
from pipeline_lib.density.hazards import Hazards, even_logits
from pipeline_lib.density.standardising import fit_standardiser
from pipeline_lib.features import Training


@dataclass(frozen=True)
class DensityModel:
    predict: Callable[[np.ndarray], Distribution]  # from feature values
    notes: dict[str, Any]  # what the fit chose, as JSON


def fit_density(learner: Learner, training: Training, bins: Bins, hazard_features: str) -> DensityModel:
    """The law of the training target, a dose, given the features."""
    if learner.preset == "auto" and bins.values is None and not bins.is_given:
        return _fit_smooth(training, bins)
    binned = _binned(training, bins)
    if learner.preset in ("linear", "auto"):
        hazards, notes = fit_linear_hazard(binned, bins.count)
    else:
        hazards, notes = fit_record_hazard(learner, binned, bins.count, hazard_features)
    axis = _histogram_axis(training, bins)
    return DensityModel(lambda values: Distribution.unscaled(axis, hazards(values)), notes)


def _fit_smooth(training: Training, bins: Bins) -> DensityModel:
    warp, place, residual = fit_standardiser(training)
    axis = SmoothAxis(warp, residual, bins.count)

    def predict(values: np.ndarray) -> Distribution:
        hazards = Hazards(even_logits(bins.count), np.empty((len(values), 0)), None)
        return Distribution(axis, hazards, *place(values))

    return DensityModel(predict, {})


def _binned(training: Training, bins: Bins) -> Training:
    """The training set with bin numbers for its target.

    A bin that only held-out rows fall in borrows the nearest training row, so that they stay possible.
    """
    index = np.clip(bins.index(training.target), 0, bins.count - 1)
    empty = np.flatnonzero(np.bincount(index, minlength=bins.count) == 0)
    if not len(empty) or (bins.is_given and bins.values is None):  # the user's bins may be truly empty
        return replace(training, target=index)
    nearest = [np.abs(training.target - edge).argmin() for edge in bins.edges[empty]]
    return replace(training.take(np.append(np.arange(len(index)), nearest)), target=np.append(index, empty))


def _histogram_axis(training: Training, bins: Bins) -> Axis:
    if bins.values is None:
        return StepAxis(bins)
    seen = np.bincount(np.searchsorted(bins.values, training.target), training.weights, len(bins.values))
    return ValueAxis.of(bins, bins.values, seen + 1)  # the one is for the held-out row itself
