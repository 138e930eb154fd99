"""Laws whose treatment is a dose. The effect is that of one policy against the natural course."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats
from scipy.special import expit

from benchmarks.simulation.law import Law, covariate_names

POLICY = "moved"


@dataclass(frozen=True)
class World:
    """A sample's doses, where the policy sends them, and its true density ratio."""

    covariates: np.ndarray  # (columns, rows)
    dose: np.ndarray  # a vector has a row for each component, and all but the last are in `others` too
    moved: np.ndarray
    ratio: np.ndarray
    mean: Callable[[np.ndarray], np.ndarray]  # of the outcome, at any dose
    noise: np.ndarray | None  # None for a 0/1 outcome
    others: dict[str, np.ndarray] = field(default_factory=dict)


def dose_law(policy: dict, columns: int = 10, is_held_out: bool = False, **config: Any) -> Callable:
    """Makes a law of a function from a generator, standard normal covariates and the policy to a World."""

    def make(build: Callable[..., World]) -> Law:
        def draw(rows: int, seed: int) -> pd.DataFrame:
            random = np.random.default_rng([seed, rows, *build.__name__.encode()])
            return _observe(build(random, random.standard_normal((columns, rows)), policy), random)

        study = {"outcome": "y", "treatment": "a", "covariates": covariate_names(columns)}
        study |= {"policies": {POLICY: policy}} | config
        return Law(build.__name__, build.__doc__ or "", draw, study, "effect", POLICY, is_held_out)

    return make


def _observe(world: World, random: Generator) -> pd.DataFrame:
    mean = world.mean(world.dose)
    outcome = 1.0 * (random.random(len(mean)) < mean) if world.noise is None else mean + world.noise
    effect = world.mean(world.moved) - mean
    oracle = effect + (world.ratio - 1) * (outcome - mean)
    if (weight := world.others.get("weight")) is not None:  # the scores of a weighted mean
        weight = weight / weight.mean()
        estimate = np.mean(weight * oracle)
        effect, oracle = weight * effect, estimate + weight * (oracle - estimate)
    frame = pd.DataFrame(world.covariates.T, columns=covariate_names(len(world.covariates)))
    last = np.atleast_2d(world.dose)[-1]
    return frame.assign(a=last, y=outcome, effect=effect, oracle=oracle, **world.others)


def _wavy(w: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    return lambda a: a + np.sin(a) * (1 + 0.5 * w[0]) + w[0] + 0.5 * w[1] * w[2] + abs(w[3])


def _affine(dose: np.ndarray, density: Callable, policy: dict) -> tuple[np.ndarray, np.ndarray]:
    """The assigned dose and the ratio of a shift or a scaling that keeps the dose at a limit."""
    shift, scale = policy.get("shift", 0.0), policy.get("scale", 1.0)
    moved = scale * dose + shift
    is_kept = (moved < policy.get("min", -np.inf)) | (moved > policy.get("max", np.inf))
    return np.where(is_kept, dose, moved), density((dose - shift) / scale) / (scale * density(dose)) + is_kept


def _drawn(random: Generator, w: np.ndarray, policy: dict, law: Any, mean: Callable | None = None) -> World:
    """For a dose with one of SciPy's continuous laws, and standard normal noise in the outcome."""
    dose = law.rvs(size=w.shape[1], random_state=random)
    return World(
        w, dose, *_affine(dose, law.pdf, policy), mean or _wavy(w), random.standard_normal(len(dose))
    )


@dose_law({"shift": 0.62})
def gauss(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a normal dose with a linear mean"""
    return _drawn(random, w, policy, stats.norm([0.5, -0.4, 0.3, 0.2, 0.1] @ w[:5]))


@dose_law({"shift": 0.70})
def hetero(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a normal dose with a curved mean and a varying spread"""
    mean = np.sin(2 * w[0]) + 0.5 * w[1] * w[2] + 0.4 * abs(w[3])
    return _drawn(random, w, policy, stats.norm(mean, np.exp(0.3 * np.tanh(w[0]) + 0.2 * w[4])))


@dose_law({"shift": 1.71})
def gamma(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a positive, skewed dose"""
    return _drawn(random, w, policy, stats.gamma(4, scale=np.exp(0.3 * w[0] - 0.2 * w[1] + 0.3 * (w[2] > 0))))


@dose_law({"shift": 1.11})
def bimodal(random: Generator, w: np.ndarray, policy: dict) -> World:
    """two modes, whose shares and places vary"""
    share, high, low = expit(w[0]), stats.norm(2 + 0.5 * w[1], 0.8), stats.norm(-2 + 0.5 * w[2], 0.8)
    is_high = random.random(len(share)) < share
    dose = np.where(is_high, high.rvs(random_state=random), low.rvs(random_state=random))
    moved, ratio = _affine(dose, lambda a: share * high.pdf(a) + (1 - share) * low.pdf(a), policy)
    return World(w, dose, moved, ratio, _wavy(w), random.standard_normal(len(dose)))


@dose_law({"shift": 0.5})
def dose_steps(random: Generator, w: np.ndarray, policy: dict) -> World:
    """steps in the dose's mean and spread, and in the outcome"""
    high, corner = w[0] > 0.3, (w[1] > 0) & (w[2] < 0.5)
    law = stats.norm(1.5 * high + 1.0 * corner - 0.8 * (abs(w[3]) < 0.6), np.where(w[4] > 0, 1.2, 0.8))
    return _drawn(random, w, policy, law, lambda a: a * (0.5 + 0.5 * high) + (a > 1) + 2 * high + corner)


@dose_law({"shift": 0.7})
def dose_tails(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a dose with Student's t noise on 2.5 degrees of freedom"""
    law = stats.t(2.5, 0.7 * w[0] + 0.4 * w[1] ** 2 - 0.4 * w[2])
    return _drawn(random, w, policy, law, lambda a: 2 * np.tanh(a / 2) + 0.2 * a + w[0] + 0.5 * w[1] ** 2)


@dose_law({"shift": 0.4})
def varying_skew(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a dose skewed to the left in some rows and to the right in others"""
    return _drawn(random, w, policy, stats.skewnorm(3 * np.tanh(1.5 * w[0]), 0.5 * w[1] - 0.3 * w[2], 1.5))


@dose_law({"shift": 0.5}, columns=200)
def dose_useless(random: Generator, w: np.ndarray, policy: dict) -> World:
    """200 covariates, of which five matter"""
    return _drawn(random, w, policy, stats.norm(0.6 * w[0] - 0.5 * w[1] + 0.5 * abs(w[3]) + 0.3 * w[4]))


@dose_law({"shift": 0.1, "max": 1.0})
def bounded(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a beta dose, shifted where it stays below one"""
    law = stats.beta(1 + 3 * expit(w[0] - 0.5 * w[1]), 0.8 + 0.4 * expit(w[2]))
    return _drawn(random, w, policy, law, lambda a: 3 * a**2 + a * w[0] + w[0] + np.sin(w[1]) + 0.5 * w[2])


@dose_law({"shift": -0.5, "min": 0.0, "at_limit": "clamp"})
def atom(random: Generator, w: np.ndarray, policy: dict) -> World:
    """no dose in four rows of ten, and a cut that stops at none"""
    none = expit(-0.4 - 0.7 * w[0] + 0.4 * w[1])
    law, cut = stats.gamma(2, scale=np.exp(0.3 * w[0] + 0.2 * abs(w[2]))), -policy["shift"]
    dose = law.rvs(random_state=random) * (random.random(len(none)) > none)
    spread = law.pdf(dose + cut) / law.pdf(np.where(dose > 0, dose, 1))
    ratio = np.where(dose > 0, spread, 1 + (1 - none) * law.cdf(cut) / none)

    def mean(a: np.ndarray) -> np.ndarray:
        return 0.5 * (a > 0) + np.log1p(a) * (1.5 + 0.5 * w[0]) + w[0] - 0.5 * w[1] + abs(w[2])

    return World(w, dose, np.maximum(dose - cut, 0), ratio, mean, random.standard_normal(len(dose)))


@dose_law({"shift": 1})
def counts(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a Poisson count whose mean varies tenfold"""
    rate = np.exp(1.5 + 0.5 * w[0] - 0.3 * np.sin(2 * w[1]) + 0.2 * w[2])
    dose = random.poisson(rate).astype(float)

    def mean(a: np.ndarray) -> np.ndarray:
        return 2 * np.sqrt(a + 1) + 0.1 * a * w[2] + w[0] + np.sin(2 * w[1])

    return World(w, dose, dose + 1, dose / rate, mean, random.standard_normal(len(dose)))


@dose_law({"first": {"shift": 0.4}, "a": {"shift": -0.3}}, treatment=["first", "a"])
def vector(random: Generator, w: np.ndarray, policy: dict) -> World:
    """two doses shifted at once, the second depending on the first"""
    earlier = stats.norm(0.5 * w[0] + 0.4 * abs(w[1]))
    first, step = earlier.rvs(random_state=random), policy["first"]["shift"]

    def later(given: np.ndarray) -> Any:
        return stats.norm(0.5 * np.tanh(given) + 0.4 * w[2] - 0.3 * w[0], np.exp(0.15 * w[1]))

    second, next_step = later(first).rvs(random_state=random), policy["a"]["shift"]
    before = earlier.pdf(first - step) * later(first - step).pdf(second - next_step)
    ratio = before / (earlier.pdf(first) * later(first).pdf(second))

    def mean(a: np.ndarray) -> np.ndarray:
        return a[0] + np.sin(a[1]) + 0.3 * a[0] * a[1] + w[0] + abs(w[1]) + 0.5 * w[2]

    doses, noise = np.array([first, second]), random.standard_normal(len(first))
    return World(w, doses, doses + np.array([[step], [next_step]]), ratio, mean, noise, {"first": first})


@dose_law({"scale": 1.25})
def log_normal(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a log-normal dose, raised by a quarter"""
    law = stats.lognorm(0.8, scale=np.exp(0.5 * w[0] - 0.3 * w[1] + 0.3 * abs(w[2])))
    return _drawn(random, w, policy, law, lambda a: np.log1p(a) * (2 + 0.5 * w[0]) + w[0] + abs(w[2]))


@dose_law({"shift": 0.3})
def confounded(random: Generator, w: np.ndarray, policy: dict) -> World:
    """covariates explain nine tenths of the dose, and most of the outcome"""
    index = w[0] + 0.8 * w[1] + np.tanh(2 * w[2]) + 0.5 * w[3] * w[4] + 0.3 * w[5:].sum(axis=0)
    return _drawn(random, w, policy, stats.norm(index, 0.6), lambda a: a + 0.3 * np.sin(a) - 2 * index)


@dose_law({"shift": 0.5}, cluster="site", sampling_weights="weight")
def dose_survey(random: Generator, w: np.ndarray, policy: dict) -> World:
    """clusters of ten that share three covariates and noise, with sampling weights that follow the dose"""
    site = np.arange(w.shape[1]) // 10
    w[:3] = w[:3, site]
    centre, noises = 0.5 * w[0] + 0.4 * abs(w[3]) - 0.3 * w[4], random.standard_normal((2, len(site)))
    residual, noise = 0.6 * noises[:, site] + 0.8 * random.standard_normal(noises.shape)
    # Weighting a normal residual by exp(t z) moves its mean by t.
    others = {"site": site, "weight": np.exp(0.4 * residual - 0.08)}
    dose = centre + residual
    return World(w, dose, *_affine(dose, stats.norm(centre + 0.4).pdf, policy), _wavy(w), noise, others)


@dose_law({"shift": -5, "min": 0, "at_limit": "clamp"})
def heaped(random: Generator, w: np.ndarray, policy: dict) -> World:
    """whole numbers up to 60, heaped on fives and tens, cut by five"""
    values, rows = np.arange(61), np.arange(w.shape[1])
    heaps = 1 + 5 * (values % 5 == 0) + 3 * (values % 10 == 0)
    centre = 3.8 + 0.5 * w[0] + 0.3 * abs(w[1]) - 0.3 * (w[2] > 0)
    chances = heaps * np.exp(-((np.sqrt(values + 2) - centre[:, None]) ** 2) / 2.5) / np.sqrt(values + 2)
    chances /= chances.sum(axis=1, keepdims=True)
    dose = (chances.cumsum(axis=1) < random.random((len(rows), 1))).sum(axis=1)
    arriving = np.column_stack([chances[:, :6].sum(axis=1), chances[:, 6:], np.zeros((len(rows), 5))])

    def mean(a: np.ndarray) -> np.ndarray:
        return np.sqrt(a + 4) * (1 + 0.2 * w[0]) + w[0] + abs(w[1]) + 0.5 * w[2]

    ratio = arriving[rows, dose] / chances[rows, dose]
    return World(w, 1.0 * dose, np.maximum(dose - 5.0, 0), ratio, mean, random.standard_normal(len(dose)))


@dose_law({"scale": 0.85}, is_held_out=True)
def waiting_time(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a Weibull dose whose shape varies, cut by 15%, with a 0/1 outcome"""
    law = stats.weibull_min(1.3 + 0.7 * expit(w[1]), scale=np.exp(0.4 * w[0] + 0.3 * (w[2] > 0.5)))
    world = _drawn(random, w, policy, law, lambda a: expit(0.7 * a - 1.5 + 0.6 * w[0] - 0.5 * w[3]))
    return replace(world, noise=None)


@dose_law({"shift": -0.4}, is_held_out=True)
def peaked(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a Laplace dose about a softened maximum, and heavy-tailed noise in the outcome"""
    highest = np.logaddexp(w[0], w[1])
    law = stats.laplace(highest + 0.3 * w[2], 0.8)
    world = _drawn(random, w, policy, law, lambda a: np.maximum(a, 0.5) + 0.2 * a * w[2] + highest)
    return replace(world, noise=random.standard_t(3, len(highest)))


@dose_law({"shift": 0.5}, columns=40, is_held_out=True)
def dose_dense(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a Gumbel dose with 40 weak causes that all confound"""
    index = np.cos(np.arange(len(w))) @ w / np.sqrt(len(w) / 2)
    return _drawn(random, w, policy, stats.gumbel_r(0.8 * index, 1.2), lambda a: 2 * expit(a) + index)


@dose_law({"shift": 0.6}, is_held_out=True)
def two_regimes(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a logistic dose whose slopes and spread change past a threshold"""
    is_past = w[0] > 0.5
    law = stats.logistic(np.where(is_past, 1 - 0.6 * w[1], 0.6 * w[2]), np.where(is_past, 0.9, 0.5))
    return _drawn(random, w, policy, law, lambda a: a - 0.1 * a**2 + is_past * (1 - w[1]) + 0.5 * w[2])


@dose_law({"shift": -1, "min": 0, "at_limit": "clamp"}, is_held_out=True)
def visits(random: Generator, w: np.ndarray, policy: dict) -> World:
    """an overdispersed count with many zeros, less one"""
    rate = np.exp(0.8 + 0.5 * w[0] + 0.4 * (w[1] > 0) * w[2])
    law = stats.nbinom(1.5, 1.5 / (1.5 + rate))
    dose = 1.0 * law.rvs(random_state=random)

    def mean(a: np.ndarray) -> np.ndarray:
        return np.log1p(a) * (1 + 0.3 * w[0]) + 0.4 * (a > 0) + w[0] + (w[1] > 0) * w[2]

    ratio = law.pmf(dose + 1) / law.pmf(dose) + (dose == 0)
    return World(w, dose, np.maximum(dose - 1, 0), ratio, mean, random.standard_normal(len(dose)))


@dose_law({"shift": 0.4, "max": 2.0}, is_held_out=True)
def truncated(random: Generator, w: np.ndarray, policy: dict) -> World:
    """a normal dose cut off at -2 and 2, with an outcome whose noise grows with it"""
    centre = 0.6 * np.tanh(w[0] + w[1]) - 0.3 * w[2]
    law = stats.truncnorm(-2 - centre, 2 - centre, centre)
    world = _drawn(random, w, policy, law, lambda a: np.exp(a / 2) + np.tanh(w[0] + w[1]) - 0.5 * w[2])
    return replace(world, noise=np.exp(world.dose / 3) * world.noise)


LAWS = [law for law in list(globals().values()) if isinstance(law, Law)]
