"""What a term must gain to be selected."""

import numpy as np

from pipeline_lib.learners.families import GAUSSIAN
from pipeline_lib.learners.smooth.terms import STEPS, Factor, Term, variables_in
from pipeline_lib.learners.smooth.working import Rows

# Costs are in chi-squared units, and near twice the log of the number of alternatives.
TERM_COST = 2.0
SHAPE_COSTS = {"line": 0.0, "square": 2.0, "rise": 5.0, "fall": 5.0, "vee": 4.5, "band": 8.0}
SHAPE_COSTS |= dict.fromkeys(STEPS, 6.5)
CURVE_COST = 6.0
AMPLE_ROWS, LENIENCE = 1500, 0.24  # below so many rows, costs fall by this power
FEW_VARIABLES = 12  # more variables give luck more chances, so they need lenience less


def entry_costs(terms: list[Term], is_treatment: np.ndarray) -> np.ndarray:
    """A variable that is already in use is one of few, so it is cheaper to use again."""
    used = variables_in(terms)
    entry = np.full(len(is_treatment), 2 * np.log(len(is_treatment) + 1))
    entry[used] = 2 * np.log(np.count_nonzero(~is_treatment[used]) / 2 + 1)
    entry[is_treatment] = np.log(max(is_treatment.sum(), 1))
    return entry


def term_costs(terms: list[Term], rows: Rows, entry: np.ndarray, is_binary: np.ndarray) -> np.ndarray:
    # On few rows a mean misses more than it invents. A probability gets no such lenience: it is divided by.
    size = len(rows) * max(len(entry) / FEW_VARIABLES, 1)
    lenience = min(size / AMPLE_ROWS, 1) ** LENIENCE if rows.family is GAUSSIAN else 1.0
    by_variable = entry.tolist()

    def cost(factor: Factor) -> float:
        shape = 0.0 if is_binary[factor.variable] else SHAPE_COSTS.get(factor.shape, CURVE_COST)
        return by_variable[factor.variable] + shape + 1

    return lenience * np.array([TERM_COST - 1 + sum(map(cost, term)) for term in terms])
