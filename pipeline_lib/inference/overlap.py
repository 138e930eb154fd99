"""Whether part of a population has no counterpart among the rows that a mean rests on.

*Members* are those rows, and *outsiders* are the rest of the population. An empty zone is a run of outsiders
at the bottom of some ranking, where members are all but absent. The rule counts real rows, so it needs a
model that ranks well, not one that is calibrated.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

JUDGED_ROWS = 4000  # on each side, where every covariate is searched
PAIRED_COLUMNS = 100  # the covariates among which a product is searched for
STRAYS = 0.01  # the most members in an empty zone, as a share of its rows and of those expected there
LEAST_ROWS = 15  # that a zone needs on each side
SEPARATED = 0.9  # the share of outsiders from which a zone parts them from the members
WIDE, WIDE_EVIDENCE = 0.3, 12  # a wide zone's share of all rows, and that share squared times the members
SHARP = 15  # how many times more members the next zone as large holds


@dataclass(frozen=True)
class Sides:
    """How many rows each side has, however few of them are ranked."""

    outsiders: int
    members: int
    independent_share: float = 1.0  # under one where clusters make rows alike


def thinned(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= JUDGED_ROWS:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, JUDGED_ROWS, replace=False))


def empty_zone(outsiders: np.ndarray, members: np.ndarray, sides: Sides) -> np.ndarray:
    """A mask of the outsiders in an empty zone at the bottom of one ranking. Both are given as scores."""
    return outsiders < _zone_end(np.sort(outsiders), np.sort(members), sides)


def covariate_zones(
    outsiders: np.ndarray, members: np.ndarray, sides: Sides
) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Empty zones that need no model, each with the columns that show it.

    Rows are ranked from either end of a covariate, outwards from its widest gap between members, and from
    either end of the product that tells the sides apart best.
    """
    count, values = len(outsiders), np.vstack([outsiders, members]).T.copy()
    if (is_missing := np.isnan(values)).any():  # missing ranks above every value
        values = np.where(is_missing, np.nan_to_num(values).max(axis=1, keepdims=True) + 1, values)
    rankings = {(index,): column for index, column in enumerate(values)}
    if len(values) > 1:
        rankings |= _telling_product(values[:PAIRED_COLUMNS], count)
    for columns, scores in rankings.items():
        own, theirs = scores[:count], scores[count:]
        first, second = np.sort(own), np.sort(theirs)
        if (end := _zone_end(first, second, sides)) > -np.inf:
            yield columns, own < end
        if (end := _zone_end(-first[::-1], -second[::-1], sides)) > -np.inf:
            yield columns, -own < end
        if (middle := _widest_gap(first, second)) is not None:
            yield columns, empty_zone(np.abs(own - middle), np.abs(theirs - middle), sides)


def _zone_end(outsiders: np.ndarray, members: np.ndarray, sides: Sides) -> float:
    """The score below which sorted outsiders lie in an empty zone."""
    each_outsider, each_member = sides.outsiders / len(outsiders), sides.members / len(members)
    shares = np.searchsorted(outsiders, members[: int(STRAYS * len(members)) + 1]) / len(outsiders)
    allowed = STRAYS * shares * min(sides.outsiders, sides.members) / each_member
    strays = np.flatnonzero(np.arange(len(shares)) <= allowed)[-1]
    rows = shares[strays] * sides.outsiders
    if min(rows, sides.members) * sides.independent_share < LEAST_ROWS:
        return -np.inf

    share = rows / (sides.outsiders + sides.members)
    is_wide = share >= WIDE and share**2 * sides.members * sides.independent_share >= WIDE_EVIDENCE
    # Members that tie with outsiders are spread evenly among them.
    ties = np.unique(members[strays:], return_counts=True)
    passed = np.column_stack([np.searchsorted(outsiders, ties[0], side) for side in ("left", "right")])
    met = np.cumsum(ties[1])[:, None] - ties[1][:, None] * [1, 0]
    following = np.interp(2 * rows, (passed * each_outsider + met * each_member).ravel(), met.ravel())
    is_sharp = following * sides.independent_share >= SHARP * (strays + 2)
    return members[strays] if shares[strays] >= SEPARATED or is_wide or is_sharp else -np.inf


def _widest_gap(outsiders: np.ndarray, members: np.ndarray) -> float | None:
    """The middle of the longest run of sorted outsiders between two members, if it could be a zone."""
    reached = np.searchsorted(outsiders, members)
    ends = np.flatnonzero(np.diff(reached) >= LEAST_ROWS) + 1
    runs = reached[ends] - np.searchsorted(outsiders, members[ends - 1], "right")
    if runs.max(initial=0) < LEAST_ROWS:
        return None
    end = ends[runs.argmax()]
    return (members[end - 1] + members[end]) / 2


def _telling_product(values: np.ndarray, count: int) -> dict[tuple[int, int], np.ndarray]:
    """Of the standardised (columns, rows), the pair whose product differs most between the sides."""
    scaled = values - values.mean(axis=1, keepdims=True)
    scaled /= np.maximum(scaled.std(axis=1, keepdims=True), np.finfo(float).tiny)
    own, theirs = (side @ side.T / side.shape[1] for side in (scaled[:, :count], scaled[:, count:]))
    first, second = divmod(int(np.triu(np.abs(own - theirs), 1).argmax()), len(values))
    return {(first, second): scaled[first] * scaled[second]}
