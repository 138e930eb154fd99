"""Turns a table into the validated sample of one analysis."""

import numpy as np
import pandas as pd

from pipeline_lib.config.analysis import Analysis
from pipeline_lib.errors import Problems, StudyError
from pipeline_lib.limits import MAX_LEVELS
from pipeline_lib.sample.columns import Columns
from pipeline_lib.sample.notes import ID_LIKE_ROWS, covariate_notes, dose_notes, row_notes
from pipeline_lib.sample.sample import Layout, Sample
from pipeline_lib.sample.treatments import read_treatment
from pipeline_lib.sample.variables import Variable, as_text
from pipeline_lib.table import Table

ID_LIKE_SHARE = 0.9  # text with this many distinct values for each row names the rows
COPY_BLOCK = 4096  # rows that stay in the processor's cache while columns are interleaved


def prepare_data(table: Table, analysis: Analysis) -> Sample:
    problems = Problems()
    ids, order = np.arange(len(table.row_numbers)), None
    with problems.gathered():
        ids, order = id_order(table, analysis.id)
    everyone = Columns(table, slice(None) if order is None else order)
    has_treatment = ~np.any([np.isnan(everyone.raw(name)) for name in analysis.treatment], axis=0)
    if not has_treatment.any():
        raise StudyError(f"treatment: no row has a value in {' and '.join(map(repr, analysis.treatment))}.")
    columns = everyone
    if not has_treatment.all():
        columns, ids = Columns(table, np.arange(len(ids))[everyone.rows][has_treatment]), ids[has_treatment]

    with problems.gathered():
        outcome, outcome_variable = _outcome(columns, analysis)
    with problems.gathered():
        treatment, components, fixed = read_treatment(columns, analysis)
    with problems.gathered():
        covariates, variables = _covariates(columns, analysis)
    with problems.gathered():
        weights = columns.weights("sampling_weights", analysis.sampling_weights)
    with problems.gathered():
        target_weights = columns.weights("target_weights", analysis.target_weights)
        weights_bar = [columns.weights("weights_bar", name) for name in analysis.weights_bar]
    with problems.gathered():
        units, unit_names, strata = _design(columns, analysis, ids)
    with problems.gathered():
        folds = [
            _codes(columns.names("crossfit.fold_column", name)) for name in analysis.crossfit.fold_column
        ]
    problems.refuse_if_any()
    if not (weights * target_weights).any():
        raise StudyError("target_weights: every row that they choose has a sampling weight of zero.")

    observed = outcome[~np.isnan(outcome)]
    flow = {"read": len(everyone), "no_treatment": len(everyone) - len(columns), "analysed": len(columns)}
    flow |= {
        "no_outcome": len(columns) - len(observed),
        "clusters": int(units.max() + 1) * bool(analysis.cluster),
    }
    notes = (*row_notes(flow), *covariate_notes(analysis, covariates), *dose_notes(components[fixed:]))
    is_binary = bool(((observed == 0) | (observed == 1)).all())
    return Sample(
        ids=ids,
        outcome=outcome,
        treatment=treatment,
        covariates=covariates,
        weights=np.ones(len(ids)) if np.ptp(weights) == 0 else weights / weights.mean(),
        target_weights=target_weights,
        weights_bar=np.column_stack(weights_bar or [target_weights]),
        units=units,
        unit_hashes=pd.util.hash_array(unit_names, categorize=False),
        strata=strata,
        given_folds=np.column_stack(folds) if folds else np.empty((len(ids), 0), dtype=np.int32),
        layout=Layout(outcome_variable, is_binary, components, fixed, variables, flow, notes),
    )


def id_order(table: Table, name: str | None) -> tuple[np.ndarray, np.ndarray | None]:
    """The sorted ids, and the order of rows that sorts them; None where the table's own order stands."""
    if name is None:
        return np.arange(len(table.row_numbers)), None
    ids = Columns(table).names("id", name)
    order = np.asarray(pd.Series(ids).argsort(kind="stable"))
    ids = ids[order]
    if len(repeats := np.flatnonzero(ids[1:] == ids[:-1])):
        first, second = table.row_numbers[order[repeats[0] : repeats[0] + 2]]
        raise StudyError(
            f"id: column {name!r} repeats {len(repeats):,} of its values, such as "
            f"{as_text(ids[repeats[0]])!r} in rows {first} and {second}; give each row its own id, "
            "or name the column as `cluster`."
        )
    return ids, None if (np.diff(order) == 1).all() else order


def _codes(names: np.ndarray) -> np.ndarray:
    return pd.factorize(names, sort=True)[0].astype(np.int32)


def _outcome(columns: Columns, analysis: Analysis) -> tuple[np.ndarray, Variable]:
    name = analysis.outcome
    if np.isnan(columns.raw(name)).all():
        raise StudyError(f"outcome: column {name!r} is missing in every row that has a treatment.")
    if analysis.event is None and not columns.is_text(name):
        return columns.raw(name), Variable(name)
    codes, variable = columns.categories(name)
    if analysis.event is None:
        values = columns.numbers("outcome", name, "give numbers, or name one of two values as the `event`")
    elif len(variable.labels) > 2:
        raise StudyError(f"event: column {name!r} has {len(variable.labels):,} values; an event needs two.")
    else:
        values = np.where(np.isnan(codes), np.nan, codes == variable.value_of(analysis.event))
    if set(np.unique(values[~np.isnan(values)])) != {0, 1}:
        return values, Variable(name)
    return values, Variable(name, tuple(variable.text_of(codes[values == value][0]) for value in (0, 1)))


def _covariates(columns: Columns, analysis: Analysis) -> tuple[np.ndarray, tuple[Variable, ...]]:
    problems, read, variables = Problems(), [], []
    for name in analysis.adjusted_for:
        values, variable = columns.raw(name), Variable(name)
        if columns.is_text(name) or name in analysis.categorical:
            values, variable = columns.categories(name)
        levels = len(variable.labels)
        if levels > max(ID_LIKE_SHARE * len(values), ID_LIKE_ROWS):
            problems.add(
                f"covariates: column {name!r} has {levels:,} different labels in {len(values):,} rows, "
                "like an id; remove it, or name it as `id`."
            )
        elif levels > MAX_LEVELS:
            problems.add(
                f"covariates: column {name!r} has {levels:,} levels, and the limit is {MAX_LEVELS:,}."
            )
        read.append(values)
        variables.append(variable)
    problems.refuse_if_any()
    matrix = np.empty((len(columns), len(read)))
    for start in range(0, len(matrix) if read else 0, COPY_BLOCK):
        block = slice(start, start + COPY_BLOCK)
        matrix[block] = np.array([values[block] for values in read]).T
    return matrix, tuple(variables)


def _design(
    columns: Columns, analysis: Analysis, ids: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's independent unit, that unit's name, and its stratum."""
    names = columns.names("cluster", analysis.cluster) if analysis.cluster else ids
    units = _codes(names) if analysis.cluster else np.arange(len(ids), dtype=np.int32)
    if not analysis.strata:
        return units, names, np.zeros(len(ids), dtype=np.int32)
    stratum_names = columns.names("strata", analysis.strata)
    strata = _codes(stratum_names)
    of_unit = np.empty(units.max() + 1, dtype=np.int32)
    of_unit[units] = strata
    if (is_split := of_unit[units] != strata).any():
        raise StudyError(
            f"strata: cluster {as_text(names[is_split][0])!r} lies in more than one stratum. If clusters are "
            "numbered within strata, give `cluster` a column that joins the two numbers."
        )
    if (is_lone := np.bincount(of_unit)[strata] < 2).any():
        stratum, unit = as_text(stratum_names[is_lone][0]), "cluster" if analysis.cluster else "row"
        raise StudyError(
            f"strata: stratum {stratum!r} has one {unit}, which gives no variance; merge it with another."
        )
    return units, names, strata
