"""A panel with two axes and a key."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pipeline_lib.reporting.drawing.canvas import DASHED, FAINT, MUTED, Canvas, Point, text_width
from pipeline_lib.reporting.drawing.scales import Scale, Span, Ticks

LINE_HEIGHT = 18
AXIS_HEIGHT = 44  # of a horizontal axis, with its ticks and title
SWATCH = 22


@dataclass(frozen=True)
class Key:
    label: str
    colour: str
    mark: Literal["line", "dashed", "area", "dot", "ring"]
    opacity: float = 0.3  # of an area


@dataclass(frozen=True)
class Axis:
    title: str
    span: Span
    is_log: bool = False
    ticks: Ticks | None = None  # by default, round values


def draw_axis(canvas: Canvas, scale: Scale, y: float, title: str, ticks: Ticks | None = None) -> None:
    left, right = scale.pixels
    canvas.line([(left, y), (right, y)], MUTED)
    ticks = ticks or scale.spaced_ticks()
    for value, label in ticks.items():
        x, room = scale(value), (right - left) / max(len(ticks) - 1, 1)
        canvas.line([(x, y), (x, y + 4)], MUTED)
        x = _inside(canvas, x, min(text_width(label), room))
        canvas.text(x, y + 14, label, room, anchor="middle", fill=MUTED)
    room = canvas.width - 8
    x = _inside(canvas, (left + right) / 2, min(text_width(title), room))
    canvas.text(x, y + 33, title, room, anchor="middle")


def _inside(canvas: Canvas, middle: float, width: float) -> float:
    """The nearest place where a centred text is not cut off."""
    return max(min(middle, canvas.width - width / 2 - 1), width / 2 + 1)


def draw_keys(canvas: Canvas, keys: Iterable[Key], top: float) -> float:
    """Returns the bottom of the last line of keys."""
    x, y = 4.0, top + LINE_HEIGHT / 2
    for key in keys:
        room = min(text_width(key.label), canvas.width - SWATCH - 8)
        if x > 4 and x + SWATCH + room > canvas.width:
            x, y = 4.0, y + LINE_HEIGHT
        if key.mark == "area":
            canvas.add("rect", x=x, y=y - 5, width=16, height=10, fill=key.colour, fill_opacity=key.opacity)
        elif key.mark in ("dot", "ring"):
            canvas.dot(x + 11, y, key.colour, is_open=key.mark == "ring")
        else:
            dashes = DASHED if key.mark == "dashed" else "none"
            canvas.line([(x, y), (x + 17, y)], key.colour, stroke_width=1.6, stroke_dasharray=dashes)
        canvas.text(x + SWATCH, y, key.label, room, fill=MUTED)
        x += SWATCH + room + 14
    return y + LINE_HEIGHT / 2


class Plot:
    """Points are given in the axes' own units. The vertical axis's title stands level, above it."""

    def __init__(self, horizontal: Axis, vertical: Axis, height: float = 170) -> None:
        self.canvas, self._horizontal = Canvas(), horizontal
        top, right = 28, self.canvas.width - 12
        self.y = Scale(vertical.span, (top + height, top), vertical.is_log)
        ticks = self.y.ticks(5)
        left = max([20, *map(text_width, ticks.values())]) + 10
        self.x = Scale(horizontal.span, (left, right), horizontal.is_log)
        self.canvas.text(2, 9, vertical.title, self.canvas.width - 4)
        for value, label in ticks.items():
            self.canvas.line([(left, self.y(value)), (right, self.y(value))], FAINT)
            self.canvas.text(left - 6, self.y(value), label, left, anchor="end", fill=MUTED)

    def placed(self, points: Iterable[Point]) -> list[Point]:
        return [(self.x(x), self.y(y)) for x, y in points]

    def draw(self, points: Sequence[Point], key: Key) -> None:
        placed = self.placed(points)
        if key.mark == "area":
            self.canvas.area(placed, key.colour, key.opacity)
        elif key.mark in ("dot", "ring"):
            for x, y in placed:
                self.canvas.dot(x, y, key.colour, is_open=key.mark == "ring")
        else:
            dashes = DASHED if key.mark == "dashed" else "none"
            self.canvas.line(placed, key.colour, stroke_width=1.5, stroke_dasharray=dashes)

    def svg(self, keys: Sequence[Key], title: str) -> str:
        bottom = self.y.pixels[0]
        draw_axis(self.canvas, self.x, bottom, self._horizontal.title, self._horizontal.ticks)
        bottom += AXIS_HEIGHT
        return self.canvas.svg(draw_keys(self.canvas, keys, bottom) if keys else bottom, title)
