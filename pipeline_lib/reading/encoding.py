"""The encoding of a text file, be it a table or a study."""

from charset_normalizer import from_bytes

# Given every code page, the library takes a few Western accents for Czech or Chinese.
_CANDIDATES = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]


def encoding_of(sample: bytes) -> str | None:
    best = from_bytes(sample, cp_isolation=_CANDIDATES, threshold=1.0, preemptive_behaviour=False).best()
    return best.encoding if best else None
