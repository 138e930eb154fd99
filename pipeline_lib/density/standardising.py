"""Finds the location and scale that leave a dose with much the same law in every row."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pipeline_lib.density.residual import ResidualLaw, from_unit, to_unit
from pipeline_lib.density.warp import Warp
from pipeline_lib.features import Training
from pipeline_lib.learners.auto import fit_auto
from pipeline_lib.learners.families import GAUSSIAN


def fit_standardiser(
    training: Training,
) -> tuple[Warp, Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], ResidualLaw]:
    spread = training.target.std()
    location = fit_auto(replace(training, target=training.target / spread), GAUSSIAN).predict
    scale = np.std(training.target - spread * location(training.features.values))
    grid = from_unit(np.linspace(1e-9, 1 - 1e-9, 513))
    law = ResidualLaw(np.exp(-(grid**2) / 2) / to_unit(grid)[1] + 0.025)
    return Warp(), lambda values: (spread * location(values), np.full(len(values), scale)), law
