"""Least squares and logistic regression on main effects."""

from pipeline_lib.features import Training
from pipeline_lib.learners.encoding import Encoder
from pipeline_lib.learners.families import BINOMIAL, GAUSSIAN, softmax
from pipeline_lib.learners.glm import fit_glm, fit_multinomial
from pipeline_lib.learners.model import Model, both_classes


def fit_linear(training: Training, classes: int) -> Model:
    encoder = Encoder.fit(training.features)
    design, target, weights = encoder.design(training.features.values), training.target, training.weights
    if classes > 2:
        coefficients = fit_multinomial(design, target, weights, classes)
        return Model(lambda values: softmax(encoder.design(values) @ coefficients))
    if classes == 2:
        slopes = fit_glm(design, target, weights, BINOMIAL)
        return Model(lambda values: both_classes(BINOMIAL.mean(encoder.design(values) @ slopes)))
    centre = target.mean()  # so that the ridge does not see the target's origin
    slopes = fit_glm(design, target - centre, weights, GAUSSIAN)
    return Model(lambda values: centre + encoder.design(values) @ slopes)
