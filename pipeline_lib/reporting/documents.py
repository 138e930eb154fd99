"""What the report consists of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Documents:
    files: dict[str, str]  # path under the results folder -> text
