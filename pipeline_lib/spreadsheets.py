"""CSV that a spreadsheet opens without running anything in it."""

import re

import pandas as pd

FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets the apostrophe that marks it as text."""
    return table.map(_inert).rename(columns=_inert).to_csv(index=False, lineterminator="\r\n")


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
