"""Tables from files."""

from collections.abc import Collection, Sequence
from pathlib import Path

from pipeline_lib.config.study import Reading
from pipeline_lib.errors import StudyError
from pipeline_lib.reading.frames import table_from_frame
from pipeline_lib.table import Table


def read_table(
    path: Path, names: Sequence[str], reading: Reading, *, as_labels: Collection[str] = ()
) -> Table:
    import pandas as pd

    if not path.is_file():
        raise StudyError(f"data: there is no file {path}.")
    is_parquet = path.suffix == ".parquet"
    frame = pd.read_parquet(path) if is_parquet else pd.read_csv(path, float_precision="round_trip")
    return table_from_frame(frame, names, as_labels=as_labels)
