"""The jobs still to run, as Snakemake sees them.

A finished job is not on the agenda and is nobody's declared input, so time stamps never cause a refit.
Cluster jobs parse the Snakefile again; they find the agenda's file in the environment, and never replan.
"""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from pipeline_lib.plan.job import FIT_RULES, mapped
from pipeline_lib.workflow import workers

VARIABLE = "FOLDWISE_AGENDA"
CLUSTER_MEGABYTES = 800  # beside its data, a cluster job holds a worker and two Snakemakes
SMALL_MEGABYTES, SMALL_SECONDS = 1000, 30  # a job within both is not worth a place in a queue by itself
SMALL_FITS = "small_fits"  # the group that workflow/profiles/slurm sizes


def as_variable(path: Path) -> str:
    """Executors paste the value into shell commands, so it holds nothing that a shell would read."""
    return quote(str(path))


class Agenda:
    def __init__(self, path: Path) -> None:
        stored = json.loads(path.read_bytes())
        self.folder = path.parent
        self.goals: list[str] = stored["goals"]  # none if the results are up to date
        self.jobs: dict[str, dict[str, Any]] = stored["jobs"]

    @classmethod
    def for_snakemake(cls, workflow: Any, default_study: Path) -> "Agenda":
        limits = workflow.resource_settings
        is_remote = limits.nodes is not None  # the executor is not yet known, but a cluster's needs --jobs
        if VARIABLE not in os.environ:
            from pipeline_lib.workflow.scheduling import plan_for_snakemake

            os.environ[VARIABLE] = as_variable(plan_for_snakemake(workflow, default_study, is_remote))
        agenda = cls(Path(unquote(os.environ[VARIABLE])))
        if workflow.is_main_process and agenda.jobs:  # a cluster's job has one core, and so one worker
            cores = (limits.local_cores if is_remote else limits.cores) or 1
            will_fit = any(job["rule"] in FIT_RULES for job in agenda.jobs.values())
            workers.start(min(cores, agenda.width), will_fit=will_fit and not is_remote)
        return agenda

    @property
    def width(self) -> int:
        """How many jobs are worth a worker each."""
        steps = Counter("fit" if job["rule"] in FIT_RULES else job["rule"] for job in self.jobs.values())
        return max(steps.values())

    def inputs(self, wildcards: Any) -> list[str]:
        files: list[str] = []
        mapped(files.append, self.jobs[wildcards.key]["inputs"])
        return [file for file in dict.fromkeys(files) if Path(file).stem in self.jobs]

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        """Doubled at each retry, since running out of it is the usual way for a job to die."""
        return (CLUSTER_MEGABYTES + self.jobs[wildcards.key]["memory"] // 10**6) * 2 ** (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return (10 + int(self.jobs[wildcards.key]["seconds"] / 20)) * 2 ** (attempt - 1)

    def group(self, wildcards: Any) -> str | None:
        return SMALL_FITS if _is_small(self.jobs[wildcards.key]) else None

    def is_local(self, rule: str) -> bool:
        return rule not in FIT_RULES and all(
            _is_small(job) for job in self.jobs.values() if job["rule"] == rule
        )

    def run(self, script: Path, wildcards: Any) -> None:
        workers.run(script, self.folder.parent, self.jobs[wildcards.key])


def _is_small(job: dict[str, Any]) -> bool:
    return job["memory"] < SMALL_MEGABYTES * 10**6 and job["seconds"] < SMALL_SECONDS
