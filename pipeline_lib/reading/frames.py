"""Tables from data frames."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from pipeline_lib.errors import Problems, did_you_mean
from pipeline_lib.table import Column, Table


def table_from_frame(frame: Any, names: Sequence[str], *, as_labels: Collection[str] = ()) -> Table:
    problems, columns = Problems(), {}
    for name in names:
        if name not in frame.columns:
            problems.add(f"there is no column {name!r}{did_you_mean(name, map(str, frame.columns)) or '.'}")
        elif frame[name].dtype.kind in "iuf":
            columns[name] = Column(frame[name].to_numpy(dtype=np.float64, na_value=np.nan))
        else:
            coded = frame[name].astype("category").cat.remove_unused_categories().cat
            codes = np.where(coded.codes < 0, np.nan, coded.codes.astype(np.float64))
            columns[name] = Column(codes, np.array([str(label) for label in coded.categories], dtype=object))
    problems.refuse_if_any()
    return Table(columns, np.arange(1, len(frame) + 1))
