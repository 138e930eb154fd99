"""Targeting: shifts the outcome regression on the logit scale until the score's correction is zero."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from pipeline_lib.inference.score import Score

MARGIN = 1e-10  # keeps a prediction's logit finite
LARGEST_SHIFT = 60.0  # enough to carry a prediction from one margin to the other


def targeted(score: Score, bounds: tuple[float, float]) -> Score:
    from scipy.optimize import brentq

    low, width = bounds[0], bounds[1] - bounds[0]
    weights = score.loads
    if not width or not weights.any():
        return score
    observed, assigned = (
        logit(np.clip((prediction - low) / width, MARGIN, 1 - MARGIN))
        for prediction in (score.prediction, score.assigned_prediction)
    )
    counts = weights > 0
    weights, offsets, outcome = weights[counts], observed[counts], (score.outcome[counts] - low) / width

    def correction(shift: float) -> float:
        return np.sum(weights * (outcome - expit(offsets + shift)))

    if correction(-LARGEST_SHIFT) * correction(LARGEST_SHIFT) < 0:
        shift = brentq(correction, -LARGEST_SHIFT, LARGEST_SHIFT, xtol=1e-14)
    else:  # every outcome lies on one bound
        shift = np.sign(correction(0)) * LARGEST_SHIFT
    return replace(
        score,
        prediction=low + width * expit(observed + shift),
        assigned_prediction=low + width * expit(assigned + shift),
    )
