"""The default learner: a smooth regression, then boosted trees for whatever it missed."""

from dataclasses import replace

import numpy as np

from pipeline_lib.features import Training
from pipeline_lib.learners.boosting import Schedule, boost
from pipeline_lib.learners.families import GAUSSIAN, Family
from pipeline_lib.learners.levels import condense
from pipeline_lib.learners.model import Model
from pipeline_lib.learners.smooth.regression import fit_smooth

MOST_INDICATORS = 32
TREES = Schedule(rate=0.15, patience=4, rounds=300, evidence=1.0)
BOOST = True


def fit_auto(training: Training, family: Family) -> Model:
    """A model of the target's mean on the scale of the family's link."""
    training, convert = condense(training, most=MOST_INDICATORS)
    centre, scale = (training.target.mean(), training.target.std()) if family is GAUSSIAN else (0.0, 1.0)
    training = replace(training, target=(training.target - centre) / (scale or 1.0))
    smooth, values = fit_smooth(training, family)
    trees = boost(values.T, training, family, smooth.predict(values), TREES) if BOOST else None

    def predict(features: np.ndarray) -> np.ndarray:
        values = smooth.variables(convert(features))
        added = trees.predict(values.T, raw_score=True, num_threads=1) if trees else 0.0
        return centre + scale * (smooth.predict(values) + added)

    return Model(predict, {"terms": smooth.selected, "trees": trees.num_trees() if trees else 0})
