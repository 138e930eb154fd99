"""foldwise verify"""

from pathlib import Path

from pipeline_lib.api.estimate import run_in_memory
from pipeline_lib.cli.diff import say_moves
from pipeline_lib.cli.terminal import say
from pipeline_lib.config.study import parse_study
from pipeline_lib.findings import as_records
from pipeline_lib.storage.changes import data_changes, environment_changes, moves
from pipeline_lib.storage.manifest import manifest_at, published_files, read_manifest
from pipeline_lib.workflow.study_plan import plan_study

OTHER_ENVIRONMENT_TOLERANCE = 0.01  # standard errors


def verify(manifest: Path, data: Path | None, tolerance: float | None, cores: int | None) -> int:
    """Uses no cache, and writes nothing."""
    path = manifest_at(manifest)
    recorded, folder = read_manifest(path), path.parent.resolve()
    plan = plan_study(parse_study(recorded.config | ({"data": str(data.absolute())} if data else {})), folder)
    edited, environment = data_changes(recorded, plan.manifest), environment_changes(recorded, plan.manifest)
    altered = [
        f"{file.relative_to(folder)} was edited"
        for file, is_same in published_files(recorded, folder).items()
        if not is_same
    ]
    for subject, changes in ("Data", edited), ("Environment", environment), ("Published files", altered):
        say("\n  ".join([f"{subject}: {'DIFFERENT' if changes else 'match'}", *changes]))

    if tolerance is None:
        tolerance = OTHER_ENVIRONMENT_TOLERANCE if environment else 0.0
    found = moves(recorded.estimates, as_records(run_in_memory(plan.planned, cores).estimates))
    largest = max(move.largest for move in found)
    if moved := [move for move in found if not move.largest <= tolerance]:
        say(f"Results: DIFFERENT in {len(moved):,} of {len(found):,} estimates")
        say_moves(moved)
    elif largest:
        say(f"Results: match within {tolerance:g} standard errors (the largest move is {largest:.2g})")
    else:
        say(f"Results: match, all {len(found):,} to the bit")
    return int(bool(edited or altered or moved))
