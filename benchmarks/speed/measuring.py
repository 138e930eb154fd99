"""Time and peak memory, of a function in a process of its own or of a command."""

import multiprocessing
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

SAMPLING_SECONDS = 0.05
ENOUGH_SECONDS, MOST_TRIES = 1.5, 5  # quick work is repeated, and its best time counts


@dataclass
class Cost:
    seconds: float = 0.0
    megabytes: float = 0.0  # resident, summed over the processes
    largest: float = 0.0  # of any one of them


@contextmanager
def watching(process: psutil.Process) -> Iterator[Cost]:
    cost, has_ended = Cost(), threading.Event()

    def watch() -> None:
        while not has_ended.wait(SAMPLING_SECONDS):
            with suppress(psutil.Error):
                sizes = [one.memory_info().rss / 1e6 for one in (process, *process.children(recursive=True))]
                cost.megabytes, cost.largest = max(cost.megabytes, sum(sizes)), max(cost.largest, *sizes)

    threading.Thread(target=watch).start()
    started = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - started
        has_ended.set()


def command(*arguments: Any) -> tuple[Cost, str]:
    words = list(map(str, arguments))
    with psutil.Popen(words, stdout=subprocess.PIPE, text=True) as process, watching(process) as cost:
        said = process.communicate()[0]
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return cost, said


def best_time(work: Callable[[], Any]) -> tuple[float, Any]:
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_TRIES:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def apart(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """The peak megabytes of a fresh process that calls the function, and what the function returns."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    result = function(*arguments)
    # Unlike getrusage, this does not start from the parent's peak.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6, result


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, each row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
