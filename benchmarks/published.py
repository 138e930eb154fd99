"""Runs three published studies with default settings under five seeds, for docs/accuracy.md."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pipeline_lib
from benchmarks.speed.measuring import print_table

SEEDS = range(5)
Study = tuple[str, str, pd.DataFrame, dict[str, Any]]  # its name, its published figure, its table and keys


def keys(outcome: str, treatment: str, covariates: str) -> dict[str, Any]:
    return {"outcome": outcome, "treatment": treatment, "covariates": covariates.split()}


def studies(folder: Path) -> Iterator[Study]:
    nhefs = pd.read_csv(Path(__file__).parents[1] / "examples" / "nhefs.csv")
    adjusted = "sex race age education cigarettes_1971 years_smoked exercise activity weight_1971"
    yield "NHEFS", "3.4 (2.4 to 4.5)", nhefs, keys("weight_change", "quit", adjusted) | {"id": "seqn"}

    adjusted = "age inc educ fsize marr twoearn db pira hown"
    sipp = pd.read_stata(folder / "sipp1991.dta")
    yield "401(k)", "7,526 to 8,734 (SE 1,162 to 1,483)", sipp, keys("net_tfa", "e401", adjusted)

    penn = pd.read_csv(folder / "penn_jae.dat", sep=r"\s+").query("tg in (0, 4)")
    adjusted = "female black othrace dep q2 q3 q4 q5 q6 agelt35 agegt54 durable lusd husd"
    penn = penn.assign(weeks=np.log(penn["inuidur1"]))
    yield "Pennsylvania", "-0.074 to -0.081 (SE 0.036)", penn, keys("weeks", "tg", adjusted)


def figure(frame: pd.DataFrame, config: dict[str, Any], seed: int) -> str:
    found = pipeline_lib.estimate(frame, config | {"crossfit": {"seed": seed}}).estimates.iloc[-1]
    digits = max(0, 1 - int(np.floor(np.log10(found["se"]))))
    return f"{found['estimate']:,.{digits}f} ({found['se']:,.{digits}f}) {found['flags']}".strip()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.published", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds sipp1991.dta and penn_jae.dat")
    rows = (
        [name, published, *(figure(frame, config, seed) for seed in SEEDS)]
        for name, published, frame, config in studies(parser.parse_args().folder)
    )
    print_table(["study", "published", *(f"seed {seed}" for seed in SEEDS)], rows)


if __name__ == "__main__":
    main()
