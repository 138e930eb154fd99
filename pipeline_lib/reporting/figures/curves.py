"""An effect along a grid of shifts or along a covariate, with its bands."""

from collections.abc import Iterator
from itertools import groupby

from pipeline_lib.findings import Records
from pipeline_lib.inference.group import EVERYONE
from pipeline_lib.inference.sensitivity import NAMING
from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.blocks import Figure
from pipeline_lib.reporting.chapter import Chapter, has_number, is_ratio, no_effect
from pipeline_lib.reporting.drawing.canvas import BLUE, MUTED, ORANGE, Point
from pipeline_lib.reporting.drawing.plot import Axis, Key, Plot
from pipeline_lib.reporting.drawing.scales import span_of
from pipeline_lib.reporting.text import counted, named

MOST_DOTS = 30
ESTIMATE, FLAGGED = Key("Estimate", BLUE, "line"), Key("Flagged", ORANGE, "ring")


def shift_curves(chapter: Chapter) -> Iterator[Figure]:
    for (policy, _, group), rows in chapter.grouped("shift_curves", "policy", "estimand", "group").items():
        if group == EVERYONE and any(map(has_number, rows)):
            column = next(
                name for name, move in chapter.analysis.moves(policy).items() if len(move.shift) > 1
            )
            caption = f"The effect of policy {named(policy)} at each shift."
            if unknown := sum(not has_number(row) for row in rows):
                caption += f" The data give no estimate for {counted(unknown, 'shift')}."
            yield Figure(
                "shifts", caption, _curve(chapter, rows, "shift", f"Shift in {named(column)}", caption)
            )


def covariate_curves(chapter: Chapter) -> Iterator[Figure]:
    for (*_, column), rows in chapter.grouped("curves", *NAMING, "column").items():
        if chapter.is_drawn(rows[0]) and any(map(has_number, rows)):
            caption = (
                f"The effect of {phrases.effect(chapter, rows[0])} as a smooth curve in {named(column)}."
            )
            if flags := rows[0]["flags"]:
                caption += f" Flagged: {named(flags)}."
            yield Figure("curve", caption, _curve(chapter, rows, "value", named(column), caption))


def _curve(chapter: Chapter, rows: Records, along: str, axis: str, title: str) -> str:
    unit, null, is_log = chapter.unit(rows[0]), no_effect(rows[0]), is_ratio(rows[0])
    ends = [unit * row[end] for row in rows for end in ("joint_low", "joint_high")]
    plot = Plot(
        Axis(axis, span_of((row[along] for row in rows), margin=0.02)),
        Axis(phrases.scale(chapter, rows[0]), span_of([null, *ends], is_log=is_log), is_log),
    )
    bands = {
        "ci": Key(f"Pointwise {chapter.level} CI", BLUE, "area", 0.3),
        "joint": Key("Joint band", BLUE, "area", 0.14),
    }

    def points(run: Records, column: str) -> list[Point]:
        return [(row[along], unit * row[column]) for row in run]

    plot.draw([(end, null) for end in plot.x.span], Key("", MUTED, "dashed"))
    # A band never bridges a point that has no number.
    for run in (list(run) for is_known, run in groupby(rows, has_number) if is_known):
        for kind, key in bands.items():
            outline = points(run, f"{kind}_low") + points(run, f"{kind}_high")[::-1]
            if len(run) > 1:
                plot.canvas.area(plot.placed(outline), key.colour, bands["joint"].opacity)
            else:
                plot.canvas.line(
                    plot.placed(outline), key.colour, stroke_width=8, opacity=bands["joint"].opacity
                )
        plot.draw(points(run, "estimate"), ESTIMATE)
        if len(rows) <= MOST_DOTS or len(run) == 1:
            plot.draw(points(run, "estimate"), Key("", BLUE, "dot"))
    flagged = [row for row in rows if along == "shift" and row["flags"] and has_number(row)]
    plot.draw(points(flagged, "estimate"), FLAGGED)
    return plot.svg([ESTIMATE, *bands.values(), *[FLAGGED] * bool(flagged)], title)
