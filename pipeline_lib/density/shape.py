"""Lets a law's shape vary with the features: hazard terms on top of an offset, where the data ask for them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline_lib.density.logistic import PooledHazard
from pipeline_lib.features import Training
from pipeline_lib.learners.encoding import Encoder
from pipeline_lib.learners.levels import condense

WAVES = 6
CLIP = 3.0  # standard deviations: a row far out in a feature gets the shape at the edge
MOST_TERMS = 16  # features, each with a slope on every basis function
ROUNDS = 2
EVIDENCE = 1.5  # the log Bayes factor that a feature needs, beyond the log of the number tried
PRIOR_STRENGTHS = np.geomspace(2, 2000, 7)  # of the strongest slope's variance, in sampling variances


@dataclass(frozen=True)
class Shape:
    factors: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from feature values and summaries
    baseline: np.ndarray
    basis: np.ndarray
    terms: int


def hazard_basis(tilts: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """The changes in the hazards' logits that, to first order, add `tilts` to the bins' log probabilities."""
    later = np.cumsum((tilts * masses)[:, :0:-1], axis=1) / np.cumsum(masses[:0:-1])
    return tilts[:, :-1] - later[:, ::-1]


def wave_tilts(masses: np.ndarray) -> np.ndarray:
    """(waves, bins) cosines of each bin's middle rank."""
    ranks = np.cumsum(masses) - masses / 2
    return np.sqrt(2) * np.cos(np.pi * np.arange(1, min(WAVES + 1, len(masses)))[:, None] * ranks)


def shape_rows(training: Training) -> slice:
    return slice(None, None, -(-len(training) // 100_000))


def fit_shape(
    binned: Training, summaries: np.ndarray, offset: np.ndarray, basis: np.ndarray, effective_rows: float
) -> Shape:
    """`summaries` are further features, such as the fitted location. The target holds bin numbers."""
    binned, convert = condense(binned)
    values = np.column_stack([summaries, binned.features.values])
    levels = (0,) * summaries.shape[1] + binned.features.levels
    encoder = Encoder.fit(type(binned.features)(values, levels))
    main = encoder.standardised(values)
    is_numeric = ((main != main.min(axis=0)) & (main != main.max(axis=0))).any(axis=0)
    limit = np.where(is_numeric, CLIP, np.inf)

    def candidates(main: np.ndarray) -> np.ndarray:
        main = np.clip(main, -limit, limit)
        return np.column_stack([np.ones(len(main)), main, (np.abs(main[:, is_numeric]) - 0.8) / 0.6])

    design = candidates(main)
    ridge = np.full((design.shape[1], len(basis)), np.inf)
    chosen = np.array([0])
    ridge[0] = 1 / effective_rows
    problem = PooledHazard(
        design[:, chosen], binned.target, binned.weights, basis, 1e3, ridge[chosen], offset
    )
    coefficients = problem.zero()
    for _ in range(ROUNDS):
        residuals, curvatures = problem.residuals(coefficients)
        found = _screen(design, residuals, curvatures, binned.weights, effective_rows, chosen)
        if not found:
            break
        for column, precision in found.items():
            ridge[column] = precision
        chosen = np.append(chosen, list(found))
        problem = PooledHazard(
            design[:, chosen], binned.target, binned.weights, basis, 1e3, ridge[chosen], offset
        )
        coefficients = problem.solve()
    if len(chosen) == 1:
        return Shape(lambda values, _: np.empty((len(values), 0)), coefficients.baseline, basis[:0], 0)

    def factors(values: np.ndarray, summaries: np.ndarray) -> np.ndarray:
        main = encoder.standardised(np.column_stack([summaries, convert(values)]))
        return candidates(main)[:, chosen] @ coefficients.slopes

    return Shape(factors, coefficients.baseline, basis, len(chosen) - 1)


def _screen(
    design: np.ndarray,
    residuals: np.ndarray,
    curvatures: np.ndarray,
    weights: np.ndarray,
    rows: float,
    chosen: np.ndarray,
) -> dict[int, np.ndarray]:
    """Score tests, one feature at a time. Gives the ridge of each new feature's slopes."""
    shares = weights / weights.sum()
    score = design.T @ (residuals * shares).T
    information = (design**2).T @ (np.maximum(curvatures, 0) * shares).T + 1e-12
    squares = rows * score**2 / information
    decay = np.arange(1, len(residuals) + 1.0) ** -1.0
    strengths = PRIOR_STRENGTHS[:, None, None] * decay
    evidence = ((squares * strengths / (1 + strengths) - np.log1p(strengths)) / 2).sum(axis=2)
    best = evidence.max(axis=0)
    best[chosen] = -np.inf
    order = np.argsort(-best)[: MOST_TERMS // ROUNDS]
    return {
        column: information[column] / rows / strengths[evidence[:, column].argmax(), 0]
        for column in order[best[order] > EVIDENCE + np.log(len(best))]
    }
