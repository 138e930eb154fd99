"""Parquet and Feather files."""

from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow as pa

from pipeline_lib.reading.frames import fetched_from_arrow, from_field
from pipeline_lib.reading.source import Fetched, Source, numbered_rows


def parquet_source(path: Path) -> Source:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(path)
    schema = file.schema_arrow

    def fetch(positions: Sequence[int], _: Collection[int]) -> Fetched:
        fields = map(schema.field, positions)
        columns = (from_field(field, file.read([field.name])[field.name]) for field in fields)
        return Fetched(columns, numbered_rows(file.metadata.num_rows))

    return Source(schema.names, fetch)


def feather_source(path: Path) -> Source:
    header = pa.ipc.open_file(path).schema.names

    def fetch(positions: Sequence[int], _: Collection[int]) -> Fetched:
        options = pa.ipc.IpcReadOptions(included_fields=list(positions))
        table = pa.ipc.open_file(path, options=options).read_all()
        table.validate(full=True)  # the format is read in place, so nothing else checks its offsets
        return fetched_from_arrow(table.select([header[position] for position in positions]))

    return Source(header, fetch)
