"""The default law of a discrete dose: spikes and a thresholded latent variable, then hazards on top."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from pipeline_lib.density.bins import Bins
from pipeline_lib.density.classical import HazardFit, binned_training
from pipeline_lib.density.hazards import Hazards
from pipeline_lib.density.heaps import Heaps
from pipeline_lib.density.ordinal import LINKS, Ordinal
from pipeline_lib.density.regressions import (
    constant,
    curve_basis,
    effective_rows,
    fit_location,
    fit_log_odds,
    fit_scale,
    optimism,
    sample_rows,
)
from pipeline_lib.density.shape import SHAPE_ROWS, fit_shape, hazard_basis, wave_tilts
from pipeline_lib.density.spikes import fit_spikes
from pipeline_lib.density.thresholds import Thresholds, fit_thresholds, smoothed_cuts
from pipeline_lib.features import Training
from pipeline_lib.learners.auto import usual_range
from pipeline_lib.learners.model import Predict

BACKGROUND_SHARE = 2.0  # over the root of the rows: the share of a row's law that ignores its features
LEAST_INFORMATION = 0.05  # keeps a scoring step short when the dose is nearly determined
MOST_OFFSETS = 4_000_000  # rows times bins, of the sample that the shape is fitted on
SPREAD_COST = 4.0  # in log likelihood, of letting the latent spread vary


class Latent(NamedTuple):
    link: str
    cuts: np.ndarray
    centre: Predict
    spread: Predict
    efficiency: float  # effective rows for each row


def fit_discrete_hazard(training: Training, bins: Bins) -> HazardFit:
    binned = binned_training(training, bins)
    if bins.count == 2:
        log_odds = fit_log_odds(binned, binned.target == 0)
        return lambda values: Hazards(np.zeros(1), log_odds(values)[:, None], None), {}
    spikes, rest = fit_spikes(training, bins)
    latent = _fit_latent(binned_training(rest, bins), bins)
    masses = np.bincount(binned.target, binned.weights) / len(binned)
    background = BACKGROUND_SHARE / np.sqrt(latent.efficiency * len(training)) * (masses + 1 / bins.count) / 2

    def ordinal(values: np.ndarray, heaps: Heaps | None) -> Ordinal:
        by_row = latent.centre(values), latent.spread(values), *spikes.predict(values), spikes.anchors(values)
        return Ordinal(latent.link, latent.cuts, background, spikes.sides, *by_row, heaps)

    sample = binned.take(sample_rows(binned, min(SHAPE_ROWS, MOST_OFFSETS // bins.count)))
    offset, basis = ordinal(sample.features.values, None), hazard_basis(wave_tilts(masses), masses)
    heaps = _fit_heaps(sample, offset, bins) if offset.anchors.size else None
    offset = replace(offset, heaps=heaps)
    shape = fit_shape(sample, offset.centre[:, None], offset.logits(), basis, latent.efficiency * len(sample))

    def predict(values: np.ndarray) -> Hazards:
        offset = ordinal(values, heaps)
        return Hazards(shape.baseline, shape.factors(values, offset.centre[:, None]), shape.basis, offset)

    return predict, {"link": latent.link, "spikes": len(spikes.sides), "shape_terms": shape.terms}


def _fit_heaps(binned: Training, ordinal: Ordinal, bins: Bins) -> Heaps:
    """From the rows that meet no spike. A bin of several values stands at its first."""
    assert bins.values is not None
    is_off = np.all(ordinal.spike_bins != binned.target[:, None], axis=1)
    seen = (np.arange(bins.count)[:, None] == binned.target) * (binned.weights * is_off)
    doses = bins.values[np.cumsum(bins.value_counts) - bins.value_counts] / bins.step
    return Heaps.fit(doses, ordinal.anchors[:, 0], ordinal.off_spikes(), seen)


def _fit_latent(binned: Training, bins: Bins) -> Latent:
    """Regresses the normal scores, takes one scoring step from there, and then lets the spread vary."""
    values, masses = binned.features.values, np.bincount(binned.target, binned.weights) / len(binned)

    def likeliest(design: np.ndarray, spread: np.ndarray) -> Thresholds:
        return min((fit_thresholds(binned, design, spread, link) for link in LINKS), key=lambda fit: fit.loss)

    normal_scores = ndtri((np.cumsum(masses) - masses / 2).clip(1e-9, 1 - 1e-9))[binned.target]
    fitted, even = fit_location(replace(binned, target=normal_scores))(values), np.ones(len(binned))
    design = curve_basis(fitted)(fitted)
    fit = likeliest(design, even)
    rows = effective_rows(binned, fit.shift_score)
    step = fit.shift_score / (np.mean(fit.shift_score**2) + LEAST_INFORMATION)
    problem = replace(binned, target=design @ fit.slopes + step)
    location = fit_location(problem)
    fitted = location(values)
    curve = curve_basis(fitted)
    fit = fit_thresholds(binned, curve(fitted), even, fit.link)

    scale = fit_scale(binned, fitted, np.sqrt(np.maximum(1 + fit.scale_score, 0)), rows)
    varying = likeliest(curve(fitted), spread) if np.ptp(spread := scale(values)) else fit
    fit, scale = (varying, scale) if rows * (fit.loss - varying.loss) > SPREAD_COST else (fit, constant(1.0))
    widening = optimism(problem, fitted)
    # Past the outer cuts, a centre says only how rare the other values are, which few rows can show.
    low, high = usual_range(curve(fitted) @ fit.slopes)
    low, high = min(low, fit.cuts[0]), max(high, fit.cuts[-1])
    return Latent(
        fit.link,
        smoothed_cuts(fit.cuts, masses * rows, bins.value_counts),
        lambda values: (curve(location(values)) @ fit.slopes).clip(low, high),
        lambda values: widening * scale(values),
        rows / len(binned),
    )
