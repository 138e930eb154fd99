"""One repeat's estimates, in families that share a covariance and a joint interval."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from pipeline_lib.fitting.nuisances import Nuisances
from pipeline_lib.inference.confounding import measure_exposure
from pipeline_lib.inference.contrasts import Comparison, Estimate
from pipeline_lib.inference.covariance import covariance, degrees_of_freedom
from pipeline_lib.inference.curves import effect_curve
from pipeline_lib.inference.flags import Flag, flag_mean
from pipeline_lib.inference.group import Group
from pipeline_lib.inference.question import Question
from pipeline_lib.sample.sample import Sample


@dataclass(frozen=True)
class Family:
    """One estimand across targets, across one column's subgroups, or along one curve."""

    kind: str  # overall, subgroups or curve
    column: str
    rows: list[dict[str, Any]]  # what names each member
    values: list[float]  # ratios are logged
    covariance: list[list[float]]
    degrees_of_freedom: list[float]
    flags: list[list[Flag]]


@dataclass(frozen=True)
class Repeat:
    families: list[Family]
    exposures: list[dict[str, Any]]  # to an omitted confounder


def estimate(sample: Sample, nuisances: Nuisances, *, question: Question, repeat: int) -> Repeat:
    everyone = _Means(Group(sample, nuisances, question, repeat))
    by_estimand = groupby(question.comparisons, lambda comparison: comparison.estimand)
    families = [_family("overall", "", [(everyone, one) for one in same]) for _, same in by_estimand]
    for column in question.subgroups:
        groups = [_Means(group) for group in everyone.group.split_by(column)]
        families += [
            _family("subgroups", column, [(means, one) for means in groups]) for one in question.comparisons
        ]

    exposures = []
    for comparison in (comparison for comparison in question.comparisons if comparison.is_difference):
        effect, flags = everyone.compare(comparison)
        is_identified = not any(flag.is_fatal for flag in flags)
        exposure = measure_exposure(everyone.group, comparison, effect) if is_identified else {}
        exposures.append(question.naming(comparison) | exposure | {"degrees_of_freedom": everyone.freedom})
        families += [_curve(everyone, comparison, column, flags) for column in question.curves]
    return Repeat(families, exposures)


class _Means:
    """A group's policy means, each worked out once."""

    def __init__(self, group: Group) -> None:
        self.group = group
        self.freedom = degrees_of_freedom(group.sample, group.rows)
        self._found: dict[tuple[int, int | None], tuple[Estimate, list[Flag], tuple[float, float]]] = {}

    def compare(self, comparison: Comparison) -> tuple[Estimate, list[Flag]]:
        means, flags = [], []
        for target in comparison.sides:
            mean, found, (least, most) = self._mean(target, comparison.among)
            means.append(mean)
            flags += found
            low, high = comparison.contrast.domain
            if not any(flag.is_fatal for flag in found) and not (
                low < min(mean.value, most) and max(mean.value, least) < high
            ):
                name = self.group.question.targets[target].name
                flags.append(Flag("no ratio", f"the mean under {name!r} is at the edge of its range", True))
        if self.freedom < 1:
            flags.append(Flag("one cluster", "it takes two to tell an effect from a cluster", True))
        if fatal := [flag for flag in flags if flag.is_fatal]:
            told = fatal if fatal[0].cause != "no ratio" else flags
            return Estimate(np.nan, np.zeros(len(self.group))), list(dict.fromkeys(told))
        first, *second = map(comparison.contrast.scale, means)
        return first - second[0] if second else first, list(dict.fromkeys(flags))

    def _mean(self, target: int, among: int | None) -> tuple[Estimate, list[Flag], tuple[float, float]]:
        """With its flags, and the range of the outcomes that it rests on."""
        if (target, among) not in self._found:
            raw = self.group.raw_score(target, among)
            flags = flag_mean(self.group, target, among, raw)
            mean, span = Estimate(np.nan, np.empty(0)), (np.nan, np.nan)
            if not any(flag.is_fatal for flag in flags):
                outcomes = raw.outcome[raw.representer > 0]
                mean, span = self.group.finished(raw).mean(), (outcomes.min(), outcomes.max())
            self._found[target, among] = mean, flags, span
        return self._found[target, among]


def _family(kind: str, column: str, members: list[tuple[_Means, Comparison]]) -> Family:
    groups = [means.group for means, _ in members]
    estimates, flags = zip(*(means.compare(comparison) for means, comparison in members), strict=True)
    influences = [(group.rows, found.influence) for group, found in zip(groups, estimates, strict=True)]
    return Family(
        kind,
        column,
        [
            group.question.naming(comparison) | {"group": group.name, "n": len(group)}
            for group, (_, comparison) in zip(groups, members, strict=True)
        ],
        [float(found.value) for found in estimates],
        covariance(groups[0].sample, influences).tolist(),
        [means.freedom for means, _ in members],
        list(flags),
    )


def _curve(everyone: _Means, comparison: Comparison, column: str, flags: list[Flag]) -> Family:
    grid, effects, spread = effect_curve(everyone.group, comparison, column)
    naming = everyone.group.question.naming(comparison)
    rows = [naming | {"column": column, "value": value} for value in grid.tolist()]
    return Family(
        "curve",
        column,
        rows,
        effects.tolist(),
        spread.tolist(),
        [everyone.freedom] * len(grid),
        [flags] * len(grid),
    )
