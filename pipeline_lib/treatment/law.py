"""The law of one component of the treatment, evaluated at some rows. It knows no policy."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline_lib.density.distribution import Distribution
from pipeline_lib.sample.variables import Component


@dataclass(frozen=True)
class Law:
    component: Component
    masses: np.ndarray  # (rows, arms or atoms); a discrete dose keeps its masses in `distribution`
    distribution: Distribution | None = None  # of a dose, given that it is on no atom

    def __len__(self) -> int:
        return len(self.masses)

    def take(self, rows: np.ndarray) -> Self:
        distribution = None if self.distribution is None else self.distribution.take(rows)
        return replace(self, masses=self.masses[rows], distribution=distribution)

    @property
    def off_atoms(self) -> np.ndarray:
        return np.maximum(1 - self.masses.sum(axis=1), 0.0)

    @property
    def is_histogram(self) -> bool:
        """Whether the density is flat within bins, so that the ratio cannot see a move inside one."""
        is_continuous = self.component.kind == "continuous"
        return is_continuous and self.distribution is not None and self.distribution.is_histogram

    def changes_bin(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        assert self.distribution is not None
        return self.distribution.bin_of(before) != self.distribution.bin_of(after)

    def height(self, values: np.ndarray, as_mass: np.ndarray) -> np.ndarray:
        """Each row's probability of its value where `as_mass`, and its density elsewhere."""
        component = self.component
        heights = np.zeros(len(self))
        if self.distribution is not None and component.kind == "discrete":
            cells = component.nearest_point(values)
            heights = self._between(self._borders[cells], self._borders[cells + 1])
            return heights * component.on_point(values)
        if self.distribution is not None:
            heights = self.distribution.density(values) * self.off_atoms
        if component.points:
            masses = self.masses[np.arange(len(self)), component.nearest_point(values)]
            heights = np.where(as_mass, masses, heights)
        return heights

    def continuous_mass(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return self._between(start, stop) * self.off_atoms

    def mass(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The probability of a dose from `start` to `stop`, both included."""
        points, slack = np.asarray(self.component.points), self.component.tolerance
        if self.component.kind == "discrete":
            first, last = (
                np.searchsorted(points, start - slack),
                np.searchsorted(points, stop + slack, "right"),
            )
            return self._between(self._borders[first], self._borders[last])
        is_inside = (points >= start[:, None] - slack) & (points <= stop[:, None] + slack)
        return self.continuous_mass(start, stop) + (self.masses * is_inside).sum(axis=1)

    @property
    def _borders(self) -> np.ndarray:
        """The cells of a discrete dose: each value owns the distribution up to halfway to the next."""
        points = np.asarray(self.component.points)
        return np.concatenate([[-np.inf], (points[1:] + points[:-1]) / 2, [np.inf]])

    def _between(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        assert self.distribution is not None
        ends = self.distribution.cdf(np.column_stack([start, stop]))
        return np.maximum(ends[:, 1] - ends[:, 0], 0.0)
