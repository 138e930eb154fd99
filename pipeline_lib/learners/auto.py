"""The default learner: a smooth regression, then boosted trees for whatever it missed."""

import numpy as np

from pipeline_lib.features import Training
from pipeline_lib.learners.boosting import Schedule, boost
from pipeline_lib.learners.families import Family
from pipeline_lib.learners.levels import condense
from pipeline_lib.learners.links import standardised
from pipeline_lib.learners.model import Model
from pipeline_lib.learners.smooth.regression import fit_smooth

MOST_INDICATORS = 32
TREES = Schedule(rate=0.15, patience=4, rounds=300, evidence=1.0)


def fit_auto(training: Training, family: Family) -> Model:
    """A model of the target's mean on the scale of the family's link."""
    training, convert = condense(training, most=MOST_INDICATORS)
    training, centre, scale = standardised(training, family)
    smooth, values = fit_smooth(training, family)
    trees = boost(values.T, training, family, smooth.predict(values), TREES)

    def predict(features: np.ndarray) -> np.ndarray:
        values = smooth.variables(convert(features))
        return centre + scale * (smooth.predict(values) + trees(values.T))

    return Model(predict, {"terms": smooth.selected, "trees": len(trees)})
