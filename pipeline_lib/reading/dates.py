"""Dates written as text, read as days since 1970."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa

from pipeline_lib.reading.arrays import matches, take

MICROSECONDS_A_DAY = 86_400_000_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?i:(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?)"
_CLOCK = r"(?:[T :]|, )(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?([AaPp][Mm])? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?"
_FORMS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
    rf"\d\d?[-/. ]*{_MONTH}[-/, ]*\d\d(?:\d\d)?",
    rf"{_MONTH} \d\d?,? \d{{4}}",
)
_DATE = re.compile(rf"({'|'.join(_FORMS)})(?:{_CLOCK})?")


@dataclass(frozen=True)
class Dates:
    days: np.ndarray  # NaN where a text is no date
    is_ambiguous: np.ndarray  # where day and month could be either way round
    lacks_century: np.ndarray


def read_dates(texts: pa.Array, day_first: bool | None) -> Dates:
    """Unless told, the order of day and month is the one under which more of the texts are dates."""
    positions = np.flatnonzero(matches(texts, _DATE.pattern))
    found = [_DATE.findall(text)[0] for text in take(texts, positions).to_pylist()]
    orders = (True, False) if day_first is None else (day_first,)
    days = np.full((len(orders), len(texts)), np.nan)
    days[:, positions] = [[_days(order, *parts) for parts in found] for order in orders]
    counts = np.isfinite(days).sum(axis=1)
    best = days[counts == counts.max()]
    lacks_century = np.zeros(len(texts), dtype=bool)
    lacks_century[positions] = [not re.search(r"\d{4}", parts[0]) for parts in found]
    is_date = np.isfinite(best).any(axis=0)
    return Dates(np.fmax(best[0], best[-1]), is_date & (best[0] != best[-1]), is_date & lacks_century)


def _days(day_first: bool, date: str, hour: str, minutes: str, half: str, zone: str) -> float:
    first, second, third = re.findall(r"\d+|[a-z]+", date.lower())
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif second.isalpha() or (day_first and first.isdigit()):
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    month_number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour or 0)
    clock = f"{hours:02}{minutes or ':00'}{zone.replace('UTC', '') or 'Z'}"
    try:
        moment = datetime.fromisoformat(f"{year:0>4}-{month_number:02}-{day:0>2}T{clock}")
    except ValueError:
        return np.nan
    return (moment - _EPOCH) // timedelta(microseconds=1) / MICROSECONDS_A_DAY
