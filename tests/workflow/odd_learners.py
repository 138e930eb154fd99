"""Learners that misbehave on request, for studies to name by class."""

import os
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LinearRegression


class Failing(LinearRegression):
    def fit(self, features, target):
        raise ArithmeticError("no convergence")


class Gated(LinearRegression):
    """Says that it has begun, and waits until the file named by GATE exists."""

    def fit(self, features, target):
        gate = Path(os.environ["GATE"])
        gate.with_suffix(".reached").touch()
        while not gate.exists():
            time.sleep(0.05)
        return super().fit(features, target)


class Greedy(LinearRegression):
    """Holds far more memory than the plan allows for, long enough for a scheduler to notice."""

    def fit(self, features, target):
        ballast = np.ones(int(os.environ["BALLAST_MB"]) * 10**6 // 8)
        time.sleep(2)
        del ballast
        return super().fit(features, target)
