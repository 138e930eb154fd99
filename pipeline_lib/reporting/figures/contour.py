"""How far an omitted confounder of each strength could move an estimate towards the null."""

from collections.abc import Iterator

import numpy as np

from pipeline_lib.inference.sensitivity import bias_factor
from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.blocks import Figure
from pipeline_lib.reporting.chapter import Chapter, Row
from pipeline_lib.reporting.drawing.canvas import BLUE, INK, MUTED, ORANGE, PAPER, Point, text_width
from pipeline_lib.reporting.drawing.plot import Axis, Key, Plot
from pipeline_lib.reporting.drawing.scales import round_values
from pipeline_lib.reporting.rounding import exact
from pipeline_lib.reporting.text import named

SHARES = (0.05, 1.0)  # the least and the most that the axes reach
LAST_TREATMENT_SHARE = 0.99  # at 1 the bias has no bound
POINTS = 60


def contours(chapter: Chapter) -> Iterator[Figure]:
    for row in chapter.rows("sensitivity"):
        if row["bias_scale"] > 0 and chapter.is_drawn(row):
            side = "lower" if row["estimate"] > chapter.analysis.sensitivity.null_effect else "upper"
            units = ", in percentage points," * chapter.layout.is_binary
            caption = (
                f"The {side} bound on the effect of {phrases.effect(chapter, row)}{units} "
                "under an omitted confounder of each strength."
            )
            yield Figure("sensitivity", caption, _contour(chapter, row, caption))


def equal_bias(bias: float, scale: float, correlation: float, reach: float) -> list[Point]:
    """The treatment and outcome shares, up to `reach`, at which a confounder causes this bias."""
    odds = (bias / (scale * correlation)) ** 2 / reach
    start, stop = odds / (1 + odds), min(reach, LAST_TREATMENT_SHARE)
    if not 0 < start < stop:
        return []
    treatment = np.geomspace(start, stop, POINTS)
    outcome = (bias / (scale * bias_factor(1.0, treatment, correlation))) ** 2
    return list(zip(treatment.tolist(), outcome.tolist(), strict=True))


def _contour(chapter: Chapter, row: Row, title: str) -> str:
    settings, unit = chapter.analysis.sensitivity, chapter.unit(row)
    assumed = settings.treatment_share, settings.outcome_share
    benchmarks = chapter.about("benchmarks", row)
    marks = [(found["treatment_share"], found["outcome_share"]) for found in benchmarks]
    furthest = max(row["robustness_value"], *assumed, *(share for mark in marks for share in mark))
    reach = float(np.clip(1.6 * furthest, *SHARES))
    plot = Plot(
        Axis("Variation in the weights explained, %", (0, 100 * reach)),
        Axis("Residual outcome variance explained, %", (0, 100 * reach)),
        height=220,
    )
    estimate, scale, null = unit * row["estimate"], unit * row["bias_scale"], unit * settings.null_effect
    sign = -1 if estimate > null else 1
    # Bias grows without end towards the far corner, where levels would crowd.
    worst = estimate + sign * scale * bias_factor(reach, min(reach, 0.5), settings.correlation)
    low, high = sorted((estimate + (worst - estimate) / 20, worst))
    levels = round_values(low, high, 8)
    keys = [Key(f"Bound reaches {exact(null)}", ORANGE, "dashed"), Key("Assumed confounder", INK, "dot")]

    def in_percent(points: list[Point]) -> list[Point]:
        return [(100 * treatment, 100 * outcome) for treatment, outcome in points]

    for bound, label in (levels | {null: exact(null)}).items():
        if line := in_percent(equal_bias(abs(bound - estimate), scale, settings.correlation, reach)):
            if bound == null:
                plot.draw(line, keys[0])
            else:
                plot.canvas.line(plot.placed(line), MUTED, stroke_width=0.7)
            # Labels follow a ray above the diagonal, clear of the confounders that lie along it.
            place = min(line, key=lambda point: abs(point[1] - 1.4 * point[0]))
            _label(plot, place, label, ORANGE if bound == null else MUTED)
    plot.draw(in_percent([assumed]), keys[1])
    for number, (found, mark) in enumerate(zip(benchmarks, in_percent(marks), strict=True), 1):
        numbered = len(benchmarks) > 1
        keys.append(
            Key(
                f"{f'{number}: as' if numbered else 'As'} strong as {named(found['covariates'])}",
                BLUE,
                "ring",
            )
        )
        plot.draw([mark], keys[-1])
        if numbered:
            plot.canvas.text(plot.x(mark[0]) + 6, plot.y(mark[1]) - 6, str(number), 30, fill=BLUE)
    return plot.svg(keys, title)


def _label(plot: Plot, point: Point, text: str, colour: str) -> None:
    width, y = text_width(text), plot.y(point[1])
    x = min(max(plot.x(point[0]), plot.x.pixels[0] + width / 2 + 2), plot.x.pixels[1] - width / 2)
    plot.canvas.add("rect", x=x - width / 2 - 2, y=y - 6, width=width + 4, height=12, fill=PAPER)
    plot.canvas.text(x, y, text, width, anchor="middle", fill=colour)
