"""foldwise diff"""

import math
from pathlib import Path

from pipeline_lib.cli.terminal import number, say, say_changes, say_table
from pipeline_lib.storage.changes import NAMING, Move, all_changes, moves
from pipeline_lib.storage.manifest import manifest_at, read_manifest


def diff(old: Path, new: Path) -> None:
    before, after = read_manifest(manifest_at(old)), read_manifest(manifest_at(new))
    changes = all_changes(before, after)
    say_changes("What differs:", changes)
    if not any(changes.values()):
        say("No difference in data, settings or environment.")
    found = moves(before.estimates, after.estimates)
    if moved := [move for move in found if move.largest]:
        say()
        say_moves(moved)
    say(f"{len(found) - len(moved):,} of {len(found):,} estimates are identical.")


def say_moves(moved: list[Move]) -> None:
    rows = []
    for move in moved:
        error = move.old.get("se") or move.new.get("se")
        values = [number(side.get(key), error) for key in ("estimate", "se") for side in (move.old, move.new)]
        if math.isfinite(move.in_errors()):
            rows.append([*move.name, *values, f"{move.in_errors():+.3g}"])
        else:
            rows.append(
                [*move.name, *values, "added" if not move.old else "removed" if not move.new else "changed"]
            )
    say_table([*NAMING, "old", "new", "old se", "new se", "move in se"], rows, text_columns=len(NAMING))
