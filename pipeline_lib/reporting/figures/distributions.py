"""Histograms of propensities, of doses before and after a policy, and of its density ratio."""

from collections.abc import Iterator

from pipeline_lib.findings import Records
from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.blocks import Figure
from pipeline_lib.reporting.chapter import Chapter
from pipeline_lib.reporting.drawing.canvas import BLUE, MUTED, ORANGE, Point
from pipeline_lib.reporting.drawing.plot import Axis, Key, Plot
from pipeline_lib.reporting.drawing.scales import Span
from pipeline_lib.reporting.text import named

TAILS = "Any far tail is counted in the end bar."

Series = list[tuple[Key, Records]]


def propensities(chapter: Chapter) -> Iterator[Figure]:
    """Of two arms only one is drawn, since the other's propensity is its mirror image."""
    arms, references = chapter.layout.arms, {row["reference"] for row in chapter.effects}
    for arm in [arm for arm in arms if arm not in references][-1:] if len(arms) == 2 else arms:
        bars = {
            one: chapter.rows("histograms", quantity="propensity", target=arm, series=one) for one in arms
        }
        if not bars[arm]:
            continue
        others = [one for one in arms if one != arm]
        other = phrases.target(chapter, others[0]) if len(others) == 1 else "another arm (a line for each)"
        series = [(Key(f"Rows with {phrases.target(chapter, arm)}", BLUE, "area", 0.4), bars[arm])]
        series += [(Key(f"Rows with {other}", ORANGE, "line"), bars[one]) for one in others]
        caption = f"Overlap: the estimated chance of {phrases.target(chapter, arm)}, by the arm received."
        highest = max(bar["high"] for rows in bars.values() for bar in rows if bar["share"])
        axis = Axis(f"Propensity of {phrases.target(chapter, arm)}", (0, min(1.5 * highest, 1)))
        yield Figure("overlap", caption, _histogram(axis, series, caption))


def doses(chapter: Chapter) -> Iterator[Figure]:
    for policy in chapter.targets:
        ratios = chapter.rows("histograms", quantity="ratio", target=policy)
        if ratios and chapter.is_drawn(ratios[0]):
            yield from (_dose(chapter, policy, column) for column in chapter.targets[policy].moves)
            caption = f"The density ratio of policy {named(policy)}: the weight that each row gets. {TAILS}"
            axis = Axis("Density ratio", _span(ratios))
            yield Figure("ratio", caption, _histogram(axis, [(Key("", BLUE, "area", 0.6), ratios)], caption))


def _dose(chapter: Chapter, policy: str, column: str) -> Figure:
    keys = {
        "observed": Key("Observed", MUTED, "area"),
        "assigned": Key(f"Under {named(policy)}", BLUE, "line"),
    }
    series = [
        (key, chapter.rows("histograms", quantity="dose", target=policy, column=column, series=name))
        for name, key in keys.items()
    ]
    low, high = _span(series[0][1])
    labels = enumerate(chapter.layout.variable(column).labels)
    axis = Axis(
        named(column), (low, high), ticks={code: named(label) for code, label in labels if low < code < high}
    )
    caption = f"The distribution of {named(column)} before and after policy {named(policy)}."
    if not chapter.layout.variable(column).labels:
        caption += f" {TAILS}"
    return Figure("dose", caption, _histogram(axis, series, caption))


def _span(bars: Records) -> Span:
    return bars[0]["low"], bars[-1]["high"]


def _histogram(axis: Axis, series: Series, title: str) -> str:
    tallest = max(100 * row["share"] for _, rows in series for row in rows)
    plot = Plot(axis, Axis("Share of rows, %", (0, 1.05 * tallest)))
    for key, rows in series:
        plot.draw(_outline(rows), key)
    return plot.svg(list(dict.fromkeys(key for key, _ in series if key.label)), title)


def _outline(bars: Records) -> list[Point]:
    tops = [(bar[side], 100 * bar["share"]) for bar in bars for side in ("low", "high")]
    return [(bars[0]["low"], 0), *tops, (bars[-1]["high"], 0)]
