"""The bins of a dose, cut once from the whole sample so that every fold shares them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pipeline_lib.errors import StudyError
from pipeline_lib.limits import MAX_BINS

MIN_DEFAULT_BINS = 20
EDGE_TOLERANCE = 1e-9  # of a typical bin's width: a dose this near an edge is on it, in any units
MOST_UNPOOLED = 100  # by default, each value of a discrete dose with no more than these has its own bin
SPARSE_SHARE = 0.25  # and otherwise a value is pooled when it fills less than this share of a bin
STRAY_DISTANCE = 3.0  # in ranges of the central 98% of doses


@dataclass(frozen=True, eq=False)
class Bins:
    """Intervals that are closed on the left. The last is closed on both sides."""

    edges: np.ndarray
    values: np.ndarray | None = None  # the distinct values of a discrete dose
    is_given: bool = False  # whether the user chose the edges

    @property
    def count(self) -> int:
        return len(self.edges) - 1

    @property
    def value_counts(self) -> np.ndarray:
        """How many of a discrete dose's values each bin holds."""
        assert self.values is not None
        return np.bincount(self.index(self.values))

    @cached_property
    def step(self) -> float:
        """The usual distance between a discrete dose's values, or between a continuous one's edges."""
        return float(np.median(np.diff(self.edges if self.values is None else self.values)))

    def index(self, doses: np.ndarray) -> np.ndarray:
        """The bin of each dose: -1 below the edges and `count` above them."""
        slack = EDGE_TOLERANCE * self.step
        return np.searchsorted(np.append(self.edges[:-1] - slack, self.edges[-1] + slack), doses, "right") - 1

    def value_index(self, doses: np.ndarray) -> np.ndarray:
        """Which of a discrete dose's values each dose is, or -1."""
        assert self.values is not None
        slack = EDGE_TOLERANCE * self.step
        index = np.searchsorted(self.values - slack, doses, "right") - 1
        return np.where(np.abs(doses - self.values[index]) <= slack, index, -1)

    def to_json(self) -> dict[str, Any]:
        values = None if self.values is None else self.values.tolist()
        return {"edges": self.edges.tolist(), "values": values, "is_given": self.is_given}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        values = None if stored["values"] is None else np.array(stored["values"], dtype=float)
        return cls(np.array(stored["edges"], dtype=float), values, stored["is_given"])


def make_bins(doses: np.ndarray, setting: int | list[float] | None, is_discrete: bool) -> Bins:
    """Bins of about equal mass, or the user's own. `setting` is a count, edges, or None for the default."""
    doses = np.asarray(doses, dtype=float)
    values, sizes = np.unique(doses, return_counts=True)
    if len(values) < 2:
        raise StudyError("the dose takes under two distinct values, so it has no law to fit")
    if isinstance(setting, list):
        edges = _covering(np.array(setting, dtype=float), values)
    else:
        count = setting or max(MIN_DEFAULT_BINS, int(np.ceil(2 * np.cbrt(len(doses)))))
        if is_discrete:
            is_pooled = len(values) > (setting or max(count, MOST_UNPOOLED))
            share = max((1 if setting else SPARSE_SHARE) / count, 2 / MAX_BINS)
            edges = _pooled_edges(values, sizes, share * len(doses) if is_pooled else 1)
        else:
            edges = _quantile_edges(doses, count)
    if is_discrete:
        edges = _without_empty_bins(edges, values)
    if len(edges) < 3:
        raise StudyError(
            f"bins: the dose's {len(values):,} distinct values fall in one bin, and two are needed; "
            "give more bins or other edges, or declare the dose's ties as atoms or the dose as discrete"
        )
    return Bins(edges, values if is_discrete else None, isinstance(setting, list))


def stray_limits(doses: np.ndarray) -> tuple[float, float]:
    """Doses beyond these lie so far from the rest that they must not set any width or scale."""
    low, high = np.quantile(doses, [0.01, 0.99], method="nearest")
    reach = STRAY_DISTANCE * (high - low) or np.inf
    return low - reach, high + reach


def _covering(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    if not np.isfinite(edges).all() or edges[0] > values[0] or edges[-1] < values[-1]:
        raise StudyError(
            f"bins: the edges run from {edges[0]:g} to {edges[-1]:g}, and the doses from {values[0]:g} "
            f"to {values[-1]:g}; give finite edges that cover every dose"
        )
    return edges


def _quantile_edges(doses: np.ndarray, count: int) -> np.ndarray:
    """Strays get a bin of their own, or they would thin the density of every row in an end bin."""
    low, high = stray_limits(doses)
    strays = [end for end in (doses.min(), doses.max()) if not low <= end <= high]
    if not strays or count < len(strays) + 2:
        return np.unique(np.quantile(doses, np.linspace(0, 1, count + 1)))
    bulk = doses[(doses >= low) & (doses <= high)]
    edges = np.quantile(bulk, np.linspace(0, 1, count + 1 - len(strays)))
    if strays[-1] > high:
        edges[-1] += np.ptp(bulk) / len(bulk)  # keeps the bulk's largest dose out of the strays' bin
    return np.unique(np.append(edges, strays))


def _pooled_edges(values: np.ndarray, sizes: np.ndarray, heap: float) -> np.ndarray:
    """A bin for each heap, and for each run of sparse values that is as large as one."""
    is_heap = sizes >= heap
    filled = (np.cumsum(sizes * ~is_heap) - sizes / 2) // heap
    is_cut = is_heap[:-1] | is_heap[1:] | (np.diff(filled) > 0)
    return np.concatenate([values[:1], ((values[:-1] + values[1:]) / 2)[is_cut], values[-1:]])


def _without_empty_bins(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    occupied = np.unique(Bins(edges).index(values))
    return np.concatenate([edges[:1], edges[occupied[1:]], edges[-1:]])
