"""The errors that users meet, and the means to report every problem of a study at once."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class StudyError(ValueError):
    """The study or its data were refused. Each problem says what was found and what to do."""

    def __init__(self, *problems: str) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n".join([f"{len(self.problems)} problems:", *(f"  - {text}" for text in self.problems)])


class RunError(RuntimeError):
    """A job failed after the study was accepted."""


class Problems:
    """Gathers refusals, so that one run shows them all."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        self.found.append(problem)

    @contextmanager
    def gathered(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except StudyError as error:
            self.found += [prefix + problem for problem in error.problems]

    def refuse_if_any(self) -> None:
        if self.found:
            raise StudyError(*self.found)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing when no known word is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
