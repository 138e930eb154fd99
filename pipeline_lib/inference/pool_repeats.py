"""Pools an analysis's repeats into its final tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline_lib.config.analysis import Sensitivity
from pipeline_lib.findings import Findings, Records
from pipeline_lib.inference.contrasts import CONTRASTS
from pipeline_lib.inference.estimate import Family, Repeat
from pipeline_lib.inference.flags import Flag
from pipeline_lib.inference.intervals import (
    equality_test,
    joint_inference,
    p_values,
    pooled,
    quantile,
    standardised,
)
from pipeline_lib.inference.question import Question
from pipeline_lib.inference.sensitivity import NAMING, Exposure, benchmark_row, sensitivity_row

LEADING = ("estimand", "target", "group", "estimate", "se", "ci_low", "ci_high", "p_value", "n", "flags")


def pool_repeats(
    repeats: Sequence[Repeat],
    benchmarks: Sequence[Sequence[Repeat]],
    *,
    question: Question,
    sensitivity: Sensitivity,
    level: float,
    draws: int,
    seed: int,
) -> Findings:
    """`benchmarks` holds the repeats without each benchmark's covariates."""
    tables: dict[str, Records] = {"estimates": [], "subgroup_tests": [], "curves": [], "repeats": []}
    overall_freedom = repeats[0].families[0].degrees_of_freedom[0]
    for versions in zip(*(repeat.families for repeat in repeats), strict=True):
        family = _Pooled.of(versions)
        rows = family.rows(level, draws, seed)
        if family.first.kind == "curve":
            tables["curves"] += rows
            continue
        tables["estimates"] += [{key: row[key] for key in LEADING} | row for row in rows]
        tables["repeats"] += [
            row for repeat, version in enumerate(versions) for row in _repeat_rows(version, repeat)
        ]
        if family.first.kind == "subgroups" and rows[0]["reference"] and family.is_known.sum() > 1:
            test = equality_test(*family.known_values_and_covariance(), overall_freedom)
            tables["subgroup_tests"].append(
                {key: rows[0][key] for key in NAMING} | {"column": family.first.column} | test
            )

    grids = {
        target.name: {"policy": target.grid, "shift": target.shift}
        for target in question.targets
        if target.grid
    }
    tables["shift_curves"] = [
        grids[row["target"]] | row
        for row in tables["estimates"]
        if row["target"] in grids and row["reference"]
    ]
    exposures = _exposures(repeats)
    tables["sensitivity"] = [
        sensitivity_row(found, sensitivity, level) for found in exposures if found.is_identified
    ]
    tables["benchmarks"] = [
        benchmark_row(full, short, ", ".join(covariates))
        for covariates, without in zip(sensitivity.benchmarks, benchmarks, strict=True)
        for full, short in zip(exposures, _exposures(without), strict=True)
        if full.is_identified and short.is_identified
    ]
    return Findings(tables)


def _exposures(repeats: Sequence[Repeat]) -> list[Exposure]:
    return [Exposure(list(same)) for same in zip(*(repeat.exposures for repeat in repeats), strict=True)]


def _natural(estimand: str, values: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values and standard errors as users read them: a ratio, and not its logarithm."""
    return (np.exp(values), np.exp(values) * errors) if CONTRASTS[estimand].is_ratio else (values, errors)


def _repeat_rows(family: Family, repeat: int) -> Records:
    errors = np.sqrt(np.maximum(np.diag(family.covariance), 0)) + 0 * np.array(family.values)
    values, errors = _natural(family.rows[0]["estimand"], np.array(family.values), errors)
    return [
        {key: row[key] for key in (*NAMING, "group")} | {"repeat": repeat, "estimate": value, "se": error}
        for row, value, error in zip(family.rows, values.tolist(), errors.tolist(), strict=True)
    ]


@dataclass(frozen=True)
class _Pooled:
    first: Family
    values: np.ndarray  # NaN where a member has no number
    errors: np.ndarray
    spread: np.ndarray  # between repeats
    correlation: np.ndarray
    flags: list[str]

    @classmethod
    def of(cls, versions: Sequence[Family]) -> "_Pooled":
        by_member = list(zip(*(version.flags for version in versions), strict=True))
        values = np.array([version.values for version in versions])
        covariances = np.array([version.covariance for version in versions])
        is_usable = np.array(
            [[not any(flag.is_fatal for flag in flags) for flags in member] for member in by_member]
        )
        summary = np.full((3, len(by_member)), np.nan)
        # A member stands if most repeats identify it, and rests on those.
        for member in np.flatnonzero(is_usable.mean(axis=1) > 0.5):
            used = values[is_usable[member], member]
            spread = used.std(ddof=1) if len(used) > 1 else np.nan
            summary[:, member] = *pooled(used, covariances[is_usable[member], member, member]), spread
        mean = covariances.mean(axis=0)
        scales = np.sqrt(np.where(np.diag(mean) > 0, np.diag(mean), 1.0))
        flags = [
            _told(member, has_number)
            for member, has_number in zip(by_member, ~np.isnan(summary[0]), strict=True)
        ]
        return cls(versions[0], summary[0], summary[1], summary[2], mean / np.outer(scales, scales), flags)

    @property
    def is_known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def known_values_and_covariance(self) -> tuple[np.ndarray, np.ndarray]:
        known = self.is_known
        return self.values[known], (self.correlation * np.outer(self.errors, self.errors))[
            np.ix_(known, known)
        ]

    def rows(self, level: float, draws: int, seed: int) -> Records:
        known, freedom = self.is_known, np.array(self.first.degrees_of_freedom)
        distances = standardised(self.values, self.errors)
        joint, adjusted = np.full((2, len(known)), np.nan)
        joint[known], adjusted[known] = joint_inference(
            distances[known],
            self.correlation[np.ix_(known, known)],
            freedom[known],
            level=level,
            draws=draws,
            seed=seed,
        )
        estimand = self.first.rows[0]["estimand"]

        def end(multiple: np.ndarray) -> np.ndarray:
            return _natural(estimand, self.values + multiple * self.errors, self.errors)[0]

        critical = quantile((1 + level) / 2, freedom)
        columns: dict[str, Any] = {
            **dict(zip(("estimate", "se"), _natural(estimand, self.values, self.errors), strict=True)),
            "ci_low": end(-critical),
            "ci_high": end(critical),
            "p_value": p_values(distances, freedom),
            "joint_low": end(-joint),
            "joint_high": end(joint),
            "p_adjusted": adjusted,
            "split_sd": _natural(estimand, self.values, self.spread)[1],
        }
        return [
            row
            | {name: float(values[index]) for name, values in columns.items()}
            | {"flags": self.flags[index]}
            for index, row in enumerate(self.first.rows)
        ]


def _told(by_repeat: Sequence[list[Flag]], has_number: bool) -> str:
    """The flags of the first repeat that has any, among those that agree with the verdict."""
    is_fatal = [any(flag.is_fatal for flag in flags) for flags in by_repeat]
    agreeing = [
        flags for flags, fatal in zip(by_repeat, is_fatal, strict=True) if flags and fatal != has_number
    ]
    told = list(map(str, agreeing[0])) if agreeing else []
    if has_number and any(is_fatal):
        told.append(f"weak overlap: {sum(is_fatal)} of {len(is_fatal)} repeats gave no number")
    return "; ".join(told)
