"""How much of a population a target sends where the data have nothing to say."""

import numpy as np

from pipeline_lib.inference.covariance import independent_share
from pipeline_lib.inference.group import DEFAULT_CLIP, Group
from pipeline_lib.inference.overlap import Sides, empty_zone, thinned, zones_of
from pipeline_lib.inference.rankings import covariate_rankings
from pipeline_lib.treatment.policy import Policy

HIGHEST_RATIO = 1 / DEFAULT_CLIP  # past this, a policy's treatment is one that such rows do not get
SIMPLER = 0.01  # of two zones this near in size, the one that fewer covariates describe is named


def unmatched_share(
    group: Group, is_member: np.ndarray, chances: np.ndarray, population: np.ndarray
) -> tuple[float, tuple[str, ...]]:
    """The population's share in the largest zone without members, and any covariates that show it.

    `chances` are each row's fitted chance of being a member.
    """
    outsiders, members = np.flatnonzero(~is_member & (population > 0)), np.flatnonzero(is_member)
    if not len(outsiders):
        return 0.0, ()
    sample = group.sample
    is_compared = is_member | (population > 0)
    sides = Sides(len(outsiders), len(members), independent_share(sample, group.rows, is_member, is_compared))
    weights, total = population[outsiders], population.sum()
    by_model = weights[empty_zone(chances[outsiders], chances[members], sides)].sum() / total

    judged = thinned(outsiders)
    covariates = sample.covariates[group.row_numbers(np.append(judged, thinned(members)))]
    is_category = [bool(variable.labels) for variable in sample.layout.covariates]
    by_covariates, columns = max(
        (
            (np.average(in_zone, weights=population[judged]) * weights.sum() / total, columns)
            for columns, scores in covariate_rankings(covariates, is_category, len(judged))
            for in_zone in zones_of(scores[: len(judged)], scores[len(judged) :], sides)
        ),
        key=lambda zone: zone[0] * (1 - SIMPLER * len(zone[1])),
        default=(0.0, ()),
    )
    names = (sample.layout.covariates[index].name for index in columns if by_covariates > by_model / 2)
    return float(max(by_model, by_covariates)), tuple(dict.fromkeys(names))


def unsupported_share(group: Group, target: int, policy: Policy, population: np.ndarray) -> float:
    """Who is sent outside the observed values, or to a treatment that the fitted law all but rules out."""
    is_stranded = (group.nuisances.assigned_ratios[group.rows, target] > HIGHEST_RATIO) & policy.is_moved
    return float(np.average(policy.is_outside | is_stranded, weights=population))


def unreached_share(group: Group, target: int, policy: Policy, population: np.ndarray) -> float:
    """Who is sent into a zone that holds assigned treatments and next to no observed ones.

    Treatments are ranked by the ratio, and by how far each dose lies from its linear prediction.
    """
    rows = thinned(np.flatnonzero((population > 0) & policy.is_gated_in))
    if not len(rows):
        return 0.0
    numbers, nuisances = group.row_numbers(rows), group.nuisances
    rankings = [(-nuisances.assigned_ratios[numbers, target], -nuisances.ratios[numbers, target])]
    covariates = group.sample.covariates[numbers]
    for index, change in policy.changes.items():
        if change.component.kind != "arms":
            observed = _residuals(policy.observed[rows, index], covariates)
            assigned = observed + policy.assigned[rows, index] - policy.observed[rows, index]
            rankings += [(assigned, observed), (-assigned, -observed)]
    sides = Sides(len(rows), len(rows), min(len(np.unique(group.sample.units[numbers])) / len(rows), 1.0))
    is_lost = np.any([empty_zone(*ranking, sides) for ranking in rankings], axis=0) & policy.is_moved[rows]
    gated_in = np.average(policy.is_gated_in, weights=population)
    return float(np.average(is_lost, weights=population[rows]) * gated_in)


def _residuals(doses: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """From least squares, or from the mean where the rows are too few for that."""
    centred = doses - doses.mean()
    design = covariates[:, ~np.isnan(covariates).any(axis=0)]
    if not 0 < 20 * design.shape[1] <= len(doses):
        return centred
    design = design - design.mean(axis=0)
    design /= np.maximum(np.abs(design).max(axis=0), np.finfo(float).tiny)
    return centred - design @ np.linalg.lstsq(design.T @ design, design.T @ centred)[0]
