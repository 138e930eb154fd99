"""Turns the kept results into Markdown tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulation.methods import METHODS, NORMAL_QUANTILE
from benchmarks.simulation.runs import LAWS, read_results, results_path

FORMATS = {
    "samples": "{:.0f}",
    "bias": "{:+.3f}",
    "RMSE": "{:.3f}",
    "RMSE / oracle's": "{:.2f}",
    "width / oracle's": "{:.2f}",
    "worst": "{:.1f}",
    "coverage": "{:.1%}",
    "oracle's coverage": "{:.1%}",
    "no estimate": "{:.0f}",
    "peer: samples": "{:.0f}",
    "peer: RMSE / oracle's": "{:.2f}",
    "peer: coverage": "{:.0%}",
}
AVERAGED = ["RMSE / oracle's", "width / oracle's", "coverage", "oracle's coverage"]


def compare(results: pd.DataFrame, oracle: pd.DataFrame) -> dict[str, float]:
    """On the same samples as the oracle. A sample with no estimate counts as a miss."""
    oracle = oracle.reindex(results.index)
    error, oracle_error = results.estimate - results.truth, oracle.estimate - oracle.truth
    oracle_width = (oracle.high - oracle.low).mean()
    return {
        "samples": len(results),
        "bias": error.mean(),
        "RMSE": np.sqrt((error**2).mean()),
        "RMSE / oracle's": np.sqrt((error**2).mean() / (oracle_error**2).mean()),
        "width / oracle's": (results.high - results.low).mean() / oracle_width,
        "worst": error.abs().max() / (oracle_width / 2 / NORMAL_QUANTILE),
        "coverage": results.truth.between(results.low, results.high).mean(),
        "oracle's coverage": oracle.truth.between(oracle.low, oracle.high).mean(),
        "no estimate": results.estimate.isna().sum(),
    }


def summarise(folder: Path, names: list[str], rows: int) -> pd.DataFrame:
    figures = {}
    for name in names:
        found = {method: read_results(results_path(folder, name, rows, method)) for method in METHODS}
        if len(found["foldwise"]):
            peer = compare(found["peer"], found["oracle"]) if len(found["peer"]) else {}
            figures[name] = compare(found["foldwise"], found["oracle"])
            figures[name] |= {f"peer: {key}": value for key, value in peer.items()}
    return pd.DataFrame.from_dict(figures, orient="index").reindex(columns=list(FORMATS))


def markdown(figures: pd.DataFrame) -> str:
    """The laws written after the defaults were settled stand apart, and each part has its mean."""
    figures = figures.dropna(axis="columns", how="all")
    lines = [["law", *figures], ["---"] * (1 + figures.shape[1])]
    for is_held_out, part in figures.groupby(lambda name: LAWS[name].is_held_out):
        mean = part[AVERAGED].mean().reindex(figures.columns)
        title = "**mean, held out**" if is_held_out else "**mean, used in tuning**"
        for name, row in [*part.iterrows(), (title, mean)]:
            lines.append([name, *("" if pd.isna(x) else FORMATS[key].format(x) for key, x in row.items())])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
