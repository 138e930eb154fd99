"""Alternates between selecting terms and finding directions for them to lie along."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline_lib.learners.families import GAMMA
from pipeline_lib.learners.smooth.directions import linear_direction, pursued_direction, with_sums
from pipeline_lib.learners.smooth.selection import Selection, narrowed, select_lines, select_terms
from pipeline_lib.learners.smooth.terms import variables_in
from pipeline_lib.learners.smooth.variables import Variables
from pipeline_lib.learners.smooth.working import Rows

MOST_PURSUITS = 4
WEIGHT_COST = 3.0  # in chi-squared units, of each variable in a direction


class Pursuit(NamedTuple):
    selection: Selection
    rows: Rows  # with a variable for each direction, after the plain ones
    directions: np.ndarray  # (sums, plain variables)

    @property
    def used(self) -> list[int]:
        """The plain variables that the terms read, by themselves or in a sum."""
        used = variables_in(self.selection.terms) + np.nonzero(self.directions)[1].tolist()
        return [variable for variable in dict.fromkeys(used) if variable < self.directions.shape[1]]


def pursue(rows: Rows, variables: Variables) -> Pursuit:
    def along(directions: np.ndarray, start: Selection) -> Pursuit:
        summed = replace(rows, variables=with_sums(rows.variables, directions))
        is_binary = np.append(variables.is_binary, ~directions.any(axis=1))
        is_treatment = np.pad(variables.is_treatment, (0, len(directions)))
        return Pursuit(select_terms(summed, start, is_binary, is_treatment), summed, directions)

    def bettered(best: Pursuit, start: Selection | None) -> Pursuit | None:
        if (
            start is None
            or (found := pursued_direction(best.rows, start, best.used, len(rows.variables))) is None
        ):
            return None
        trial = along(np.vstack([best.directions, found]), start)
        cost = WEIGHT_COST * np.count_nonzero(found) * start.working.dispersion
        return trial if trial.selection.penalised_loss + cost < best.selection.penalised_loss else None

    lines = select_lines(rows, variables.is_binary, variables.is_treatment)
    best = along(linear_direction(lines, rows.variables)[None], lines)
    for _ in range(0 if rows.family is GAMMA else MOST_PURSUITS):  # a scale is too noisy to show one
        if not (better := bettered(best, best.selection) or bettered(best, _untangled(best, variables))):
            break
        best = better
    return best


def _untangled(pursuit: Pursuit, variables: Variables) -> Selection | None:
    """Drops curved products of two covariates, which may stand in for one direction, and so hide it."""
    graded, terms = (
        set(np.flatnonzero(~variables.is_binary & ~variables.is_treatment).tolist()),
        pursuit.selection.terms,
    )
    read = [frozenset(variables_in([term])) for term in terms]
    is_curved = [any(factor.shape != "line" for factor in term) for term in terms]
    pairs = Counter(
        own for own, bends in zip(read, is_curved, strict=True) if bends and len(own & graded) == 2
    )
    if not pairs or max(pairs.values()) < 2:
        return None
    tangled = max(pairs, key=pairs.__getitem__)
    kept = [at for at, own in enumerate(read) if not own <= tangled or (len(own) < 2 and not is_curved[at])]
    return narrowed(pursuit.rows, pursuit.selection, kept)
