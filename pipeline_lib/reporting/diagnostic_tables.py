"""The tables that describe the rows and their weights."""

from math import isnan

from pipeline_lib.diagnostics.balance import LEVELS_SHOWN
from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.blocks import Table
from pipeline_lib.reporting.chapter import Chapter, Row
from pipeline_lib.reporting.rounding import fixed, percent, significant, to_precision
from pipeline_lib.reporting.text import listed, named


def covariate_table(chapter: Chapter, arms: tuple[str, ...]) -> Table:
    """Everyone, and some of the arms."""
    rows = []
    for members in chapter.grouped("covariates", "covariate", "level").values():
        by_arm = {row["arm"]: row for row in members}
        everyone = by_arm[""]
        cells = {"Covariate": phrases.term(everyone)}
        for arm in "", *arms:
            heading = f"{phrases.target(chapter, arm) if arm else 'All'} (n\u00a0=\u00a0{by_arm[arm]['n']:,})"
            cells[heading] = _summary(by_arm[arm], everyone["sd"])
        rows.append(cells | {"Missing": f"{everyone['missing']:,}" * bool(everyone["missing"])})
    note = "Mean (standard deviation), or the share of rows, among those with a value."
    if chapter.analysis.sampling_weights:
        note += f" Weighted by {named(chapter.analysis.sampling_weights)}; the counts are not."
    if cut := [named(found.name) for found in chapter.layout.covariates if len(found.labels) > LEVELS_SHOWN]:
        note += f" Only the {LEVELS_SHOWN} commonest levels of {listed(cut)} are shown."
    return Table("Covariates by arm" if arms else "Covariates", rows, note=note)


def _summary(row: Row, spread: float) -> str:
    if row["level"] or isnan(row["mean"]):
        return percent(row["mean"])
    return f"{to_precision(row['mean'], spread, 3)} ({to_precision(row['sd'], spread, 3)})"


def overlap_table(chapter: Chapter) -> Table:
    rows = []
    for row in chapter.rows("overlap"):
        if row["kind"] == "natural":
            continue
        is_arm = row["kind"] == "arm"
        ends = (percent(row[f"propensity_{end}"]) for end in ("min", "max"))
        rows.append(
            {
                "Treatment": phrases.target(chapter, row["target"]),
                "Propensity": " to ".join(ends) if is_arm else "",
                "Moved": "" if is_arm else percent(row["share_moved"]),
                "Unsupported": "" if is_arm else percent(row["share_unsupported"]),
                "Mean weight": significant(row["ratio_mean"]),
                "Largest": significant(row["ratio_max"]),
                "Capped": percent(row["share_clipped"]),
                "Effective rows": fixed(row["effective_rows"], 0),
            }
        )
    notes = ["Weights should average 1 over all rows. The mean and the largest are taken before any cap."]
    if chapter.layout.arms:
        notes.append(
            "An arm's weight is the inverse propensity in that arm, and 0 outside it. "
            "Capped counts every row whose propensity is under the floor, in any arm."
        )
    if chapter.analysis.policies:
        notes.append(
            "A policy's weight is its density ratio. "
            "Unsupported rows are sent to a treatment that rows like them hardly ever get."
        )
    return Table("Weights", rows, note=" ".join(notes))
