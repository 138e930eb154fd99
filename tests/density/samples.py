"""Small samples and fits that the density tests share."""

import numpy as np

from pipeline_lib.config.learners import Learner
from pipeline_lib.density.bins import make_bins
from pipeline_lib.density.fitting import fit_density
from pipeline_lib.features import Features, Training


def covariates(rows, columns=3, seed=0):
    random = np.random.default_rng(seed)
    return random, random.standard_normal((rows, columns))


def training(values, doses, weights=None, levels=None, groups=None):
    weights = np.ones(len(doses)) if weights is None else weights / weights.mean()
    groups = np.arange(len(doses)) if groups is None else groups
    return Training(Features(values, levels or (0,) * values.shape[1]), 1.0 * doses, weights, groups, seed=0)


def fit(learner, values, doses, bins=None, is_discrete=False, hazard_features="auto", **more):
    bins = bins if hasattr(bins, "edges") else make_bins(doses, bins, is_discrete)
    return fit_density(
        Learner.model_validate(learner), training(values, doses, **more), bins, hazard_features
    )
