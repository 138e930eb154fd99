"""The default learner."""

import numpy as np

from pipeline_lib.features import Training
from pipeline_lib.learners.encoding import Encoder
from pipeline_lib.learners.families import Family
from pipeline_lib.learners.glm import fit_glm
from pipeline_lib.learners.levels import condense
from pipeline_lib.learners.model import Model


def fit_auto(training: Training, family: Family) -> Model:
    """A model of the target's mean on the scale of the family's link."""
    training, convert = condense(training)
    encoder = Encoder.fit(training.features)

    def design(values: np.ndarray) -> np.ndarray:
        main = encoder.design(values)
        return np.column_stack([main, np.abs(main[:, 1:]), main[:, 1:2] * main[:, 2:]])

    matrix = design(training.features.values)
    ridge = np.r_[1e-10, np.full(matrix.shape[1] - 1, 1 / len(matrix))]
    slopes = fit_glm(matrix, training.target, training.weights, family, ridge)
    return Model(lambda values: design(convert(values)) @ slopes)
