"""The memory at hand, and the refusal of a hazard table that would not fit in it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from pipeline_lib.errors import StudyError
from pipeline_lib.plan.graph import Branch
from pipeline_lib.plan.job import Job, in_order
from pipeline_lib.plan.resources import Size

CGROUPS = Path("/sys/fs/cgroup")


def available_bytes() -> int:
    """The least of the machine's free memory and the limits on this process, its container and its job."""
    limits = [psutil.virtual_memory().available]
    with suppress(AttributeError):  # only some systems have the limit
        if (address_space := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
            limits.append(address_space)
    if (megabytes := os.environ.get("SLURM_MEM_PER_NODE", "")).isdigit() and int(megabytes):
        limits.append(int(megabytes) << 20)
    for file in _cgroup_limits():
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return min(limits)


def _cgroup_limits() -> list[Path]:
    """A limit may be set on this process's control group or on any above it, in either layout."""
    membership = Path("/proc/self/cgroup")
    groups = (
        [Path(line.split(":", 2)[2]) for line in membership.read_text().splitlines()]
        if membership.exists()
        else []
    )
    folders = {str(folder).lstrip("/") for group in groups for folder in (group, *group.parents)}
    return [
        path
        for folder in folders
        for path in (CGROUPS / folder / "memory.max", CGROUPS / "memory" / folder / "memory.limit_in_bytes")
    ]


def in_words(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def usable_cores(branches: Iterable[Branch], pending: list[Job], cores: int, available: int) -> int:
    """How many jobs fit in memory at once."""
    check_hazards(branches, {job.key for job in pending}, cores, available)
    return max(1, min([cores, *(available // job.memory for job in pending if job.memory)]))


def check_hazards(branches: Iterable[Branch], keys: set[str], cores: int, available: int) -> None:
    for branch in branches:
        hazards = [job for job in in_order(branch.nuisances) if job.rule == "fit_hazard" and job.key in keys]
        if hazards:
            largest = max(hazards, key=lambda job: job.memory)
            check_hazard(branch.size, largest.settings, min(cores, len(hazards)), available)


def check_hazard(size: Size, settings: dict[str, Any], at_once: int, available: int) -> None:
    bins = len(settings["bins"]["edges"]) - 1
    if (needed := size.of_hazard(settings, bins)) * at_once <= available:
        return
    room = 0.9 * available / at_once  # free memory comes and goes, so the advice leaves some over
    fitting = next((count for count in range(bins - 1, 1, -1) if size.of_hazard(settings, count) <= room), 0)
    remedies = [f"{fitting} bins, which fit (`dose: {{bins: {fitting}}}`)"] if fitting else []
    if settings["learner"].preset not in ("auto", "linear"):
        remedies.append("the `auto` or `linear` learner, which builds no table")
    remedies.append("fewer cores" if needed <= available else "a machine with more memory")
    raise StudyError(
        f"dose.bins: with {bins} bins, the hazard of {size.layout.components[settings['component']].name!r} "
        f"needs {in_words(needed)} for each fit, {at_once} run at once, and {in_words(available)} of memory "
        f"is available. Use {'; or '.join(remedies)}."
    )
