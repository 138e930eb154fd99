"""Numbers as people write them: 12,5 and 1 234.5, (3) for minus three, $20 and 15%."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline_lib.reading.arrays import matches, take, to_numpy

PLAIN = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|(?i:inf|infinity))"
# 1.234 and 1,234: the mark may set off decimals or thousands.
TWO_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"

_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_SYMBOL = re.compile(r"[$€£¥₹%]")
_SIGNED = re.compile(r"\((.+)\)|- ?(.+)|(.+)-|\+?(.+)")
# Superscripts and fractions are left out: normalising would make 10² into 102.
_CANDIDATE = r"[^\pL\p{No}]*\p{Nd}[^\pL\p{No}]*(?:[eE][+-]?\d+)?"
_UNSIGNED = {
    mark: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:(?:[{other} ']\d{{3}})+|(?:,\d\d)+,\d{{3}}))"
        rf"(?:[{mark}](?P<fraction>\d*))?(?:[eE](?P<power>[+-]?\d+))?"
    )
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN where a text is no number
    is_ambiguous: np.ndarray  # where nothing tells the decimal mark from the thousands mark


def read_numbers(texts: pa.Array, decimal: str | None, file_marks: frozenset[str]) -> Numbers:
    """The decimal mark is the one given, or else the one that these texts show, or else the file's."""
    values, is_ambiguous = np.full(len(texts), np.nan), np.zeros(len(texts), dtype=bool)
    pointed = pc.replace_substring(texts, ",", ".")
    is_plain = matches(pointed, PLAIN) & ~matches(texts, TWO_WAY)
    values[is_plain] = to_numpy(take(pointed, np.flatnonzero(is_plain)).cast(pa.float64()))

    others = np.flatnonzero(~is_plain & matches(texts, _CANDIDATE))
    written = take(texts, others).to_pylist()
    if not written:
        return Numbers(values, is_ambiguous)
    symbols = {tuple(_SYMBOL.findall(text)) for text in written}
    has_one_unit = len(symbols) == 1 and not is_plain.any()
    shown = {mark for mark in ".," if (is_plain & matches(texts, f".*[{mark}].*")).any()}
    shown = shown | marks_shown(written) or set(file_marks)
    for position, text in zip(others, written, strict=True):
        found = readings(text) if has_one_unit or not _SYMBOL.search(text) else {}
        if len(set(found.values())) > 1:
            marks = {decimal} if decimal else shown or ({".", ","} if "," in text else {"."})
            is_ambiguous[position] = len(marks) > 1
            values[position] = found[min(marks)]
        elif found:
            values[position] = next(iter(found.values()))
    return Numbers(values, is_ambiguous)


def marks_shown(texts: Iterable[str]) -> frozenset[str]:
    """The decimal marks that some number proves, by having no reading under the other mark."""
    found = (readings(text.strip()) for text in set(texts) if "." in text or "," in text)
    return frozenset(mark for marks in found if len(marks) == 1 for mark in marks)


def readings(text: str) -> dict[str, float]:
    """The text's value under each decimal mark that makes it a number."""
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    signed = _SIGNED.fullmatch(_SYMBOL.sub("", text, count=1).strip())
    if not signed:
        return {}
    sign, digits = "" if signed[4] else "-", signed[signed.lastindex or 0].strip()
    found = {}
    for mark, pattern in _UNSIGNED.items():
        parts = pattern.fullmatch(digits)
        if parts and (parts["whole"] or parts["fraction"]):
            # Scaling by the exponent rounds once, so 12.3% is the very float that 0.123 is.
            power = int((parts["power"] or "0")[:9]) - 2 * ("%" in text)
            whole = re.sub(r"\D", "", parts["whole"])
            found[mark] = float(f"{sign}{whole}.{parts['fraction'] or ''}e{power}")
    return found
