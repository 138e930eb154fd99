"""Selects terms on a sample of the rows, then fits them and the shrunken blocks on all."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline_lib.features import Training
from pipeline_lib.learners.families import GAUSSIAN, Family
from pipeline_lib.learners.glm import chunks, fit_glm, quadratic
from pipeline_lib.learners.smooth.blocks import shrunken_blocks
from pipeline_lib.learners.smooth.selection import Selection, prior_precision, select_lines, select_terms
from pipeline_lib.learners.smooth.shrinkage import tune_ridges
from pipeline_lib.learners.smooth.terms import Term, evaluate
from pipeline_lib.learners.smooth.variables import Variables
from pipeline_lib.learners.smooth.working import Rows

WHOLE_ROWS, THINNING = 8000, 0.6  # beyond so many rows, the share that selects terms falls by this power


@dataclass(frozen=True)
class Design:
    """A (rows, terms) matrix that is only ever built a slice at a time."""

    terms: list[Term]
    values: np.ndarray  # (variables, rows)
    index: np.ndarray  # the weights of one more variable, a sum of the others

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[1], len(self.terms)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return evaluate(self.terms, _with_index(self.values[:, rows], self.index)).T


@dataclass(frozen=True)
class Smooth:
    variables: Variables
    index: np.ndarray
    terms: list[Term]
    slopes: np.ndarray
    selected: int

    def predict(self, values: np.ndarray) -> np.ndarray:
        """The linear predictor, from the variables' values."""
        design = Design(self.terms, values, self.index)
        return np.concatenate([design[chunk] @ self.slopes for chunk in chunks(values.shape[1])])


def fit_smooth(training: Training, family: Family) -> tuple[Smooth, np.ndarray]:
    """The fit, and the training rows' variables."""
    taken = _sample(training)
    weights = training.weights[taken] / training.weights[taken].mean()
    variables = Variables.fit(training.features.take(taken))
    values = variables(training.features.values)
    groups = np.unique(training.groups[taken], return_inverse=True)[1]
    rows = Rows(np.take(values, taken, axis=1), training.target[taken], weights, groups, family)
    lines = select_lines(rows, variables.is_binary, variables.is_treatment)
    index = _index(lines, rows.variables)
    rows = replace(rows, variables=_with_index(rows.variables, index))
    is_binary = np.append(variables.is_binary, not index.any())
    selection = select_terms(rows, lines, is_binary, np.append(variables.is_treatment, False))

    chosen = set(selection.terms)
    blocks = shrunken_blocks(selection.terms, variables, rows.variables)
    block_of = {term: at for at, block in enumerate(blocks) for term in block if term not in chosen}
    terms = selection.terms + list(block_of)
    start = np.pad(selection.slopes, (0, len(block_of)))
    count, target = len(training), training.target
    _, gradient, hessian = quadratic(Design(terms, values, index), target, training.weights, family, start)
    gram, moments = count * hessian, count * (hessian @ start - gradient)
    working = selection.working
    ridges = prior_precision(len(chosen), working.dispersion)
    if block_of:
        dispersions = working.dispersions(evaluate(list(block_of), rows.variables))
        ridges = tune_ridges(gram, moments, ridges, np.array(list(block_of.values())), dispersions)

    kept = np.flatnonzero(np.isfinite(ridges))
    terms = [terms[at] for at in kept]
    slopes = np.linalg.solve(gram[np.ix_(kept, kept)] + np.diag(ridges[kept]), moments[kept])
    if family is not GAUSSIAN:
        design = Design(terms, values, index)
        slopes = fit_glm(design, target, training.weights, family, ridges[kept] / count, slopes, 2 / count)
    return Smooth(variables, index, terms, slopes, len(chosen)), values


def _sample(training: Training) -> np.ndarray:
    chance = (WHOLE_ROWS / len(training)) ** THINNING
    return np.flatnonzero(np.random.default_rng(training.seed).random(len(training)) < chance)


def _index(lines: Selection, values: np.ndarray) -> np.ndarray:
    """The linear fit, standardised. Curves in it find a wrong link, such as effects that multiply."""
    index = np.zeros(len(values), np.float32)
    if len(lines.terms) > 2:
        index[[factor.variable for (factor,) in lines.terms[1:]]] = lines.slopes[1:]
        # The sign is fixed, so that a negated target meets the same candidates.
        index /= np.copysign((index @ values).std() + 1e-9, lines.slopes[-1])
    return index


def _with_index(values: np.ndarray, index: np.ndarray) -> np.ndarray:
    total = np.zeros(values.shape[1], np.float32)
    for variable in np.flatnonzero(index):
        total += index[variable] * values[variable]
    return np.vstack([values, total])
