"""Whether part of a population has no counterpart in an arm.

Rows are ranked by the propensity, and by each covariate from either end. An empty zone is a run at the
bottom of a ranking where the arm is all but absent. The rule counts the arm's real members, so it needs
a model that ranks well, not one that is calibrated.
"""

import numpy as np

ABSENT = 0.01  # the most members that an empty zone holds, as a share of those expected there
WIDE, WIDE_EVIDENCE = 0.3, 6  # a zone is fatal from this share, if share squared times members reaches this
SHARP, SHARP_CONTRAST = 0.05, 15  # or from this share, if the next zone as large holds so many times more
JUDGED_ROWS = 4000  # of the population and of the arm; more would cost time and change no verdict


def thinned(weights: np.ndarray) -> np.ndarray:
    """Rows spread evenly over the total weight."""
    reached = np.cumsum(weights)
    count = min(JUDGED_ROWS, np.count_nonzero(weights))
    return np.searchsorted(reached, (np.arange(count) + 0.5) * reached[-1] / max(count, 1))


def empty_share(population: np.ndarray, members: np.ndarray, independent_share: float = 1.0) -> float:
    """The share of the population in a fatal empty zone at the bottom of one ranking, or 0.

    Both arguments are sorted scores. `independent_share` discounts members that were treated together.
    """
    if not len(population) or not len(members):
        return 0.0
    shares = np.searchsorted(population, members, side="left") / len(population)
    # Against a small population, a large arm need only be as dense as that population.
    count = min(len(members), len(population))
    strays = np.flatnonzero(np.arange(len(members)) <= ABSENT * shares * count)[-1]
    share = float(shares[strays])
    if share >= WIDE and share**2 * count * independent_share >= WIDE_EVIDENCE:
        return share
    following = np.searchsorted(
        members, population[min(int(2 * share * len(population)), len(population) - 1)], "right"
    )
    is_sharp = (following - strays) * independent_share >= SHARP_CONTRAST * (strays + 2)
    return share if share >= SHARP and is_sharp else 0.0


def empty_end(
    population: np.ndarray, members: np.ndarray, independent_share: float
) -> tuple[float, int, str]:
    """The worst empty zone at either end of any column: its share, the column, and `low` or `high`."""
    worst = (0.0, 0, "low")
    for column, pair in enumerate(zip(population.T, members.T, strict=True)):
        everyone, arm = (np.sort(values[~np.isnan(values)]) for values in pair)
        known = len(everyone) / len(population)
        worst = max(
            worst,
            (known * empty_share(everyone, arm, independent_share), column, "low"),
            (known * empty_share(-everyone[::-1], -arm[::-1], independent_share), column, "high"),
        )
    return worst
