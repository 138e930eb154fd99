"""Forest plots. Effects share an axis only if they share an outcome, a scale and a confidence level."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from pipeline_lib.reporting import phrases
from pipeline_lib.reporting.blocks import Figure
from pipeline_lib.reporting.chapter import Chapter, Row, has_number, is_ratio, no_effect
from pipeline_lib.reporting.drawing.canvas import (
    BLUE,
    DASHED,
    FAINT,
    INK,
    MUTED,
    ORANGE,
    PANEL_WIDTH,
    Canvas,
    text_width,
)
from pipeline_lib.reporting.drawing.plot import AXIS_HEIGHT, draw_axis
from pipeline_lib.reporting.drawing.scales import Scale, Span, span_of
from pipeline_lib.reporting.text import named

MOST_LINES = 30  # of one figure, so that it fits a printed page
PAGE_WIDTH = 820
ROW_HEIGHT, INDENT = 22, 12
REACH = 2  # an interval is cut where it passes the others by this many times their range
FLAGGED = "\N{DAGGER}"


@dataclass(frozen=True)
class Line:
    chapter: Chapter
    effect: Row  # in everyone
    row: Row  # the same, or in a subgroup

    @property
    def is_overall(self) -> bool:
        return self.row is self.effect

    def value(self, column: str) -> float:
        return self.row[column] * self.chapter.unit(self.row)


def forests(chapters: list[Chapter]) -> Iterator[Figure]:
    """Across analyses. Subgroups that would crowd a plot are left to `subgroup_forests`."""
    crowded = set(filter(_has_many_subgroups, chapters))
    for lines in _by_axis(chapters):
        kept = [line for line in lines if line.is_overall or line.chapter not in crowded]
        yield from _figures("forest", kept, has_headings=len(chapters) > 1)


def subgroup_forests(chapter: Chapter) -> Iterator[Figure]:
    if _has_many_subgroups(chapter):
        for lines in _by_axis([chapter]):
            yield from _figures("subgroups", lines, has_headings=False)


def _has_many_subgroups(chapter: Chapter) -> bool:
    groups = len(chapter.grouped("estimates", "group")) - 1
    return groups * sum(map(chapter.is_drawn, chapter.effects)) > MOST_LINES / 2


def _by_axis(chapters: list[Chapter]) -> list[list[Line]]:
    axes: dict[tuple[str, str], list[Line]] = {}
    for chapter in chapters:
        for effect in chapter.effects:
            if chapter.is_drawn(effect):
                lines = axes.setdefault((phrases.scale(chapter, effect), chapter.level), [])
                lines += [Line(chapter, effect, row) for row in (effect, *chapter.subgroups(effect))]
    return list(axes.values())


def _figures(kind: str, lines: list[Line], has_headings: bool) -> Iterator[Figure]:
    if not any(has_number(line.row) for line in lines):
        return
    chapter, span = lines[0].chapter, _span(lines)
    size = ceil(len(lines) / ceil(len(lines) / MOST_LINES))
    for start in range(0, len(lines), size):
        part = lines[start : start + size]
        caption = f"{phrases.scale(chapter, part[0].row)}, with {chapter.level} confidence intervals"
        caption += ", continued." if start else "."
        if any(line.row["flags"] for line in part):
            caption += f" {FLAGGED} Flagged: see the table of estimates."
        wide, narrow = (
            _Forest(part, span, width).svg(has_headings, caption) for width in (PAGE_WIDTH, PANEL_WIDTH)
        )
        yield Figure(kind, caption, wide, narrow)


def _span(lines: list[Line]) -> Span:
    """One wild subgroup must not flatten the rest."""
    is_log, null = is_ratio(lines[0].row), no_effect(lines[0].row)
    ends = [
        (line, line.value(end)) for line in lines if has_number(line.row) for end in ("ci_low", "ci_high")
    ]
    core = [
        null,
        *(line.value("estimate") for line in lines),
        *(end for line, end in ends if line.is_overall),
    ]
    low, high = span_of(core, is_log=is_log, margin=REACH)
    return span_of([*core, *(min(max(end, low), high) for _, end in ends)], is_log=is_log)


class _Forest:
    """Labels, intervals and numbers stand side by side; on a phone each interval goes under its label."""

    def __init__(self, lines: list[Line], span: Span, width: float) -> None:
        self.lines, self.canvas, self.y = lines, Canvas(width), ROW_HEIGHT / 2
        self.is_stacked = width < PAGE_WIDTH
        self.numbers = [
            line.chapter.with_interval(line.row) + f" {FLAGGED}" * bool(line.row["flags"]) for line in lines
        ]
        self.number_room = min(max(map(text_width, self.numbers)), width / 2)
        self.label_room = width - self.number_room - 20 if self.is_stacked else 0.32 * width
        pixels = (
            (14, width - 14)
            if self.is_stacked
            else (self.label_room + 16, width - max(self.number_room + 24, 170))
        )
        self.scale = Scale(span, pixels, is_ratio(lines[0].row))

    def svg(self, has_headings: bool, title: str) -> str:
        previous = None
        for line, numbers in zip(self.lines, self.numbers, strict=True):
            chapter = line.chapter
            if has_headings and (previous is None or chapter is not previous.chapter):
                if previous:
                    self.canvas.line([(0, self.y - 8), (self.canvas.width, self.y - 8)], FAINT)
                    self.y += 6
                self._label(named(chapter.name), 0, self.label_room, font_weight="bold")
                self.y += ROW_HEIGHT - 2
            if previous is None and not line.is_overall:
                self._label(phrases.effect(chapter, line.effect), 0, self.label_room)
                self.y += ROW_HEIGHT
            self._line(line, numbers)
            previous = line
        first, bottom = self.lines[0], self.y - 6
        null = self.scale(no_effect(first.row))
        if not self.is_stacked:
            self.canvas.line([(null, 2), (null, bottom)], MUTED, stroke_dasharray=DASHED)
        axis = phrases.scale(first.chapter, first.row) + " (log scale)" * self.scale.is_log
        draw_axis(self.canvas, self.scale, bottom, axis)
        return self.canvas.svg(bottom + AXIS_HEIGHT, title)

    def _label(self, text: str, indent: float, room: float, **style: str) -> None:
        self.canvas.text(2 + indent, self.y, text, room - indent, **style)

    def _line(self, line: Line, numbers: str) -> None:
        ink, canvas = INK if line.is_overall else MUTED, self.canvas
        label = phrases.subgroup(line.chapter, line.row) or phrases.effect(line.chapter, line.row)
        self._label(label, INDENT * (not line.is_overall), self.label_room, fill=ink)
        canvas.text(canvas.width - 2, self.y, numbers, self.number_room, anchor="end", fill=ink)
        if has_number(line.row):
            if self.is_stacked:
                self.y += 16
                null = self.scale(no_effect(line.row))
                canvas.line([(end, self.y) for end in self.scale.pixels], FAINT)
                canvas.line([(null, self.y - 6), (null, self.y + 6)], MUTED)
            self._interval(line)
        self.y += ROW_HEIGHT

    def _interval(self, line: Line) -> None:
        colour, y, (low, high) = ORANGE if line.row["flags"] else BLUE, self.y, self.scale.span
        ends = line.value("ci_low"), line.value("ci_high")
        self.canvas.line(
            [(self.scale(end), y) for end in ends], colour, stroke_width=2 if line.is_overall else 1.2
        )
        for end, side in zip(ends, (1, -1), strict=True):
            if not low <= end <= high:
                x = self.scale(end)
                self.canvas.area([(x - side, y), (x + 6 * side, y - 4), (x + 6 * side, y + 4)], colour)
        radius = 4 if line.is_overall else 3
        self.canvas.dot(
            self.scale(line.value("estimate")), y, colour, is_open=not line.is_overall, radius=radius
        )
