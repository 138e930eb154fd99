"""Prose that holds users' names.

A name stands between Unicode's isolate marks, so that sentences are plain strings until they are written
out. The page sets it apart, and a right-to-left name cannot reorder the numbers beside it.
"""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

OPEN, CLOSE = "\u2068", "\u2069"
# Control characters, most of which XML forbids, and the marks that change the direction of text.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
NAME = re.compile(f"{OPEN}([^{CLOSE}]*){CLOSE}")
LONG_WORD = re.compile(r"\S{21}")
MOST_LISTED = 30


def named(name: object) -> str:
    return OPEN + UNPRINTABLE.sub(" ", str(name)) + CLOSE


def plain(text: str) -> str:
    return text.replace(OPEN, "").replace(CLOSE, "")


def marked_up(text: str) -> Markup:
    """Only a name too long for a table's cell may break in the middle of a word."""
    parts = NAME.split(text)
    html = [str(escape(part)) for part in parts]
    for place in range(1, len(parts), 2):
        tag = '<bdi class="long">' if LONG_WORD.search(parts[place]) else "<bdi>"
        html[place] = f"{tag}{html[place]}</bdi>"
    return Markup("".join(html))


def listed(items: Iterable[str], last: str = "and", most: int = MOST_LISTED) -> str:
    words = list(items)
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} others"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
