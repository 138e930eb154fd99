"""The default law of a discrete dose: spikes and a thresholded latent variable, then hazards on top."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from pipeline_lib.density.bins import Bins
from pipeline_lib.density.classical import HazardFit, binned_training
from pipeline_lib.density.hazards import Hazards
from pipeline_lib.density.logspline import tail_share
from pipeline_lib.density.ordinal import LINKS, Ordinal
from pipeline_lib.density.shape import fit_shape, hazard_basis, shape_rows, wave_tilts
from pipeline_lib.density.spikes import Spike, covariate_spike, heap_spike
from pipeline_lib.density.standardising import Predict, curve_basis, effective_rows, fit_location, fit_scale
from pipeline_lib.density.thresholds import fit_thresholds, smoothed_cuts
from pipeline_lib.features import Training
from pipeline_lib.learners.auto import fit_auto
from pipeline_lib.learners.families import BINOMIAL

FEWEST_LATENT_ROWS = 20
SPREAD_GAIN = 4.0


def fit_discrete_hazard(training: Training, bins: Bins) -> HazardFit:
    binned = binned_training(training, bins)
    if bins.count == 2:
        model = fit_auto(replace(binned, target=1.0 - binned.target), BINOMIAL)
        return lambda values: Hazards(np.zeros(1), model.predict(values)[:, None], None), {}
    rest, spikes = training, []
    for find in (covariate_spike, heap_spike):
        spike = find(rest, bins)
        if spike is not None:
            is_met = bins.value_index(spike.doses(rest.features.values)) == bins.value_index(rest.target)
            if np.sum(~is_met) >= FEWEST_LATENT_ROWS:
                chance = fit_auto(replace(rest, target=1.0 * is_met), BINOMIAL).predict
                spikes.append((spike, chance, _side(spike, training, bins)))
                rest = rest.take(~is_met)
    link, cuts, place, rows = _fit_latent(binned_training(rest, bins), bins)
    rows *= len(training) / len(rest)
    masses = np.bincount(binned.target, binned.weights) / len(binned)
    sides = np.array([side for *_, side in spikes], dtype=int)

    def ordinal(values: np.ndarray) -> Ordinal:
        at, chances = np.empty((len(values), len(spikes)), dtype=int), np.empty((len(values), len(spikes)))
        for column, (spike, chance, _) in enumerate(spikes):
            at[:, column] = spike.bin_index(values, bins)
            chances[:, column] = BINOMIAL.mean(chance(values)) * (at[:, column] >= 0)
        return Ordinal(
            link, cuts, tail_share(rows) * (masses + 1 / bins.count) / 2, sides, *place(values), at, chances
        )

    def summaries(offset: Ordinal) -> np.ndarray:
        return np.column_stack([offset.centre, np.log(offset.spread)])

    sample = binned.take(shape_rows(binned))
    offset, basis = ordinal(sample.features.values), hazard_basis(wave_tilts(masses), masses)
    shape = fit_shape(sample, summaries(offset), offset.logits(), basis, rows * len(sample) / len(binned))

    def predict(values: np.ndarray) -> Hazards:
        offset = ordinal(values)
        return Hazards(shape.baseline, shape.factors(values, summaries(offset)), shape.basis, offset)

    return predict, {"probit": link == "probit", "spikes": len(spikes), "shape_terms": shape.terms}


def _side(spike: Spike, training: Training, bins: Bins) -> int:
    """1 when the spike is a floor under every dose, -1 when it is a ceiling, and else 0."""
    at = spike.bin_index(training.features.values, bins)
    signs = np.sign(bins.index(training.target) - at)[at >= 0]
    return int(signs.min() >= 0) - int(signs.max() <= 0)


def _fit_latent(binned: Training, bins: Bins) -> tuple[str, np.ndarray, Callable, float]:
    values, masses = binned.features.values, np.bincount(binned.target, binned.weights) / len(binned)
    normal_scores = ndtri(np.cumsum(masses) - masses / 2)[binned.target]
    pilot, ones = fit_location(binned, normal_scores)(values), np.ones(len(binned))
    design = curve_basis(pilot)(pilot)
    first = min((fit_thresholds(binned, design, ones, link) for link in LINKS), key=lambda fit: fit.loss)
    information = np.mean(first.shift_score**2) + 0.05
    rows = effective_rows(binned, first.shift_score / np.sqrt(information))
    location = fit_location(binned, design @ first.slopes + first.shift_score / information)
    fitted = location(values)
    curve = curve_basis(fitted)
    design = curve(fitted)
    fit = fit_thresholds(binned, design, ones, first.link)
    scale: Predict = fit_scale(binned, np.sqrt(np.maximum(1 + fit.scale_score, 0)), 1e-6)
    varying = min(
        (fit_thresholds(binned, design, scale(values), link) for link in LINKS), key=lambda fit: fit.loss
    )
    if rows * (fit.loss - varying.loss) > SPREAD_GAIN:
        fit = varying
    else:
        scale = lambda values: np.ones(len(values))
    cuts = smoothed_cuts(fit.cuts, masses * rows, np.diff(bins.edges))
    return fit.link, cuts, lambda values: (curve(location(values)) @ fit.slopes, scale(values)), rows
