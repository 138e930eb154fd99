"""The encoding of a text file, be it a table or a study."""

from math import inf

from charset_normalizer import from_bytes

# Given every code page, the library takes a few Western accents for Czech, Russian or Chinese.
_CANDIDATES = ["utf_8", "utf_16", "utf_32", "cp1252"]


def encoding_of(sample: bytes) -> str | None:
    """The library's choice, but for UTF-8: nothing else is valid UTF-8 by chance, however odd its text."""
    ranked = from_bytes(sample, cp_isolation=_CANDIDATES, threshold=inf, preemptive_behaviour=False)
    return min((match.encoding for match in ranked), key="utf_8".__ne__, default=None)
