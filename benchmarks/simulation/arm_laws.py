"""Laws whose treatment is a set of arms. The effect is that of arm 1 against arm 0."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, softmax

from benchmarks.simulation.law import Law, covariate_names


@dataclass(frozen=True)
class World:
    """A sample before anyone is treated."""

    covariates: np.ndarray  # (columns, rows)
    log_odds: list[np.ndarray]  # of each later arm against arm 0
    means: list[np.ndarray]  # of the outcome in each arm
    noise: np.ndarray | None  # None for a 0/1 outcome
    others: dict[str, np.ndarray] = field(default_factory=dict)


def arm_law(columns: int, is_held_out: bool = False, **config: Any) -> Callable[[Callable], Law]:
    """Makes a law of a function from a generator and standard normal covariates to a World."""

    def make(build: Callable[[Generator, np.ndarray], World]) -> Law:
        def draw(rows: int, seed: int) -> pd.DataFrame:
            random = np.random.default_rng([seed, rows, *build.__name__.encode()])
            return _observe(build(random, random.standard_normal((columns, rows))), random)

        study = {"outcome": "y", "treatment": "a", "covariates": covariate_names(columns)} | config
        return Law(build.__name__, build.__doc__ or "", draw, study, is_held_out=is_held_out)

    return make


def _observe(world: World, random: Generator) -> pd.DataFrame:
    rows = world.covariates.shape[1]
    propensity = softmax([np.zeros(rows), *world.log_odds], axis=0)
    arm = (random.random(rows) > propensity.cumsum(axis=0)[:-1]).sum(axis=0)
    mean = np.choose(arm, world.means)
    outcome = 1.0 * (random.random(rows) < mean) if world.noise is None else mean + world.noise
    effect = world.means[1] - world.means[0]
    oracle = effect + ((arm == 1) / propensity[1] - (arm == 0) / propensity[0]) * (outcome - mean)
    frame = pd.DataFrame(world.covariates.T, columns=covariate_names(len(world.covariates)))
    return frame.assign(a=arm, y=outcome, effect=effect, oracle=oracle, **world.others)


@arm_law(20)
def curved(random: Generator, w: np.ndarray) -> World:
    """a sine, a kink and a product"""
    log_odds = 0.8 * w[0] - 0.5 * w[1] + 0.6 * abs(w[2]) - 0.5 + 0.4 * w[0] * w[3]
    base = w[0] + np.sin(2 * w[1]) + abs(w[2]) + 0.5 * w[0] * w[3] + 0.3 * w[4]
    return World(w, [log_odds], [base, base + 1 + 0.5 * w[0]], random.standard_normal(len(base)))


@arm_law(10)
def steps(random: Generator, w: np.ndarray) -> World:
    """steps and their products, in both nuisances"""
    high, corner, band = w[0] > 0.3, (w[1] > 0) & (w[2] < 0.5), abs(w[3]) < 0.6
    log_odds = 1.2 * high + 1.0 * corner - 0.8 * band - 0.5
    base = 2.0 * high + 1.5 * corner - 1.0 * band + 0.5 * np.floor(w[4])
    return World(w, [log_odds], [base, base + 0.5 + (w[1] > 0.7)], random.standard_normal(len(base)))


@arm_law(10)
def weak_overlap(random: Generator, w: np.ndarray) -> World:
    """a sixth of the propensities beyond 0.05 or 0.95"""
    log_odds = 1.6 * w[0] + 1.2 * w[1] + 0.4 * (w[2] ** 2 - 1)
    base = w[0] + np.tanh(2 * w[1]) + 0.4 * w[2] ** 2 + 0.5 * w[3]
    return World(w, [log_odds], [base, base + 1 + 0.3 * w[1]], random.standard_normal(len(base)))


@arm_law(10)
def rare_outcome(random: Generator, w: np.ndarray) -> World:
    """a 0/1 outcome with 5% events"""
    log_odds = 0.6 * w[0] - 0.4 * w[1] + 0.4 * abs(w[2]) - 0.5
    base = -4.1 + 0.8 * w[0] - 0.4 * w[1] + 0.5 * abs(w[2]) + 0.3 * w[3]
    return World(w, [log_odds], [expit(base), expit(base + 0.5)], None)


@arm_law(10)
def heavy_outcome(random: Generator, w: np.ndarray) -> World:
    """noise from t with 3 degrees of freedom, of varying scale"""
    log_odds = 0.7 * w[0] + 0.5 * np.sin(2 * w[1]) - 0.3 * w[2]
    base = 2 * w[0] + 1.5 * np.sin(2 * w[1]) + w[2] * w[3]
    noise = np.exp(0.4 * w[0]) * random.standard_t(3, len(base))
    return World(w, [log_odds], [base, base + 1 + 0.5 * w[2]], noise)


@arm_law(200)
def useless_covariates(random: Generator, w: np.ndarray) -> World:
    """200 covariates, of which 5 matter"""
    log_odds = 0.6 * w[10] - 0.5 * w[50] + 0.3 * (w[90] ** 2 - 1) + 0.3 * w[130]
    base = w[10] - 0.7 * w[50] + 0.5 * w[90] ** 2 + 0.3 * w[130] + 0.5 * w[10] * w[170]
    return World(w, [log_odds], [base, base + 1], random.standard_normal(len(base)))


@arm_law(50)
def weak_confounders(random: Generator, w: np.ndarray) -> World:
    """50 confounders, each too weak to be selected"""
    index = w.sum(axis=0) / np.sqrt(len(w))
    base = 0.7 * index + 0.5 * w[0] ** 2
    return World(w, [0.7 * index], [base, base + 1], random.standard_normal(len(base)))


@arm_law(10, cluster="site")
def clusters(random: Generator, w: np.ndarray) -> World:
    """sites of 20 rows that share covariates, noise and effects"""
    site = np.arange(w.shape[1]) // 20
    shared = random.standard_normal((5, site[-1] + 1))[:, site]
    w = np.concatenate([shared[:3], w[3:]])
    log_odds = 0.6 * w[0] + 0.5 * w[3] + 0.4 * abs(w[4]) - 0.3
    base = w[0] + 0.5 * w[1] ** 2 + w[3] + abs(w[4])
    noise = 0.6 * shared[3] + 0.8 * random.standard_normal(len(base))
    return World(w, [log_odds], [base, base + 1 + 0.4 * w[0]], noise, {"site": site})


@arm_law(10)
def four_arms(random: Generator, w: np.ndarray) -> World:
    """four arms of unequal size"""
    log_odds = [0.6 * w[0] + 0.4 * abs(w[1]) - 0.7, 0.5 * w[2] - 0.4 * w[0], 0.4 * w[0] * w[3] - 0.6]
    base = w[0] + abs(w[1]) + 0.5 * w[2] + 0.5 * w[0] * w[3]
    means = [base, base + 1 + 0.5 * w[0], base + np.sin(2 * w[2]), base - 1]
    return World(w, log_odds, means, random.standard_normal(len(base)))


@arm_law(10)
def skewed_covariates(random: Generator, w: np.ndarray) -> World:
    """log-normal, zero-inflated and heavy-tailed covariates"""
    income, debt = np.exp(1.2 * w[0]), np.exp(w[1]) * (w[2] > 0)
    seen = np.array(
        [income, debt, w[3] / np.sqrt(random.chisquare(2, len(debt)) / 2), *np.exp(w[4:]), w[2] > 1]
    )
    log_odds = 0.7 * w[0] - 0.6 * np.log1p(debt) + 0.6 * np.tanh(seen[2])
    base = 1.2 * w[0] - np.sqrt(debt) + np.tanh(seen[2]) + 0.3 * seen[3]
    return World(seen, [log_odds], [base, base + 1 + 0.3 * w[0]], random.standard_normal(len(base)))


@arm_law(4)
def transformed(random: Generator, w: np.ndarray) -> World:
    """linear in variables seen only through non-linear mixtures, after Kang and Schafer"""
    seen = [
        np.exp(w[0] / 2),
        w[1] / (1 + np.exp(w[0])),
        (w[0] * w[2] / 25 + 0.6) ** 3,
        (w[1] + w[3] + 20) ** 2,
    ]
    log_odds = -w[0] + 0.5 * w[1] - 0.25 * w[2] - 0.1 * w[3]
    base = 2 * w[0] + w[1] + w[2] + w[3]
    return World(np.array(seen), [log_odds], [base, base + 1], random.standard_normal(len(base)))


@arm_law(8)
def single_index(random: Generator, w: np.ndarray) -> World:
    """correlated covariates that act through curved functions of sums"""
    w = 0.8 * w + 0.6 * random.standard_normal(w.shape[1])
    first, second = (w[0] + w[1] - w[2]) / 1.5, (w[3] + w[4] + w[5]) / 2.3
    log_odds = 1.2 * np.tanh(first) + 0.5 * np.maximum(w[6], w[7]) - 0.3
    base = 2 * np.tanh(first) + np.exp(second / 2) + np.maximum(w[6], w[7])
    return World(w, [log_odds], [base, base + 2 * expit(2 * second)], random.standard_normal(len(base)))


@arm_law(8, is_held_out=True)
def clinical(random: Generator, w: np.ndarray) -> World:
    """age, a U-shaped body mass and yes/no conditions, with a common 0/1 outcome"""
    age, mass = np.round(55 + 12 * w[0]).clip(18, 95), np.exp(3.25 + 0.17 * w[1])
    is_ill, smokes, grade = w[2] + 0.5 * w[0] > 0.8, w[3] > 0.6, np.digitize(w[4], [-0.5, 0.4, 1.3])
    log_odds = 0.04 * (age - 55) + 0.9 * is_ill - 0.5 * smokes + 0.6 * (mass > 30) + 0.3 * grade - 1.2
    base = 0.05 * (age - 60) + 0.012 * (mass - 25) ** 2 + 0.7 * is_ill * (1 + smokes) + 0.35 * grade - 1.9
    seen = np.array([age, mass, is_ill, smokes, grade, *w[5:]])
    return World(seen, [log_odds], [expit(base), expit(base - 0.5)], None)


@arm_law(8, is_held_out=True)
def costs(random: Generator, w: np.ndarray) -> World:
    """a skewed outcome whose effects multiply, and which is zero in three rows of ten"""
    log_odds = 0.6 * w[0] - 0.5 * (w[1] > 0.5) + 0.4 * w[2] * (w[3] > 0) - 0.3
    base = np.exp(1 + 0.5 * w[0] - 0.4 * (w[1] > 0.5) + 0.3 * w[2] + 0.2 * w[4])
    factor = random.gamma(1.5, 1 / 1.5, len(base)) * (random.random(len(base)) < 0.7) / 0.7
    return World(w, [log_odds], [base, 1.25 * base], base * (factor - 1))


@arm_law(30, is_held_out=True)
def correlated(random: Generator, w: np.ndarray) -> World:
    """30 covariates in a correlated chain, with fading effects and a softened maximum"""
    for column in range(1, len(w)):
        w[column] = 0.7 * w[column - 1] + np.sqrt(0.51) * w[column]
    fading, highest = 1 / np.arange(1, len(w) + 1), np.logaddexp(w[5], w[15])
    log_odds = 0.45 * fading @ w + 0.4 * highest - 0.4
    base = (fading * (-1) ** (np.arange(len(w)) // 4)) @ w + highest
    return World(w, [log_odds], [base, base + 0.5 + 0.3 * w[1]], random.standard_normal(len(base)))


@arm_law(10, is_held_out=True)
def rare_arm(random: Generator, w: np.ndarray) -> World:
    """one row in nine is treated, and the effect has a kink and a step"""
    log_odds = 0.6 * w[0] + 0.5 * np.cos(1.5 * w[1]) - 0.3 * w[2] - 2.45
    base = np.maximum(w[0], -0.5) + np.cos(1.5 * w[1]) + 0.25 * w[2] ** 3
    effect = np.maximum(w[3], 0) + 0.5 * (w[0] > 1)
    return World(w, [log_odds], [base, base + effect], random.laplace(0, 0.7, len(base)))


@arm_law(10)
def three_way(random: Generator, w: np.ndarray) -> World:
    """a product of three, a ratio and a parity, none with a main effect"""
    parity, quotient = np.sign(w[3] * w[4]), w[5] / (1 + w[6] ** 2)
    log_odds = 0.6 * np.tanh(w[0] * w[1] * w[2]) + 0.4 * parity + 0.7 * quotient
    base = 0.6 * w[0] * w[1] * w[2] + 0.6 * parity + 1.5 * quotient
    return World(w, [log_odds], [base, base + 1], random.standard_normal(len(base)))


@arm_law(6, is_held_out=True, categorical=["w0"])
def regions(random: Generator, w: np.ndarray) -> World:
    """a category of 40 unequal levels that confounds, and a covariate that is often missing"""
    region = np.floor(40 * expit(1.5 * w[0])).astype(int)
    level, is_missing = np.sin(2.4 * region), w[1] + w[2] > 1
    known = np.where(is_missing, 0.5, w[3])
    log_odds = 0.6 * level + 0.5 * known + 0.4 * w[2]
    base = 0.8 * level + known + 0.3 * known**2 + 0.5 * w[2]
    seen = np.array([region, w[2], np.where(is_missing, np.nan, w[3]), w[4], w[5], w[4] * w[5]])
    return World(seen, [log_odds], [base, base + 1], random.standard_normal(len(base)))


@arm_law(12, is_held_out=True)
def guideline(random: Generator, w: np.ndarray) -> World:
    """a points score of five cut-offs drives treatment, while the outcome is smooth in the same covariates"""
    points = (w[:5] > np.array([[0.0], [0.5], [1.0], [-0.5], [0.3]])).sum(axis=0)
    base = np.logaddexp(0, w[:5].sum(axis=0)) + 0.5 * np.sin(w[0] * w[5])
    noise = random.exponential(size=len(base)) - 1
    return World(w, [0.5 * points + 0.8 * (points > 2) - 1.5], [base, base + 1 - 0.2 * points], noise)


LAWS = [law for law in list(globals().values()) if isinstance(law, Law)]
