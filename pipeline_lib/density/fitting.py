"""The one way to fit a dose's law."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pipeline_lib.config.learners import Learner
from pipeline_lib.density.axes import Axis, SmoothAxis, StepAxis, ValueAxis
from pipeline_lib.density.bins import Bins
from pipeline_lib.density.classical import binned_training, fit_linear_hazard, fit_record_hazard
from pipeline_lib.density.discrete import fit_discrete_hazard
from pipeline_lib.density.distribution import Distribution
from pipeline_lib.density.hazards import Hazards, even_logits
from pipeline_lib.density.logspline import fit_residual_law
from pipeline_lib.density.shape import fit_shape, hazard_basis, wave_tilts
from pipeline_lib.density.standardising import effective_rows, fit_standardiser
from pipeline_lib.features import Training


@dataclass(frozen=True)
class DensityModel:
    predict: Callable[[np.ndarray], Distribution]  # from feature values
    notes: dict[str, Any]  # what the fit chose, as JSON


def fit_density(learner: Learner, training: Training, bins: Bins, hazard_features: str) -> DensityModel:
    """The law of the training target, a dose, given the features."""
    if learner.preset == "auto" and bins.values is None and not bins.is_given:
        return _fit_smooth(training, bins)
    binned = binned_training(training, bins)
    if learner.preset == "auto" and bins.values is not None:
        hazards, notes = fit_discrete_hazard(training, bins)
    elif learner.preset in ("linear", "auto"):
        hazards, notes = fit_linear_hazard(binned, bins.count)
    else:
        hazards, notes = fit_record_hazard(learner, binned, bins.count, hazard_features)
    axis = _histogram_axis(training, bins)
    return DensityModel(lambda values: Distribution.unscaled(axis, hazards(values)), notes)


def _fit_smooth(training: Training, bins: Bins) -> DensityModel:
    standardiser = fit_standardiser(training)
    values = training.features.values
    location, scale = standardiser.location(values), standardiser.scale(values)
    residuals = (standardiser.warp(training.target) - location) / scale
    rows = effective_rows(training, residuals)
    axis = SmoothAxis(standardiser.warp, fit_residual_law(residuals, training.weights, rows).law, bins.count)
    binned = replace(training, target=axis.locate(training.target, location, scale).bin)
    even, masses = even_logits(bins.count), np.full(bins.count, 1 / bins.count)
    basis = hazard_basis(wave_tilts(masses), masses)
    shape = fit_shape(binned, np.column_stack([location, np.log(scale)]), even[:, None], basis, rows)

    def predict(values: np.ndarray) -> Distribution:
        location, scale = standardiser.location(values), standardiser.scale(values)
        factors = shape.factors(values, np.column_stack([location, np.log(scale)]))
        return Distribution(axis, Hazards(even + shape.baseline, factors, shape.basis), location, scale)

    return DensityModel(predict, {"bends": len(standardiser.warp.bends), "shape_terms": shape.terms})


def _histogram_axis(training: Training, bins: Bins) -> Axis:
    if bins.values is None:
        return StepAxis(bins)
    seen = np.bincount(bins.value_index(training.target), training.weights, len(bins.values))
    return ValueAxis.of(bins, bins.values, seen + 1)  # the one is for the held-out row itself
