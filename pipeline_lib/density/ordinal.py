"""The offset of a discrete dose's hazards: a latent variable cut at thresholds, beside a few spikes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, ndtr

Curve = Callable[[np.ndarray], np.ndarray]


class Link(NamedTuple):
    """The symmetric law of the latent variable's noise."""

    cdf: Curve
    density: Curve
    log_slope: Curve  # of the density


LINKS = {
    "probit": Link(ndtr, lambda z: np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), np.negative),
    "logit": Link(expit, lambda z: expit(z) * expit(-z), lambda z: -np.tanh(z / 2)),
}
ROW_FIELDS = ("centre", "spread", "spike_bins", "spike_chances")


@dataclass(frozen=True, eq=False)
class Ordinal:
    """A row stops at each of its spikes in turn, by that spike's chance, and else follows the latent law."""

    link: str
    cuts: np.ndarray  # (bins - 1,)
    background: np.ndarray  # (bins,) a little probability that every row has, so that ratios stay bounded
    spike_sides: np.ndarray  # (spikes,) 1 where no dose lies below the spike, -1 where none lies above
    centre: np.ndarray  # (rows,)
    spread: np.ndarray  # (rows,)
    spike_bins: np.ndarray  # (rows, spikes), and -1 where the row has no such spike
    spike_chances: np.ndarray  # (rows, spikes)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, **{name: array[rows] for name, array in self.row_arrays().items()})

    def row_arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ROW_FIELDS}

    def shared(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).tolist() for name in ("cuts", "background", "spike_sides")}
        return {"link": self.link, "arrays": arrays}

    @classmethod
    def from_parts(cls, row_arrays: dict[str, np.ndarray], shared: dict[str, Any]) -> Self:
        none = np.empty((len(row_arrays["centre"]), 0))
        arrays = {name: np.array(array) for name, array in shared["arrays"].items()}
        return cls(shared["link"], **arrays, **{name: row_arrays.get(name, none) for name in ROW_FIELDS})

    def logits(self) -> np.ndarray:
        """(bins - 1, rows) log odds of stopping in each bin, once there."""
        below = LINKS[self.link].cdf((self.cuts[:, None] - self.centre) / self.spread)
        masses = np.maximum(np.diff(below, axis=0, prepend=0, append=1), 0) + self.background[:, None]
        index = np.arange(len(masses))[:, None]
        for spike in reversed(range(len(self.spike_sides))):
            at, chance = self.spike_bins[:, spike], self.spike_chances[:, spike]
            masses *= (index != at) & ((self.spike_sides[spike] * (index - at) >= 0) | (at < 0))
            masses *= (1 - chance) / np.maximum(masses.sum(axis=0), np.finfo(float).tiny)
            masses += chance * (index == at)
        if len(self.spike_sides):  # what the spikes ruled out is only very unlikely
            masses += self.background[:, None]
        return np.log(masses[:-1] / np.cumsum(masses[:0:-1], axis=0)[::-1])
