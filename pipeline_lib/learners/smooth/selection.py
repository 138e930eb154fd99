"""Selects the terms that pay for themselves, in rounds of screening and exact search."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline_lib.learners.families import GAUSSIAN
from pipeline_lib.learners.glm import fit_glm, weighted_gram
from pipeline_lib.learners.smooth.screening import Screen, strongest_lines
from pipeline_lib.learners.smooth.shrinkage import prior_precision
from pipeline_lib.learners.smooth.stepwise import search
from pipeline_lib.learners.smooth.terms import (
    SIDES,
    Factor,
    Term,
    evaluate,
    splits,
    times,
    variables_in,
    variants,
)
from pipeline_lib.learners.smooth.working import Rows, Working

# Costs are in chi-squared units, and near twice the log of the number of alternatives.
TERM_COST = 2.0
SHAPE_COSTS = {
    "line": 0.0,
    "square": 2.0,
    "rise": 5.0,
    "fall": 5.0,
    "vee": 4.5,
    "above": 6.5,
    "below": 6.5,
    "sign": 6.5,
    "band": 8.0,
}
CURVE_COST = 6.0
AMPLE_ROWS, LENIENCE = 1500, 0.24  # below so many rows, costs fall by this power
FEW_VARIABLES = 12  # more variables give luck more chances, so they need lenience less
LEAST_GAIN = 0.5
STRIDES = (0.3, 0.3, 0.15, 0.2, 0.07, 0.1, 0.03, 0.05)  # of each round's moves, in standard deviations
MOST_TERMS = 48
MOST_LINES = 64
ROUNDING = 1e-6  # of sums in single precision


@dataclass(frozen=True)
class Selection:
    terms: list[Term]  # the intercept, the treatments, and then the rest, roughly by importance
    slopes: np.ndarray
    working: Working
    costs: np.ndarray  # what each term had to gain in the sum of squares; zero for those always kept

    @property
    def penalised_loss(self) -> float:
        return self.working.deviance + self.costs.sum()


def select_lines(rows: Rows, is_binary: np.ndarray, is_treatment: np.ndarray) -> Selection:
    fixed: list[Term] = [(), *((Factor(variable),) for variable in np.flatnonzero(is_treatment).tolist())]
    current = Selection(fixed, *_fit(rows, evaluate(fixed, rows.variables), None, 1.0), np.zeros(len(fixed)))
    lines = strongest_lines(rows.variables, current.working.residual, MOST_LINES)
    # Starting from many lines finds those that hide each other, as a dose and its causes do.
    count = len(lines) if 10 * len(is_binary) <= len(rows) else len(rows) // 60
    many = list(dict.fromkeys(fixed + lines[: min(MOST_TERMS, count)]))
    current = Selection(many, *_fit(rows, evaluate(many, rows.variables), None, 1.0), np.zeros(len(many)))
    return _improve(
        rows, current, lines, _entry_costs(fixed, is_treatment), is_binary, 1 + is_treatment.sum()
    )


def select_terms(
    rows: Rows, current: Selection, is_binary: np.ndarray, is_treatment: np.ndarray
) -> Selection:
    screen, screened = Screen(rows.variables, is_binary), None
    for stride in STRIDES:
        entry, candidates = _entry_costs(current.terms, is_treatment), []
        # A round that only moved its terms a little has uncovered nothing new.
        if screened != (screened := {tuple(factor[:2] for factor in term) for term in current.terms}):
            candidates = screen.products(current.terms, current.working.residual, entry)
        for term in current.terms:
            for factor, rest in splits(term):
                others = [Factor(factor.variable)]
                if is_binary[factor.variable]:
                    others += [Factor(factor.variable, side) for side in SIDES]
                else:
                    others += variants(factor, stride)
                    if rest and factor.shape == "line":  # in a product, its sign may be what counts
                        others += [
                            Factor(factor.variable, "sign"),
                            Factor(factor.variable, "sigmoid", 0, 0.6),
                        ]
                candidates += [rest, *(times(rest, other) for other in others)]
        previous, current = (
            current,
            _improve(rows, current, candidates, entry, is_binary, 1 + is_treatment.sum()),
        )
        if current.terms == previous.terms:
            break
    return current


def narrowed(rows: Rows, selection: Selection, kept: list[int]) -> Selection:
    terms = [selection.terms[at] for at in kept]
    fitted = _fit(rows, evaluate(terms, rows.variables), None, selection.working.dispersion)
    return Selection(terms, *fitted, selection.costs[kept])


def _entry_costs(terms: list[Term], is_treatment: np.ndarray) -> np.ndarray:
    """A variable that is already in use is one of few, so it is cheaper to use again."""
    used = variables_in(terms)
    entry = np.full(len(is_treatment), 2 * np.log(len(is_treatment) + 1))
    entry[used] = 2 * np.log(np.count_nonzero(~is_treatment[used]) / 2 + 1)
    entry[is_treatment] = np.log(max(is_treatment.sum(), 1))
    return entry


def _costs(terms: list[Term], rows: Rows, entry: np.ndarray, is_binary: np.ndarray) -> np.ndarray:
    # On few rows a mean misses more than it invents. A probability gets no such lenience: it is divided by.
    size = len(rows) * max(len(entry) / FEW_VARIABLES, 1)
    lenience = min(size / AMPLE_ROWS, 1) ** LENIENCE if rows.family is GAUSSIAN else 1.0
    entry_costs = entry.tolist()

    def cost(factor: Factor) -> float:
        shape = 0.0 if is_binary[factor.variable] else SHAPE_COSTS.get(factor.shape, CURVE_COST)
        return entry_costs[factor.variable] + shape + 1

    return lenience * np.array([TERM_COST - 1 + sum(map(cost, term)) for term in terms])


def _improve(
    rows: Rows,
    current: Selection,
    candidates: list[Term],
    entry: np.ndarray,
    is_binary: np.ndarray,
    fixed: int,
) -> Selection:
    pool, start, working = (
        list(dict.fromkeys(current.terms + candidates)),
        len(current.terms),
        current.working,
    )

    columns = evaluate(pool, rows.variables, np.float32)
    costs = _costs(pool, rows, entry, is_binary) * working.dispersions(columns)
    gram = weighted_gram(columns.T, working.curvature).astype(float)
    moments = gram[:, :start] @ current.slopes + columns @ working.residual
    gram[np.diag_indices_from(gram)] += prior_precision(len(pool), working.dispersion) + ROUNDING * np.diag(
        gram
    )
    costs[:fixed] = 0
    most = fixed + min(MOST_TERMS, len(rows) // 8)
    chosen = search(gram, moments, costs, start, fixed, most, LEAST_GAIN * working.dispersion)
    if chosen == list(range(start)):
        return replace(current, costs=costs[:start])
    guess = np.linalg.solve(gram[np.ix_(chosen, chosen)], moments[chosen])
    fitted = _fit(rows, columns[chosen].astype(float), guess, working.dispersion)
    return Selection([pool[at] for at in chosen], *fitted, costs[chosen])


def _fit(
    rows: Rows, columns: np.ndarray, slopes: np.ndarray | None, dispersion: float
) -> tuple[np.ndarray, Working]:
    if slopes is None or rows.family is not GAUSSIAN:
        ridge = prior_precision(len(columns), dispersion) / len(rows)
        slopes = fit_glm(columns.T, rows.target, rows.weights, rows.family, ridge, slopes, 0.5 / len(rows))
    return slopes, Working.at(rows, columns, slopes)
