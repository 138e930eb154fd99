"""Binned distributions for the report's plots, so that it never needs a row."""

import numpy as np

from pipeline_lib.findings import Records
from pipeline_lib.inference.group import Group
from pipeline_lib.sample.variables import Component
from pipeline_lib.treatment.policy import Policy

BARS = 40
TAIL = 0.001  # the end bars take in what lies beyond this quantile


def histogram_rows(everyone: Group) -> Records:
    """`quantity` is propensity (a series for each arm), dose (observed and assigned), or ratio."""
    sample, rows = everyone.sample, []
    arms = sample.layout.arms
    for index, target in enumerate(everyone.question.targets):
        if target.kind == "arm":
            propensity, column = everyone.nuisances.propensities[:, index], sample.layout.components[0].name
            shares = _shares(
                propensity, (0.0, 1.0, BARS), sample.weights, sample.treatment[:, 0].astype(int), len(arms)
            )
            for arm, series in zip(arms, shares, strict=True):
                rows += _bars(("propensity", target.name, column, arm), (0.0, 1.0, BARS), series)
        elif target.kind == "policy":
            policy, ratio = Policy(target.moves, sample), everyone.ratio(index)
            span = (0.0, float(np.quantile(ratio, 1 - TAIL)) or 1.0, BARS)
            rows += _bars(("ratio", target.name, "", "ratio"), span, _shares(ratio, span, sample.weights)[0])
            for place, change in policy.changes.items():
                doses = {"observed": policy.observed[:, place], "assigned": policy.assigned[:, place]}
                span = _span(change.component, np.concatenate(list(doses.values())))
                for series, values in doses.items():
                    naming = ("dose", target.name, change.component.name, series)
                    rows += _bars(naming, span, _shares(values, span, sample.weights)[0])
    return rows


def _span(component: Component, doses: np.ndarray) -> tuple[float, float, int]:
    """A lattice gets bars that hold whole steps, or they would show a pattern that is not there."""
    low, high = np.quantile(doses, [TAIL, 1 - TAIL], method="nearest").tolist()
    if step := component.step or float(component.kind == "arms"):
        steps = round((high - low) / step) + 1
        each = -(-steps // (2 * BARS))
        bars = -(-steps // each)
        return low - step / 2, low - step / 2 + bars * each * step, bars
    return low, high if high > low else low + 1, BARS


def _shares(
    values: np.ndarray,
    span: tuple[float, float, int],
    weights: np.ndarray,
    series: np.ndarray | int = 0,
    count: int = 1,
) -> np.ndarray:
    low, high, bars = span
    bar = np.clip((values - low) * (bars / (high - low)), 0, bars - 1).astype(int)
    totals = np.bincount(series * bars + bar, weights, count * bars).reshape(count, bars)
    return totals / totals.sum(axis=1, keepdims=True)


def _bars(naming: tuple[str, str, str, str], span: tuple[float, float, int], shares: np.ndarray) -> Records:
    edges = np.linspace(span[0], span[1], span[2] + 1).tolist()
    named = dict(zip(("quantity", "target", "column", "series"), naming, strict=True))
    return [
        named | {"low": low, "high": high, "share": share}
        for low, high, share in zip(edges, edges[1:], shares.tolist(), strict=False)
    ]
