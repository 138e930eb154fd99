"""How alike a comparison's two sides are, before and after weighting."""

from collections.abc import Iterator
from math import isfinite

from pipeline_lib.findings import Records
from pipeline_lib.inference.sensitivity import NAMING
from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.blocks import Figure
from pipeline_lib.reporting.chapter import Chapter
from pipeline_lib.reporting.drawing.canvas import BLUE, DASHED, FAINT, MUTED, ORANGE, Canvas, text_width
from pipeline_lib.reporting.drawing.plot import AXIS_HEIGHT, Key, draw_axis, draw_keys
from pipeline_lib.reporting.drawing.scales import Scale

MOST_NAMED = 20
USUAL_LIMIT = 0.1  # of a standardised difference
ROW_HEIGHT, LABEL_ROOM = 16, 190
CROWD_OFFSETS = {"before": -3, "after": 3}  # or one crowd of dots would hide the other
KEYS = {"before": Key("Before weighting", ORANGE, "ring"), "after": Key("After weighting", BLUE, "dot")}


def balances(chapter: Chapter) -> Iterator[Figure]:
    # One level of a two-level covariate says all that the other does.
    mirrors = {(found.name, found.labels[0]) for found in chapter.layout.covariates if len(found.labels) == 2}
    for rows in chapter.grouped("balance", *NAMING).values():
        terms = [
            row
            for row in rows
            if isfinite(row["before"] + row["after"]) and (row["covariate"], row["level"]) not in mirrors
        ]
        if not terms or not chapter.is_drawn(rows[0]):
            continue
        before, after = (sum(abs(row[when]) > USUAL_LIMIT for row in terms) for when in KEYS)
        caption = (
            f"Balance for {phrases.effect(chapter, rows[0])}. Differences above {USUAL_LIMIT}: "
            f"{before:,} of {len(terms):,} before weighting, and {after:,} after."
        )
        if chapter.targets[rows[0]["target"]].kind == "policy":
            caption += " Weights should move the dose as the policy does, and leave covariates as they were."
        if len(terms) > MOST_NAMED:
            caption += f" The {MOST_NAMED} largest after weighting are named."
        yield Figure("balance", caption, _love_plot(terms, caption))


def _love_plot(terms: Records, title: str) -> str:
    ranked = sorted(terms, key=lambda row: -abs(row["after"]))
    lines = [
        (phrases.term(row), [row]) for row in sorted(ranked[:MOST_NAMED], key=lambda row: -abs(row["before"]))
    ]
    if rest := ranked[MOST_NAMED:]:
        lines.append((f"{len(rest):,} more", rest))
    canvas, bottom = Canvas(), (len(lines) + 0.5) * ROW_HEIGHT
    room = min(max(text_width(label) for label, _ in lines), LABEL_ROOM)
    largest = max(1.5 * USUAL_LIMIT, *(abs(row[when]) for row in terms for when in KEYS))
    scale = Scale((0, 1.05 * largest), (room + 14, canvas.width - 12))
    canvas.line([(scale(USUAL_LIMIT), 0), (scale(USUAL_LIMIT), bottom)], MUTED, stroke_dasharray=DASHED)
    for index, (label, rows) in enumerate(lines):
        y = (index + 0.5) * ROW_HEIGHT
        canvas.text(room + 4, y, label, room, anchor="end")
        canvas.line([(end, y) for end in scale.pixels], FAINT)
        for when, key in KEYS.items():
            offset = CROWD_OFFSETS[when] * (len(rows) > 1)
            for x in sorted({round(scale(abs(row[when]))) for row in rows}):
                canvas.dot(x, y + offset, key.colour, is_open=key.mark == "ring", radius=3)
    draw_axis(canvas, scale, bottom, "Absolute standardised difference")
    return canvas.svg(draw_keys(canvas, KEYS.values(), bottom + AXIS_HEIGHT), title)
