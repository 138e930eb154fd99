"""Refuses, before any fit, a policy whose mean the data cannot identify, and offers one that works."""

import numpy as np

from pipeline_lib.errors import Problems, StudyError
from pipeline_lib.sample.sample import Sample
from pipeline_lib.treatment.change import Change, passes
from pipeline_lib.treatment.policy import Policy
from pipeline_lib.treatment.targets import Target

MAX_UNSUPPORTED_SHARE = 0.10  # of the population, sent where there are no data


def check_policies(targets: tuple[Target, ...], sample: Sample, *, by_classifier: bool) -> None:
    problems = Problems()
    population = sample.weights * sample.target_weights
    for target in (target for target in targets if target.kind == "policy"):
        with problems.gathered(f"policies.{target.grid or target.name}: "):
            for index, change in Policy(target.moves, sample).changes.items():
                doses = sample.treatment[:, index]
                _check_columns(change, sample)
                _check_pieces(change, doses)
                assigned = change.forward(doses)
                check_ratio = _check_atoms if change.component.kind == "continuous" else _check_steps
                check_ratio(change, doses, assigned)
                _check_range(change, assigned, population)
                is_last = index == sample.treatment.shape[1] - 1
                if change.absorbed(doses) and not (is_last or by_classifier):
                    raise StudyError(
                        "two continuous doses are clamped onto atoms, which a chain of densities cannot "
                        "follow; use `ratio: classifier`, or `at_limit: keep` for one of them."
                    )
    problems.refuse_if_any()


def _check_columns(change: Change, sample: Sample) -> None:
    for name in change.move.limit_columns:
        if missing := int(np.isnan(change.columns[name][change.is_gated_in]).sum()):
            raise StudyError(f"its limit {name!r} is missing in {missing:,} rows; every row needs one.")
    if crossed := int(np.sum(change.is_gated_in & (change.lowest > change.highest))):
        raise StudyError(f"`min` is above `max` in {crossed:,} rows.")
    for name, condition in change.move.where.items():
        if not passes(condition, sample.column(name)).any():
            raise StudyError(f"no row passes its condition on {name!r}; check the value under `where`.")


def _check_pieces(change: Change, doses: np.ndarray) -> None:
    """A wrong inverse or derivative would give a wrong ratio without a sign, so both are tried."""
    dose = change.component
    if not change.move.pieces:
        return
    assigned = change.forward(doses)
    if not np.isfinite(assigned).all():
        raise StudyError("`forward` gives a missing or infinite dose for some rows.")
    if dose.kind != "continuous":
        return
    nudge = 10 * dose.tolerance
    slope = np.abs(change.forward(doses + nudge) - change.forward(doses - nudge)) / (2 * nudge)
    is_found = dose.on_point(doses) | dose.on_point(assigned)
    for preimage in change.preimages(assigned):
        is_found |= (np.abs(preimage.source - doses) <= nudge) & (np.abs(preimage.factor * slope - 1) < 0.01)
    if is_found.mean() < 0.98:  # rows on the border of a piece have no slope
        raise StudyError(
            f"`inverse` or `derivative` disagrees with `forward` in {1 - is_found.mean():.0%} of rows; "
            "pieces must be strictly monotone and must not overlap."
        )


def _check_atoms(change: Change, doses: np.ndarray, assigned: np.ndarray) -> None:
    dose = change.component
    is_adrift = ~dose.on_point(assigned)
    if (lost := change.is_clamped(doses) & is_adrift).any():
        remedy = "`shift` or `scale`" if change.move.set is not None else "`at_limit: keep`"
        raise StudyError(
            f"it piles {lost.sum():,} rows onto {assigned[lost][0]:g}, where dose {dose.name!r} has no mass, so "
            f"no density ratio exists. Use {remedy}, which gives each row a dose of its own."
        )
    if (lost := dose.on_point(doses) & is_adrift).any():
        atom = doses[lost][0]
        side = "below" if atom == dose.high else "above"
        raise StudyError(
            f"it sends the atom at {atom:g} ({(doses == atom).sum():,} rows) to {assigned[lost][0]:g}, where dose "
            f"{dose.name!r} has no mass, so no density ratio exists. Leave the atom where it is with "
            f"`where: {{{dose.name}: {{{side}: {atom:g}}}}}`, or, if it is only rounding, set `dose: {{atoms: []}}`."
        )


def _check_steps(change: Change, doses: np.ndarray, assigned: np.ndarray) -> None:
    dose, move = change.component, change.move
    is_clamped = change.is_clamped(doses)
    if (lost := is_clamped & ~dose.on_point(assigned)).any() and not move.limit_columns:
        value = assigned[lost][0]
        nearest = dose.points[int(dose.nearest_point(value))]
        raise StudyError(
            f"it piles {lost.sum():,} rows onto {value:g}, where dose {dose.name!r} has no mass, so no ratio "
            f"exists. Use a value that occurs, such as {nearest:g}."
        )
    if dose.step and (np.abs(dose.rounded(assigned) - assigned) > dose.tolerance)[~is_clamped].any():
        shift = sum(move.shift)
        whole = np.sign(shift) * max(round(abs(shift) / dose.step), 1) * dose.step
        raise StudyError(
            f"dose {dose.name!r} moves in steps of {dose.step:g}, so a shift of {shift:g} gives doses that "
            f"nobody has. Use `shift: {whole:g}`, or `dose: {{kind: continuous}}` if it is only rounded."
        )


def _check_range(change: Change, assigned: np.ndarray, population: np.ndarray) -> None:
    dose = change.component
    share = np.average(dose.is_outside(assigned), weights=population)
    if share <= MAX_UNSUPPORTED_SHARE:
        return
    above, below = (
        np.average(side, weights=population) for side in (assigned > dose.high, assigned < dose.low)
    )
    if above + below < share / 2:
        raise StudyError(
            f"it sends {share:.0%} of the sample to values that dose {dose.name!r} never takes, and the limit "
            f"is {MAX_UNSUPPORTED_SHARE:.0%}. Move between values that occur, or use `dose: {{kind: continuous}}`."
        )
    limit = f"max: {dose.high:g}" if above > below else f"min: {dose.low:g}"
    raise StudyError(
        f"it sends {share:.0%} of the sample outside the observed range of {dose.name!r} ({dose.low:g} to "
        f"{dose.high:g}), and the limit is {MAX_UNSUPPORTED_SHARE:.0%}. Make a smaller change, or add `{limit}` "
        "so that rows which would pass it keep their dose."
    )
