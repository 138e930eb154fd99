"""File names made from users' text."""

import re
from collections.abc import Iterable

from pipeline_lib.digests import digest

# What the results folder holds besides analyses, and the names that Windows keeps for devices.
RESERVED = re.compile(r"cache|figures|tables|con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
PLAIN = re.compile(r"\w([\w -]{0,58}\w)?")


def file_names(texts: Iterable[str]) -> dict[str, str]:
    """A name for each text that stays in its folder and is its own, even where letter case is ignored."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for text in texts:
        is_usable = PLAIN.fullmatch(text) and not RESERVED.fullmatch(text) and text.casefold() not in taken
        stem = re.sub(r"\W+", "_", text).strip("_")[:40]
        names[text] = text if is_usable else f"{stem or 'unnamed'}-{digest(text)[:8]}"
        taken.add(names[text].casefold())
    return names
