"""Runs a method on a law's samples, and keeps each result so that a run can be resumed."""

import importlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.simulation.law import Law
from benchmarks.simulation.methods import METHODS
from pipeline_lib.errors import StudyError

LAWS: dict[str, Law] = {
    law.name: law
    for path in sorted(Path(__file__).parent.glob("*_laws.py"))
    for law in importlib.import_module(f"benchmarks.simulation.{path.stem}").LAWS
}
COLUMNS = ["seed", "truth", "estimate", "low", "high"]


def results_path(folder: Path, name: str, rows: int, method: str) -> Path:
    return folder / f"{name}-{rows}-{method}.jsonl"


def read_results(path: Path) -> pd.DataFrame:
    lines = path.read_text().splitlines() if path.exists() else []
    return pd.DataFrame(map(json.loads, lines), columns=COLUMNS).drop_duplicates("seed").set_index("seed")


@threadpool_limits.wrap(limits=1)
def run_samples(folder: Path, name: str, rows: int, method: str, samples: int, keys: dict[str, Any]) -> None:
    law, path = LAWS[name], results_path(folder, name, rows, method)
    for seed in sorted(set(range(samples)) - set(read_results(path).index)):
        try:
            interval = METHODS[method](replace(law, config=law.config | keys), law.draw(rows, seed), seed)
        except StudyError:
            interval = (np.nan, np.nan, np.nan)
        with path.open("a") as results:
            print(json.dumps([seed, law.truth, *map(float, interval)]), file=results)
    print(f"{name}, {rows} rows, {method}: done", flush=True)
