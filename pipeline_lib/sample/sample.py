"""The rows of one analysis, validated and in id order."""

from dataclasses import dataclass

import numpy as np

from pipeline_lib.features import Features
from pipeline_lib.sample.variables import Component, Variable


@dataclass(frozen=True)
class Layout:
    """What the sample's columns are, and what became of the table's rows."""

    outcome: Variable  # with labels, code 1 is the event
    is_binary: bool
    components: tuple[Component, ...]  # in the order of the chain of laws
    fixed_components: int  # how many lead the chain because no policy moves them; they need no law
    covariates: tuple[Variable, ...]
    flow: dict[str, int]
    notes: tuple[str, ...]

    @property
    def arms(self) -> tuple[str, ...]:
        """The arms' labels; none for a dose or a vector."""
        return self.components[0].labels if len(self.components) == 1 else ()

    @property
    def fitted(self) -> list[tuple[int, Component]]:
        """The components that need a law, with their places."""
        return list(enumerate(self.components))[self.fixed_components :]

    def variable(self, name: str) -> Variable:
        return next(found for found in (*self.components, *self.covariates) if found.name == name)


@dataclass(frozen=True)
class Sample:
    ids: np.ndarray  # numbers or text; without an id column, positions in the table from 0
    outcome: np.ndarray  # NaN where missing
    treatment: np.ndarray  # (rows, components)
    covariates: np.ndarray  # (rows, covariates): numbers or codes, NaN where missing
    weights: np.ndarray  # sampling weights, with mean one
    target_weights: np.ndarray
    weights_bar: np.ndarray  # (rows, 1 or repeats)
    units: np.ndarray  # 0, 1, ...: the clusters, or the rows where there are none
    unit_hashes: np.ndarray  # of each row's cluster label or id, so that a unit keeps its fold
    strata: np.ndarray  # 0, 1, ...
    given_folds: np.ndarray  # (rows, fold columns)
    layout: Layout

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_observed(self) -> np.ndarray:
        return ~np.isnan(self.outcome)

    @property
    def unit_count(self) -> int:
        return self.layout.flow["clusters"] or len(self)

    def column(self, name: str) -> np.ndarray:
        for variables, matrix in (
            (self.layout.components, self.treatment),
            (self.layout.covariates, self.covariates),
        ):
            for index, variable in enumerate(variables):
                if variable.name == name:
                    return matrix[:, index]
        raise KeyError(name)

    def features(self, rows: np.ndarray, components: int = 0) -> Features:
        """The covariates of some rows, after the first few components of their treatment."""
        values = self.covariates.take(rows, axis=0)
        if components:
            values = np.hstack([self.treatment[rows, :components], values])
        variables = (*self.layout.components[:components], *self.layout.covariates)
        return Features(values, tuple(len(variable.labels) for variable in variables), components)
