"""Finds the warp, location and scale that leave a dose with much the same law in every row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from pipeline_lib.density.bins import stray_limits
from pipeline_lib.density.logspline import PARAMETER_COST, fit_residual_law
from pipeline_lib.density.warp import Bend, Warp
from pipeline_lib.features import Training
from pipeline_lib.learners.auto import fit_auto
from pipeline_lib.learners.encoding import Encoder
from pipeline_lib.learners.families import GAMMA, GAUSSIAN
from pipeline_lib.learners.glm import fit_glm
from pipeline_lib.learners.levels import condense

HUBER = 2.5  # scales: a residual beyond this counts as this
NORMAL_ABSOLUTE = np.sqrt(2 / np.pi)  # the mean absolute value of a standard normal
NARROWEST = 1e-6  # of the dose's spread
WARP_ROWS = 4000
Predict = Callable[[np.ndarray], np.ndarray]


def effective_rows(training: Training, residuals: np.ndarray) -> float:
    """How many independent, unweighted rows would tell as much."""
    residuals = np.clip(residuals, -HUBER, HUBER)
    weights = training.weights
    terms = weights * (residuals - np.average(residuals, weights=weights))
    clustering = np.sum(np.bincount(training.groups, terms) ** 2) / max(terms @ terms, 1e-300)
    return float(weights.sum() ** 2 / (weights @ weights) / max(clustering, 1.0))


def fit_location(training: Training, target: np.ndarray, precision: np.ndarray | float = 1.0) -> Predict:
    centre, spread = target.mean(), target.std() or 1.0
    weights = training.weights * precision
    model = fit_auto(
        replace(training, target=(target - centre) / spread, weights=weights / weights.mean()), GAUSSIAN
    )
    return lambda values: centre + spread * model.predict(values)


def fit_scale(training: Training, distances: np.ndarray, narrowest: float) -> Predict:
    typical = distances.mean() + narrowest
    target = np.minimum(distances, np.quantile(distances, 0.99)) / typical + 0.02
    model = fit_auto(replace(training, target=target), GAMMA)
    low, high = np.quantile(model.predict(training.features.values[:20000]), [0.002, 0.998])
    return lambda values: np.exp(np.clip(model.predict(values), low, high)) * (typical / NORMAL_ABSOLUTE)


def curve_basis(fitted: np.ndarray) -> Predict:
    """A few smooth functions of a fitted location, all straight far out."""
    centre, spread = fitted.mean(), max(fitted.std(), 1e-6 * np.abs(fitted).max()) or 1.0
    knots = (np.quantile(fitted, [0.15, 0.85]) - centre) / spread

    def basis(location: np.ndarray) -> np.ndarray:
        index = (location - centre) / spread
        return np.column_stack([index, *(np.hypot(1, index - knot) - np.hypot(1, knot) for knot in knots)])

    return basis


@dataclass(frozen=True)
class Standardiser:
    warp: Warp
    location: Predict
    scale: Predict


def fit_standardiser(training: Training) -> Standardiser:
    values = training.features.values
    doses = np.clip(training.target, *stray_limits(training.target))
    location = fit_location(training, doses)
    fitted = location(values)
    warp = choose_warp(training, fitted)
    target = doses
    if warp.bends:
        target = warp(doses)
        location = fit_location(training, target)
        fitted = location(values)
    narrowest = NARROWEST * (target.std() or 1.0)
    scale = fit_scale(training, np.abs(target - fitted), narrowest)
    spread = scale(values)
    residuals = (target - fitted) / spread
    if np.std(np.log(spread)) > 0.15 or np.mean(residuals**2) > 1.25 * np.mean(
        np.clip(residuals, -HUBER, HUBER) ** 2
    ):
        precision = 1 / (spread**2 + np.quantile(spread, 0.1) ** 2)
        location = fit_location(training, fitted + spread * np.clip(residuals, -HUBER, HUBER), precision)
        scale = fit_scale(training, np.abs(target - location(values)), narrowest)
    return Standardiser(warp, location, scale)


def choose_warp(training: Training, fitted: np.ndarray) -> Warp:
    low, high = stray_limits(training.target)
    bulk = np.flatnonzero((training.target >= low) & (training.target <= high))
    ordered = np.sort(training.target[bulk])
    if ordered[0] == ordered[-1]:
        return Warp()
    rows = bulk[:: -(-len(bulk) // WARP_ROWS)]
    sample, fitted = condense(training.take(rows))[0], fitted[rows]
    doses, weights = sample.target, sample.weights / len(sample)
    curve = curve_basis(fitted)(fitted)
    main = Encoder.fit(sample.features).design(sample.features.values)
    design = np.column_stack([main if main.shape[1] < min(50, len(main) / 10) else main[:, :1], curve])
    solver = np.linalg.solve(
        (design.T * weights) @ design + 1e-8 * np.eye(design.shape[1]), design.T * weights
    )

    lowers, uppers = _bends(ordered), [Bend(-c, w) for c, w in _bends(-ordered[::-1])]
    bends = lowers + uppers
    warped = np.array([Warp((bend,))(doses) for bend in bends] + [doses, 0 * doses])
    slopes = np.array([Warp((bend,)).slope(doses) for bend in bends] + [1 + 0 * doses, 0 * doses])
    left = warped - (warped @ solver.T) @ design.T
    gram = (left * weights) @ left.T
    plain, none = len(bends), len(bends) + 1
    pairs = [(plain, none), *product([none, *range(len(lowers))], [none, *range(len(lowers), plain)])]
    pairs.remove((none, none))
    rows_ = effective_rows(sample, left[plain] / (left[plain].std() or 1.0))
    cost = lambda pair: PARAMETER_COST * sum(at < plain for at in pair) / rows_

    def normal_merit(pair: tuple[int, int]) -> float:
        i, j = pair
        return (
            weights @ np.log(slopes[i] + slopes[j])
            - np.log(gram[i, i] + 2 * gram[i, j] + gram[j, j] + 1e-300) / 2
            - cost(pair)
        )

    best = max(pairs, key=normal_merit)
    if best == pairs[0] or gram[plain, plain] < (NARROWEST * doses.std()) ** 2:
        return Warp()
    tight = (best[0] if best[0] == none else 0, best[1] if best[1] == none else len(lowers))

    def merit(pair: tuple[int, int]) -> float:
        residuals = left[pair[0]] + left[pair[1]]
        distances = np.abs(residuals) / np.abs(residuals).mean()
        spread = np.exp(
            design @ fit_glm(design, distances + 0.02, sample.weights, GAMMA, 1e-4, tolerance=1e-3)
        )
        spread *= np.abs(residuals).mean() / NORMAL_ABSOLUTE
        jacobian = weights @ np.log((slopes[pair[0]] + slopes[pair[1]]) / spread)
        return fit_residual_law(residuals / spread, weights, rows_).merit + jacobian - cost(pair)

    chosen = max(dict.fromkeys([pairs[0], best, tight]), key=merit)
    return Warp(tuple(bends[at] for at in chosen if at < plain))


def _bends(ordered: np.ndarray) -> list[Bend]:
    """Bends below the lowest of the sorted doses, from the tightest to a faint one."""
    lowest, spread = ordered[0], np.subtract(*np.quantile(ordered, [0.75, 0.25])) or np.ptp(ordered)
    nearest = max(ordered[min(3, len(ordered) - 1)] - lowest, 1e-4 * spread)
    gaps = np.geomspace(nearest, max(nearest, spread), 5)
    bends = [Bend(lowest - gap, gap) for gap in gaps]
    if 0 < lowest < spread:
        return [Bend(0.0, max(lowest / 2, nearest / 2)), *bends]
    return bends
