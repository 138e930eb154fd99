"""Runs Snakemake on an agenda, and follows it."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from pipeline_lib.errors import RunError
from pipeline_lib.plan.job import Job
from pipeline_lib.storage.cache import Cache
from pipeline_lib.workflow.agenda import VARIABLE, as_variable
from pipeline_lib.workflow.location import ROOT
from pipeline_lib.workflow.workers import FAILED, PARENT_VARIABLE

PROFILES = ROOT / "workflow" / "profiles"
POLL_SECONDS = 0.25
TAIL_LINES = 12


def slurm_arguments(account: str | None, partition: str | None) -> list[str]:
    # Snakemake evaluates a resource, so each is passed as a quoted string.
    named = {"slurm_account": account, "slurm_partition": partition}
    resources = [f"{name}={value!r}" for name, value in named.items() if value]
    return ["--profile", str(PROFILES / "slurm"), *(["--default-resources", *resources] if resources else [])]


def run_snakemake(
    agenda: Path,
    cache: Cache,
    pending: Sequence[Job],
    arguments: Sequence[str],
    *,
    is_verbose: bool,
    on_progress: Callable[[int], None] | None,
) -> None:
    """`on_progress` is told how many jobs have finished."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    command += [
        "--workflow-profile",
        str(PROFILES / "default" / "config.yaml"),
        "--directory",
        str(cache.folder),
        *arguments,
    ]
    # The safe path keeps Python from importing files that came with a study.
    environment = os.environ | {
        VARIABLE: as_variable(agenda),
        PARENT_VARIABLE: str(os.getpid()),
        "PYTHONSAFEPATH": "1",
    }
    cache.snakemake_log.parent.mkdir(exist_ok=True)
    cache.snakemake_log.unlink(missing_ok=True)
    with ExitStack() as stack:
        log = None if is_verbose else stack.enter_context(cache.snakemake_log.open("wb"))
        process = stack.enter_context(
            subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        )
        waiting = [cache.result(job.rule, job.key) for job in pending]
        while not _has_ended(process):
            if on_progress:
                waiting = [path for path in waiting if not path.exists()]
                on_progress(len(pending) - len(waiting))
    if process.returncode:
        raise RunError(_why(cache, pending))


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _why(cache: Cache, pending: Sequence[Job]) -> str:
    """The first job that says why it failed; or one that began and never ended; or Snakemake's last words."""
    logs = {
        job: cache.log(job.rule, job.key) for job in pending if not cache.result(job.rule, job.key).exists()
    }
    endings = {
        job: "".join(_tail(log, 1)) for job, log in logs.items() if log.exists() and log.stat().st_size
    }
    for job, ending in sorted(endings.items(), key=lambda item: not item[1].startswith(FAILED)):
        cause = (
            ending.removeprefix(FAILED)
            if ending.startswith(FAILED)
            else "it was stopped, perhaps for want of memory, time or disk"
        )
        return f"{job.rule} failed ({job.label}): {cause}\nIts log is {logs[job]}"
    if not cache.snakemake_log.exists():
        return "Snakemake failed."
    return "\n".join(
        ["Snakemake failed:", *_tail(cache.snakemake_log, TAIL_LINES), f"Its log is {cache.snakemake_log}"]
    )


def _tail(path: Path, lines: int) -> list[str]:
    return path.read_text(encoding="utf-8", errors="replace").splitlines()[-lines:]
