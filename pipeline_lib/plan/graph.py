"""Turns a study and its table into a graph of jobs. Snakemake and the Python API both run this graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pipeline_lib.config.analysis import Analysis, Sensitivity
from pipeline_lib.config.learners import Learner
from pipeline_lib.digests import digest, seed_from
from pipeline_lib.errors import Problems
from pipeline_lib.plan.checked import Checked, check_analysis, fold_settings, missingness_learner
from pipeline_lib.plan.job import Job
from pipeline_lib.plan.resources import Size
from pipeline_lib.plan.versions import learner_versions, rule_versions
from pipeline_lib.sample.roles import check_roles
from pipeline_lib.table import Table


@dataclass
class Branch:
    """The jobs of one analysis."""

    name: str
    checked: Checked
    size: Size = field(init=False)
    sample: Job = field(init=False)
    nuisances: list[Job] = field(default_factory=list)  # by repeat
    estimates: list[Job] = field(default_factory=list)
    known: dict[str, Any] = field(
        default_factory=dict
    )  # by key: results that planning had to work out anyway
    versions: dict[str, str] = field(default_factory=dict)  # of the learners


@dataclass(frozen=True)
class Planned:
    main: Branch
    benchmarks: list[Branch]
    findings: tuple[Job, Job]  # the pooled estimates, and the diagnostics


def check_all_roles(analyses: Mapping[str, Analysis]) -> None:
    problems = Problems()
    for name, analysis in analyses.items():
        with problems.gathered(_prefix(name, analyses)):
            check_roles(analysis)
    problems.refuse_if_any()


def plan_analyses(table: Table, analyses: Mapping[str, Analysis]) -> dict[str, Planned]:
    problems, planned = Problems(), {}
    for name, analysis in analyses.items():
        with problems.gathered(_prefix(name, analyses)):
            planned[name] = _plan(name, table, analysis)
    problems.refuse_if_any()
    return planned


def _prefix(name: str, analyses: Mapping[str, Analysis]) -> str:
    return f"analysis {name!r}: " if len(analyses) > 1 else ""


def derived(
    rule: str, label: str, inputs: tuple[Any, ...], settings: dict[str, Any], needs: tuple[int, float]
) -> Job:
    """A job whose key follows from its parents' keys."""
    job = Job(rule, "", label, inputs, settings, *needs)
    return replace(
        job, key=digest(rule, rule_versions(rule), settings, [parent.key for parent in job.parents])
    )


def _plan(name: str, table: Table, analysis: Analysis) -> Planned:
    main = _branch(name, check_analysis(table, analysis))
    benchmarks = [
        _branch(f"{name} without {', '.join(dropped)}", check_analysis(table, _without(analysis, dropped)))
        for dropped in analysis.sensitivity.benchmarks
    ]
    question = main.checked.question
    settings = {"question": question, "sensitivity": analysis.sensitivity, "level": analysis.level}
    settings |= {"draws": analysis.bootstrap_draws, "seed": analysis.crossfit.seed}
    pooled = derived(
        "pool_repeats", name, (main.estimates, [short.estimates for short in benchmarks]), settings, (0, 0)
    )
    overall = {"question": replace(question, subgroups=(), curves=())}
    diagnosed = derived("diagnose", name, (main.sample, main.nuisances[0]), overall, main.size.of_inference())
    return Planned(main, benchmarks, (pooled, diagnosed))


def _without(analysis: Analysis, dropped: tuple[str, ...]) -> Analysis:
    kept = tuple(name for name in analysis.adjusted_for if name not in dropped)
    return analysis.model_copy(
        update={"covariates": kept, "subgroups": (), "curves": (), "sensitivity": Sensitivity()}
    )


def _branch(name: str, checked: Checked) -> Branch:
    sample, branch = checked.sample, Branch(name, checked)
    branch.size = size = Size(sample, checked.folds[0].count, len(checked.question.targets))
    covariates = digest(sample.covariates)
    # The sample's key is its own digest: `prepare_data` checks that the file still gives it.
    key = digest(replace(sample, covariates=np.array(covariates)))
    branch.sample = Job("prepare_data", key, name, (), {"analysis": checked.analysis}, *size.of_preparing())
    branch.known[key] = sample
    fits = _Fits(branch, covariates)
    for repeat, folds in enumerate(checked.folds):
        label = f"{name}, repeat {repeat + 1}"
        settings = fold_settings(checked.analysis, repeat)
        split = Job("assign_folds", digest(folds), label, (branch.sample,), settings, *size.of_inference())
        branch.known[split.key] = folds
        by_fold = [fits.of_fold(split, repeat, fold) for fold in range(folds.count)]
        inputs = (branch.sample, split, by_fold)
        branch.nuisances.append(
            derived("assemble", label, inputs, {"policies": fits.policies}, size.of_inference())
        )
        settings_of_estimate = {"question": checked.question, "repeat": repeat}
        inputs_of_estimate = (branch.sample, branch.nuisances[-1])
        branch.estimates.append(
            derived("estimate", label, inputs_of_estimate, settings_of_estimate, size.of_inference())
        )
    return branch


class _Fits:
    """A fit's key comes from the values that it reads, not from its parents, which hold more than that."""

    def __init__(self, branch: Branch, covariates: str) -> None:
        self.branch, self.checked = branch, branch.checked
        sample, layout = self.checked.sample, self.checked.sample.layout
        self.policies = tuple(target.moves for target in self.checked.question.targets)
        components = [replace(part, stored_codes={}, usual_reference=0) for part in layout.components]
        columns = [(variable.name, len(variable.labels)) for variable in layout.covariates]
        self.shared = digest(covariates, columns, sample.treatment, components, sample.weights, sample.units)
        self.observed = digest(sample.is_observed)
        self._versions: dict[int, dict[str, str]] = {}

    def of_fold(self, split: Job, repeat: int, fold: int) -> dict[str, Job]:
        analysis, sample = self.checked.analysis, self.checked.sample
        learners, layout = analysis.learners, sample.layout

        def fit(rule: str, role: str, learner: Learner, reads: Any, **settings: Any) -> Job:
            seed = seed_from(analysis.crossfit.seed, repeat, fold, role)
            settings |= {"fold": fold, "learner": learner, "seed": seed}
            settings |= {"role": role} if rule == "fit_nuisance" else {}
            key = digest(
                rule, rule_versions(rule), self._learner(learner), settings, self.shared, split.key, reads
            )
            label = f"{self.branch.name}, {role}, repeat {repeat + 1}, fold {fold + 1}"
            return Job(
                rule,
                key,
                label,
                (self.branch.sample, split),
                settings,
                *self.branch.size.of_fit(role, settings),
            )

        taught = sample.outcome[self.checked.folds[repeat].trains(fold, sample)]
        taught[np.isnan(taught)] = np.nan  # a missing value has many bit patterns
        jobs = {
            "outcome": fit(
                "fit_nuisance",
                "outcome",
                learners.outcome,
                (taught, layout.is_binary),
                policies=self.policies,
            )
        }
        if not sample.is_observed.all():
            learner = missingness_learner(analysis)
            jobs["missingness"] = fit(
                "fit_nuisance", "missingness", learner, self.observed, policies=self.policies
            )
        if self.checked.by_classifier:
            for index, moves in enumerate(self.policies[:-1]):
                jobs[f"ratio {index}"] = fit(
                    "fit_nuisance", "ratio", learners.treatment, None, policies=(moves,)
                )
            return jobs
        for index in range(layout.fixed_components, len(layout.components)):
            # The first law is conditioned on nothing that a policy moves, so one fit serves every policy.
            law: dict[str, Any] = {
                "component": index,
                "policies": self.policies if index > layout.fixed_components else (),
            }
            if index in self.checked.bins:
                law |= {
                    "bins": self.checked.bins[index],
                    "hazard_features": analysis.dose_of(layout.components[index].name).hazard_features,
                }
                jobs[f"law {index}"] = fit("fit_hazard", "hazard", learners.treatment, None, **law)
            else:
                jobs[f"law {index}"] = fit("fit_nuisance", "propensity", learners.treatment, None, **law)
        return jobs

    def _learner(self, learner: Learner) -> dict[str, str]:
        if id(learner) not in self._versions:
            self._versions[id(learner)] = learner_versions(learner)
            self.branch.versions |= self._versions[id(learner)]
        return self._versions[id(learner)]
