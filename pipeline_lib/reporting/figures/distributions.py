"""Histograms of propensities, of doses before and after a policy, and of its density ratio."""

from collections.abc import Iterator

from pipeline_lib.findings import Records
from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.blocks import Figure
from pipeline_lib.reporting.chapter import Chapter
from pipeline_lib.reporting.drawing.canvas import BLUE, MUTED, ORANGE, Point
from pipeline_lib.reporting.drawing.plot import Axis, Key, Plot
from pipeline_lib.reporting.text import named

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
        axis = Axis(f"Propensity of {phrases.target(chapter, arm)}", (0, 1))
        yield Figure("overlap", caption, _histogram(axis, series, caption))


def doses(chapter: Chapter) -> Iterator[Figure]:
    for (quantity, policy, column), rows in chapter.grouped(
        "histograms", "quantity", "target", "column"
    ).items():
        if quantity == "propensity" or not chapter.is_drawn(rows[0]):
            continue
        span = rows[0]["low"], rows[-1]["high"]
        if quantity == "ratio":
            caption = f"The density ratio of policy {named(policy)}: the weight that each row gets."
            series = [(Key("", BLUE, "area", 0.6), rows)]
            yield Figure("ratio", caption, _histogram(Axis("Density ratio", span), series, caption))
            continue
        observed, assigned = (
            [row for row in rows if row["series"] == name] for name in ("observed", "assigned")
        )
        series = [
            (Key("Observed", MUTED, "area"), observed),
            (Key(f"Under {named(policy)}", BLUE, "line"), assigned),
        ]
        labels = enumerate(chapter.layout.variable(column).labels)
        ticks = {float(code): named(label) for code, label in labels if span[0] < code < span[1]}
        caption = f"The distribution of {named(column)} before and after policy {named(policy)}."
        yield Figure("dose", caption, _histogram(Axis(named(column), span, ticks=ticks), series, caption))


def _histogram(axis: Axis, series: Series, title: str) -> str:
    tallest = max(100 * row["share"] for _, rows in series for row in rows)
    plot = Plot(axis, Axis("Share of rows, %", (0, 1.05 * tallest)))
    for key, rows in series:
        plot.draw(_outline(rows), key)
    return plot.svg(list(dict.fromkeys(key for key, _ in series if key.label)), title)


def _outline(bars: Records) -> list[Point]:
    tops = [(bar[side], 100 * bar["share"]) for bar in bars for side in ("low", "high")]
    return [(bars[0]["low"], 0), *tops, (bars[-1]["high"], 0)]
