"""Times the cross-fitted logistic pooled hazard beside cleverly's, on the same rows, folds and bins."""

import argparse
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from cleverly.learners.crossfit import Folds
from cleverly.learners.density import fit_conditional_density
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from pipeline_lib.config.learners import Learner
from pipeline_lib.density.bins import make_bins
from pipeline_lib.density.fitting import fit_density
from pipeline_lib.features import Features, Training

FOLDS = 5
COVARIATES = 20


def foldwise(covariates: np.ndarray, doses: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each row's out-of-fold density at its own dose."""
    features, units = Features(covariates, (0,) * COVARIATES), np.arange(len(doses))
    sample = Training(features, doses, np.ones(len(doses)), units, seed=0)
    bins, density = make_bins(doses, None, is_discrete=False), np.empty(len(doses))
    for fold in range(FOLDS):
        held_out = folds == fold
        model = fit_density(Learner(preset="linear"), sample.take(~held_out), bins, "auto")
        density[held_out] = model.predict(covariates[held_out]).density(doses[held_out])
    return density


def cleverly(covariates: np.ndarray, doses: np.ndarray, folds: np.ndarray) -> np.ndarray:
    learner = LogisticRegression(solver="newton-cholesky")
    law, _ = fit_conditional_density(learner, covariates, doses, np.ones(len(doses)), Folds(folds, FOLDS))
    return law.density_at(doses)


def measure(method: Callable, sample: tuple, repeats: int) -> tuple[float, float, float]:
    """The best time in seconds, the peak of allocated megabytes, and the held-out log loss."""
    tracemalloc.start()
    loss = -np.log(method(*sample)).mean()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        method(*sample)
        times.append(time.perf_counter() - start)
    return min(times), peak, loss


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hazard", description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[10_000, 30_000])
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    print("| rows | method | seconds | times ours | peak MB | log loss |\n" + "| --- " * 6 + "|")
    for rows in options.rows:
        random = np.random.default_rng(0)
        covariates = random.standard_normal((rows, COVARIATES))
        doses = covariates[:, :5] @ [0.5, -0.4, 0.3, 0.2, 0.1] + random.standard_normal(rows)
        sample = covariates, doses, np.arange(rows) % FOLDS
        with threadpool_limits(1):
            results = {
                method.__name__: measure(method, sample, options.repeats) for method in (foldwise, cleverly)
            }
        for name, (seconds, peak, loss) in results.items():
            relative = seconds / results["foldwise"][0]
            print(
                f"| {rows:,} | {name} | {seconds:.2f} | {relative:.0f} | {peak:,.0f} | {loss:.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
