"""Finds, among very many products, the few that line up with the residuals."""

from dataclasses import dataclass, field

import numpy as np

from pipeline_lib.learners.smooth.terms import (
    Factor,
    Term,
    curved_factors,
    evaluate,
    splits,
    times,
    variables_in,
)

MOST_FACTORS = 3
MOST_CURVED = 24  # variables that are tried in every shape
MOST_PAIRED = 256  # variables whose products with all others are tried
SHORTLIST = 24


@dataclass
class Screen:
    variables: np.ndarray
    is_binary: np.ndarray
    _curves: dict[int, tuple[list[Factor], np.ndarray]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._lines = _unit(self.variables.copy())
        self._bends = _unit(np.cos(2 * self.variables))

    def lines(self, residual: np.ndarray, count: int) -> list[Term]:
        scores = np.abs(self._lines @ residual.astype(np.float32))
        return [(Factor(variable),) for variable in _best(scores, count)]

    def products(self, terms: list[Term], residual: np.ndarray, entry: np.ndarray) -> list[Term]:
        """Promising multiples of the terms, of their parts and of plain variables.

        `entry` is what each variable costs to use.
        """
        residual = residual.astype(np.float32)
        promise = (self._lines @ residual) ** 2 + (self._bends @ residual) ** 2
        promise[variables_in(terms)] = np.inf
        ranked = _best(promise, MOST_PAIRED)
        curved = [variable for variable in ranked if not self.is_binary[variable]][:MOST_CURVED]
        parts = [part for term in terms for _, part in splits(term)]
        known = dict.fromkeys([(), *(term for term in terms if len(term) < MOST_FACTORS), *parts])
        for variable in variables_in(terms):
            if self.is_binary[variable]:
                known |= dict.fromkeys((Factor(variable, side),) for side in ("above", "below"))
        near = len(known | dict.fromkeys((Factor(variable),) for variable in ranked[:MOST_CURVED]))
        parents = list(known | dict.fromkeys((Factor(variable),) for variable in ranked))
        # Scaled so that a squared score is about chi-squared where there is nothing to find.
        weighted = evaluate(parents, self.variables, np.float32) * residual
        weighted /= np.sqrt(np.einsum("ij,ij->i", weighted, weighted) + 1e-20)[:, None]
        handicap = np.array([sum(entry[factor.variable] + 2 for factor in parent) for parent in parents])

        scores = (weighted @ self._lines.T) ** 2 - handicap[:, None] - entry
        found = [
            times(parents[at // len(entry)], Factor(at % len(entry)))
            for at in _best(scores.ravel(), SHORTLIST)
        ]
        if not curved:
            return found
        scores = np.stack([weighted[:near] @ self._shapes(variable)[1].T for variable in curved], axis=1) ** 2
        best = scores.max(axis=2) - handicap[:near, None] - entry[curved]
        for at in _best(best.ravel(), SHORTLIST // 2):
            parent, place = divmod(at, len(curved))
            factors = self._shapes(curved[place])[0]
            shapes = [Factor(curved[place]), *(factors[shape] for shape in _best(scores[parent, place], 4))]
            found += [parents[parent], *(times(parents[parent], factor) for factor in shapes)]
        return found

    def _shapes(self, variable: int) -> tuple[list[Factor], np.ndarray]:
        """The variable's curved factors, less what a line explains of each."""
        if variable not in self._curves:
            factors, line = curved_factors(variable, self.variables[variable]), self._lines[variable]
            values = evaluate([(factor,) for factor in factors], self.variables, np.float32)
            values -= (values @ line / len(line))[:, None] * line
            self._curves[variable] = factors, _unit(values)
        return self._curves[variable]


def _unit(rows: np.ndarray) -> np.ndarray:
    """Standardises each row in place."""
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1] + 1e-6)[:, None]
    return rows


def _best(scores: np.ndarray, count: int) -> list[int]:
    top = np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    return top[np.argsort(-scores[top], kind="stable")].tolist()
