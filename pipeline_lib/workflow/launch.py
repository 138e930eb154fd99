"""Runs Snakemake on an agenda, and follows it."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from pipeline_lib.errors import RunError
from pipeline_lib.plan.job import Job
from pipeline_lib.storage.cache import Cache
from pipeline_lib.workflow.agenda import VARIABLE, as_variable
from pipeline_lib.workflow.location import ROOT
from pipeline_lib.workflow.workers import FAILED

PROFILES = ROOT / "workflow" / "profiles"
POLL_SECONDS = 0.25
TAIL_LINES = 12


def slurm_arguments(account: str | None, partition: str | None) -> list[str]:
    # Snakemake evaluates a resource, so each is passed as a quoted string.
    named = {"slurm_account": account, "slurm_partition": partition}
    resources = [f"{name}={value!r}" for name, value in named.items() if value]
    return ["--profile", str(PROFILES / "slurm"), *(["--default-resources", *resources] if resources else [])]


class Snakemake:
    """A process that starts at once, since it takes as long to load as a study takes to plan."""

    def __init__(self, *, is_verbose: bool) -> None:
        self.is_verbose = is_verbose
        self._process = self._started()

    def _started(self) -> subprocess.Popen[bytes]:
        # A worker that is ended unused would complain, so none starts early where it could be heard.
        workers, output = ("0", None) if self.is_verbose else ("1", subprocess.DEVNULL)
        # The safe path keeps Python from importing files that came with a study.
        return subprocess.Popen(
            [sys.executable, "-m", "pipeline_lib.workflow.standby", str(os.getpid()), workers],
            env=os.environ | {"PYTHONSAFEPATH": "1"},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def run(
        self,
        agenda: Path,
        cache: Cache,
        pending: Sequence[Job],
        arguments: Sequence[str],
        on_progress: Callable[[int], None] | None,
    ) -> None:
        """`on_progress` is told how many jobs have finished."""
        if self._process.poll() is not None:
            self._process = self._started()
        places = {
            "--snakefile": ROOT / "Snakefile",
            "--workflow-profile": PROFILES / "default" / "config.yaml",
            "--directory": cache.folder,
        }
        order = {
            "arguments": [*(str(word) for pair in places.items() for word in pair), *arguments],
            "environment": {VARIABLE: as_variable(agenda)},
            "log": None if self.is_verbose else str(cache.snakemake_log),
        }
        cache.snakemake_log.parent.mkdir(exist_ok=True)
        cache.snakemake_log.unlink(missing_ok=True)
        with self._process as process:
            assert process.stdin is not None
            with process.stdin:
                process.stdin.write(json.dumps(order).encode())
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
        return "Snakemake failed; its own output, which --verbose shows, says why."
    return "\n".join(
        ["Snakemake failed:", *_tail(cache.snakemake_log, TAIL_LINES), f"Its log is {cache.snakemake_log}"]
    )


def _tail(path: Path, lines: int) -> list[str]:
    return path.read_text(encoding="utf-8", errors="replace").splitlines()[-lines:]
