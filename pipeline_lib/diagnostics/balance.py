"""The covariates: what they look like in each arm, and how alike weighting makes them."""

import numpy as np

from pipeline_lib.findings import Records
from pipeline_lib.inference.group import Group
from pipeline_lib.sample.sample import Sample
from pipeline_lib.treatment.policy import Policy

LEVELS_SHOWN = 20  # the commonest of a categorical covariate
BLOCK = 4096


class Covariates:
    """Numeric covariates and level indicators, whose weighted moments are found without building them."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.terms: list[tuple[int, int | None]] = []  # a column, and one of its levels
        for index, variable in enumerate(sample.layout.covariates):
            levels: list[int | None] = [None]
            if variable.labels:
                codes = sample.covariates[:, index]
                counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(variable.labels))
                levels = sorted(np.argsort(-counts, kind="stable")[:LEVELS_SHOWN].tolist())
            self.terms += [(index, level) for level in levels]

    @property
    def names(self) -> list[dict[str, str]]:
        variables = self.sample.layout.covariates
        return [
            {
                "covariate": variables[index].name,
                "level": "" if level is None else variables[index].labels[level],
            }
            for index, level in self.terms
        ]

    def moments(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Mean, variance and missing weight of each term, for each row of `weights`."""
        columns = np.array([index for index, _ in self.terms], dtype=int)
        levels = np.array([np.nan if level is None else level for _, level in self.terms])
        is_level = ~np.isnan(levels)
        # Sums are taken about a typical value, or a large offset would swamp the variance.
        typical = np.nan_to_num(np.fmax.reduce(self.sample.covariates[:100], axis=0, initial=np.nan))
        origin = np.where(is_level, 0.0, typical[columns])
        missing, sums, squares = np.zeros((3, len(weights), len(columns)))
        for start in range(0, len(self.sample), BLOCK):
            block, part = self.sample.covariates[start : start + BLOCK], weights[:, start : start + BLOCK]
            block = (block[:, columns] if is_level.any() else block) - origin
            is_missing = np.isnan(block)
            block[:, is_level] = block[:, is_level] == levels[is_level]
            if is_missing.any():
                missing += part @ is_missing
                block[is_missing] = 0
            sums += part @ block
            squares += part @ block**2
        with np.errstate(divide="ignore", invalid="ignore"):
            totals = weights.sum(axis=1)[:, None] - missing
            return origin + sums / totals, np.maximum(squares / totals - (sums / totals) ** 2, 0), missing


def covariate_rows(covariates: Covariates) -> Records:
    """Means are weighted by any sampling weights; a level's mean is its share. Everyone's arm is blank."""
    sample = covariates.sample
    arms = ["", *sample.layout.arms]
    members = np.array(
        [np.ones(len(sample), dtype=bool), *(sample.treatment[:, 0] == code for code in range(len(arms) - 1))]
    )
    means, variances, missing = covariates.moments(members * sample.weights)
    if np.ptp(sample.weights):
        missing = covariates.moments(members * 1.0)[2]
    sizes = members.sum(axis=1)
    return [
        name
        | {
            "arm": arm,
            "n": int(sizes[row]),
            "mean": means[row, term],
            "sd": np.sqrt(variances[row, term]),
            "missing": round(missing[row, term]),
        }
        for term, name in enumerate(covariates.names)
        for row, arm in enumerate(arms)
    ]


def balance_rows(everyone: Group, covariates: Covariates) -> Records:
    """Standardised differences between a comparison's two sides, before and after weighting."""
    rows = []
    for comparison in everyone.question.differences:
        target, naming = everyone.question.targets[comparison.target], everyone.question.naming(comparison)
        after = [everyone.raw_score(side, comparison.among).loads for side in comparison.sides]
        before = [everyone.weights * (everyone.sample.treatment[:, 0] == side) for side in comparison.sides]
        if target.kind == "policy":  # the weights should leave the covariates as they were in everyone
            after[1] = everyone.weights * everyone.population(None)
            before = [after[1] * everyone.is_observed, after[1]]
            policy = Policy(target.moves, everyone.sample)
            rows += [naming | row for row in _treatment_balance(policy, *after)]
        means, variances, _ = covariates.moments(np.array([*before, *after]))
        spread = np.sqrt((variances[0] + variances[1]) / 2)
        spread[spread == 0] = np.nan
        gaps = zip(
            covariates.names, (means[0] - means[1]) / spread, (means[2] - means[3]) / spread, strict=True
        )
        rows += [naming | name | {"before": raw, "after": weighted} for name, raw, weighted in gaps]
    return rows


def _treatment_balance(policy: Policy, ratio: np.ndarray, population: np.ndarray) -> Records:
    """Weighted by the ratio, the observed dose should look like the assigned one."""
    rows = []
    for index, change in policy.changes.items():
        doses = policy.observed[:, index]
        if change.component.kind != "arms" and ratio.any():
            aim = np.average(policy.assigned[:, index], weights=population)
            before, after = (
                (np.average(doses, weights=side) - aim) / doses.std() for side in (population, ratio)
            )
            rows.append({"covariate": change.component.name, "level": "", "before": before, "after": after})
    return rows
