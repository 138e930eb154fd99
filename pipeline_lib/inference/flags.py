"""What only fitting shows: why a policy's mean gets no number, or should be read with care."""

from dataclasses import dataclass

import numpy as np

from pipeline_lib.inference.group import DEFAULT_CLIP, Group
from pipeline_lib.inference.overlap import SHARP, empty_end, empty_share, thinned
from pipeline_lib.inference.score import Score
from pipeline_lib.treatment.feasibility import MAX_UNSUPPORTED_SHARE
from pipeline_lib.treatment.policy import Policy

NOTABLE_SHARE = 0.05  # of the population, clipped or unsupported
LEAST_EFFECTIVE_ROWS = 10
LEAST_EVENTS = 5
RATIO_DRIFT = 0.25  # how far the mean ratio may stray from one without a flag
LEAST_CROSSING = 0.5


@dataclass(frozen=True)
class Flag:
    cause: str
    detail: str
    is_fatal: bool = False

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"


def effective_rows(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / np.sum(weights**2)) if weights.any() else 0.0


def flag_mean(group: Group, target: int, among: int | None, score: Score) -> list[Flag]:
    """`score` is the raw one."""
    aim = group.question.targets[target]
    subject = f"arm {aim.name!r}" if aim.kind == "arm" else f"policy {aim.name!r}"
    population = score.sampling_weights * score.population
    informative = score.sampling_weights * score.representer
    if not population.any():
        return [Flag("no rows", "nobody here belongs to the population that is averaged over", True)]
    if np.count_nonzero(informative) < 2:
        return [Flag("no overlap", f"under two rows here have an outcome under {subject}", True)]

    flags = []
    if aim.kind == "arm" and among != target:
        flags += _arm_overlap(group, target, population, subject)
    elif aim.kind == "policy":
        flags += _policy_support(group, target, population, subject)
    if not group.is_observed.all():
        flags += _observation(group, target, population)
    if (effective := effective_rows(informative)) < LEAST_EFFECTIVE_ROWS:
        flags.append(Flag("few rows", f"{subject} rests on an effective sample of {effective:.1f}"))
    if group.sample.layout.is_binary:
        for count, what in (score.outcome, "events"), (1 - score.outcome, "non-events"):
            if (found := int(count[informative > 0].sum())) < LEAST_EVENTS:
                flags.append(Flag(f"{'few' if found else 'no'} {what}", f"{subject} has {found or 'none'}"))
    return flags


def _arm_overlap(group: Group, arm: int, population: np.ndarray, subject: str) -> list[Flag]:
    sample, propensity = group.sample, group.nuisances.propensities[:, arm]
    rows = np.arange(len(sample))[group.rows]
    in_arm = sample.treatment[:, 0] == arm
    everyone, members = rows[thinned(population)], rows[thinned(in_arm[rows] * (group.weights > 0))]

    independent_share = 1.0
    if sample.unit_count < len(sample):
        has_members = np.bincount(sample.units, in_arm) > 0
        if (has_members[sample.units] == in_arm).all():  # whole clusters were treated
            independent_share = len(np.unique(sample.units[members])) / len(members)

    ordered = [index for index, variable in enumerate(sample.layout.covariates) if len(variable.labels) <= 2]
    values = (sample.covariates[chosen][:, ordered] for chosen in (everyone, members))
    at_end, column, end = empty_end(*values, independent_share)
    share = empty_share(np.sort(propensity[everyone]), np.sort(propensity[members]), independent_share)
    if max(share, at_end) >= SHARP:
        detail = f"{subject} has next to no rows like {max(share, at_end):.0%} of the population"
        if at_end:
            variable = sample.layout.covariates[ordered[column]]
            which = f"= {variable.labels[-(end == 'high')]!r}" if variable.labels else f"is {end}"
            detail += f" (see where {variable.name} {which})"
        return [Flag("no overlap", detail, True)]

    floor = group.floors[arm] or DEFAULT_CLIP
    if (share := np.average(propensity[rows] < floor, weights=population)) > NOTABLE_SHARE:
        return [
            Flag("weak overlap", f"{share:.0%} of the population has a chance under {floor:.2g} of {subject}")
        ]
    return []


def _observation(group: Group, target: int, population: np.ndarray) -> list[Flag]:
    """Outcomes must be observed throughout the population, just as an arm must occur."""
    chance, aim = (
        group.nuisances.assigned_observed_chances[group.rows, target],
        group.question.targets[target],
    )
    is_seen = group.is_observed & ((aim.kind != "arm") | (group.nuisances.ratios[group.rows, target] > 0))
    share = np.average(chance < DEFAULT_CLIP, weights=population)
    if share <= NOTABLE_SHARE:
        return []
    is_empty = bool(empty_share(np.sort(chance[thinned(population)]), np.sort(chance[thinned(is_seen)])))
    detail = f"{share:.0%} of the population has next to no chance of an observed outcome"
    return [Flag("no overlap" if is_empty else "weak overlap", detail, is_empty)]


def unsupported_share(group: Group, target: int, population: np.ndarray) -> float:
    """Who is sent outside the observed values, or where the policy makes a dose a hundred times likelier."""
    policy = Policy(group.question.targets[target].moves, group.sample, group.rows)
    is_stranded = group.nuisances.assigned_ratios[group.rows, target] > 1 / DEFAULT_CLIP
    return float(np.average(policy.is_outside | (is_stranded & policy.is_moved), weights=population))


def _policy_support(group: Group, target: int, population: np.ndarray, subject: str) -> list[Flag]:
    # A ratio averages one less the share that leaves the support, so the two signs must agree.
    ratios = np.minimum(group.nuisances.ratios[group.rows, target], 1 / DEFAULT_CLIP)
    mean = np.average(ratios, weights=population)
    margin = 3 * np.sqrt(np.average((ratios - mean) ** 2, weights=population) / effective_rows(population))
    share = unsupported_share(group, target, population)
    sent = f"{subject} sends {share:.0%} of the population to treatments that rows like theirs do not get"
    if share > MAX_UNSUPPORTED_SHARE and (mean < 1 - share / 2 or share > 2.5 * MAX_UNSUPPORTED_SHARE):
        return [Flag("no overlap", sent, True)]
    drift = f"the ratio of {subject} averages {mean:.2f}, where it should be 1"
    if mean + margin < 0.5:
        return [Flag("no overlap", drift, True)]
    flags = [Flag("weak overlap", sent)] if share > NOTABLE_SHARE else []
    if abs(mean - 1) > max(RATIO_DRIFT, margin):
        flags.append(Flag("poor ratio", drift))
    if (crossing := group.nuisances.crossing_shares.get(target, 1.0)) < LEAST_CROSSING:
        flags.append(
            Flag("coarse bins", f"only {crossing:.0%} of the rows that {subject} moves cross a bin edge")
        )
    return flags
