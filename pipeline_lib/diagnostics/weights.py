"""How much each target leans on a few rows."""

import numpy as np

from pipeline_lib.findings import Records
from pipeline_lib.inference.flags import effective_rows
from pipeline_lib.inference.group import Group
from pipeline_lib.inference.support import unsupported_share
from pipeline_lib.treatment.policy import Policy

INFLUENTIAL_ROWS = 10


def overlap_rows(everyone: Group) -> Records:
    """For an arm, `share_clipped` counts every row whose propensity is under the floor."""
    rows, weights, nuisances = [], everyone.weights, everyone.nuisances
    for index, target in enumerate(everyone.question.targets):
        raw = nuisances.ratios[:, index]
        checked = nuisances.assigned_ratios[:, index] if target.kind == "arm" else raw
        row = {
            "target": target.name,
            "kind": target.kind,
            "ratio_mean": float(np.average(raw, weights=weights)),
            "ratio_max": float(raw.max()),
            "clip": float(everyone.floors[index]),
            "share_clipped": float(np.average(everyone.capped(index, checked) < checked, weights=weights)),
            "effective_rows": effective_rows(weights * everyone.ratio(index) * everyone.is_observed),
        }
        if target.kind == "arm":
            propensity = nuisances.propensities[:, index]
            rows.append(
                row | {"propensity_min": float(propensity.min()), "propensity_max": float(propensity.max())}
            )
        elif target.kind == "policy":
            policy = Policy(target.moves, everyone.sample)
            shares = {
                "share_moved": float(np.average(policy.is_moved, weights=weights)),
                "share_outside": float(np.average(policy.is_outside, weights=weights)),
                "share_unsupported": unsupported_share(everyone, index, policy, weights),
                "share_crossing": nuisances.crossing_shares.get(index, np.nan),
            }
            rows.append(row | shares)
    return rows


def influence_rows(everyone: Group) -> Records:
    """The rows whose removal would move each one-step difference most, and by about how much."""
    rows = []
    for comparison in everyone.question.differences:
        if not (everyone.weights * everyone.population(comparison.among)).any():
            continue
        first, second = (everyone.raw_score(target, comparison.among).mean() for target in comparison.sides)
        influence = (first - second).influence
        sizes, count = np.abs(influence), min(INFLUENTIAL_ROWS, len(influence))
        largest = np.flatnonzero(sizes >= np.partition(sizes, -count)[-count])
        total = np.sum(sizes**2) or 1.0
        rows += [
            everyone.question.naming(comparison)
            | {
                "id": str(everyone.sample.ids[row]),
                "change_if_dropped": -influence[row],
                "share_of_variance": sizes[row] ** 2 / total,
            }
            for row in largest[np.argsort(-sizes[largest], kind="stable")][:count]
        ]
    return rows
