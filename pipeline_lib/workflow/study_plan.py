"""A study file planned against its results folder: every job, and which of them are still to run."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipeline_lib.config.analysis import Analysis
from pipeline_lib.config.study import Study
from pipeline_lib.digests import digest
from pipeline_lib.errors import StudyError
from pipeline_lib.plan.graph import Branch, Planned, check_all_roles, derived, plan_analyses
from pipeline_lib.plan.job import Job, in_order
from pipeline_lib.reading.files import read_table
from pipeline_lib.storage.cache import Cache
from pipeline_lib.storage.manifest import Manifest, last_manifest, published_files
from pipeline_lib.storage.parquet import is_whole
from pipeline_lib.workflow.provenance import describe_run


@dataclass(frozen=True)
class StudyPlan:
    study: Study
    data: Path
    cache: Cache
    planned: dict[str, Planned]
    manifest: Manifest  # as yet without estimates or files
    goal: Job

    @property
    def branches(self) -> list[Branch]:
        return [branch for plan in self.planned.values() for branch in plan.branches]

    def pending(self) -> list[Job]:
        return in_order([self.goal], self._is_done)

    def _is_done(self, job: Job) -> bool:
        if job is not self.goal:
            return is_whole(self.cache.result(job.rule, job.key))
        # Other runs write to the same fixed names, so only the files themselves can tell.
        last = last_manifest(self.cache.results)
        if (
            last is None
            or last.run_key != self.manifest.run_key
            or not is_whole(self.cache.result(job.rule, job.key))
        ):
            return False
        return sum(published_files(last, self.cache.results).values()) == len(last.files)


def results_folder(study: Study, folder: Path) -> Path:
    """`folder` holds the study file."""
    return Path(os.path.abspath(folder / Path(study.files.results).expanduser()))  # noqa: PTH100 - keeps links as typed


def plan_study(study: Study, folder: Path) -> StudyPlan:
    data, results = folder / Path(study.files.data).expanduser(), results_folder(study, folder)
    if results.exists() and not results.is_dir():
        raise StudyError(f"results: {results} is a file; name a folder.")
    if data.resolve() in _overwritten(results):
        raise StudyError(
            f"data: {data} lies where the results go, and would be overwritten; move one of them."
        )
    check_all_roles(study.analyses)
    names, labels = Analysis.columns_of(study.analyses.values())
    table = read_table(data, names, study.files.reading, as_labels=labels)
    planned = plan_analyses(table, study.analyses)
    manifest = describe_run(study, Path(os.path.relpath(data.resolve(), results.resolve())), table, planned)

    findings = {name: plan.findings for name, plan in planned.items()}
    mains = {name: plan.main for name, plan in planned.items()}
    provenance = {"foldwise": manifest.environment.foldwise, "data": data.name, "rows": manifest.data.rows}
    provenance |= {"packages": manifest.environment.packages, "columns": manifest.data.columns}
    run_key = digest(manifest, [job.key for jobs in findings.values() for job in jobs])
    layouts = {name: main.checked.sample.layout for name, main in mains.items()}
    described = {
        "analyses": study.analyses,
        "layouts": layouts,
        "provenance": provenance | {"run_key": run_key},
    }
    report = derived("report", "the report", (findings,), described, (0, 0))
    rows = [(main.sample, main.nuisances) for main in mains.values()]
    manifest = manifest.model_copy(update={"run_key": run_key})
    settings = {
        "questions": {name: main.checked.question for name, main in mains.items()},
        "manifest": manifest,
    }
    memory, seconds = max(main.size.of_inference() for main in mains.values())
    goal = derived("publish", "the results", (report, findings, rows), settings, (memory, seconds))
    return StudyPlan(study, data.absolute(), Cache(results), planned, manifest, goal)


def _overwritten(results: Path) -> set[Path]:
    patterns = ("estimates.csv", "estimates.parquet", "tables/*.csv", "*/out_of_fold.parquet")
    return {path.resolve() for pattern in patterns for path in results.glob(pattern)}
