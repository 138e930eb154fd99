"""An SVG document. ElementTree writes it, so text in it stays text."""

from collections.abc import Iterable
from functools import cache
from unicodedata import combining, east_asian_width
from xml.etree.ElementTree import Element, SubElement, tostring

from pipeline_lib.reporting.text import plain

INK, MUTED, FAINT, PAPER = "#1d2329", "#5d6771", "#e1e5e9", "#ffffff"
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"  # of Okabe and Ito's palette
FONT_SIZE = 12
BOLD_WIDENING = 1.15
PANEL_WIDTH = 400  # two fit side by side on the page, and one on a phone
DASHED = "4 3"
EMS = {" .,:;'|/ijlI": 0.33, "()[]-!ftr": 0.41, "_csz": 0.54, "w&#+=<>~^\N{MINUS SIGN}": 0.84, "MWm@%…": 1.0}

Point = tuple[float, float]
Style = str | float


def text_width(text: str) -> float:
    """The reader's machine picks the font, so this allows for a wide one, such as DejaVu Sans."""
    return FONT_SIZE * sum(map(_ems, plain(text)))


@cache
def _ems(character: str) -> float:
    if combining(character):
        return 0.0
    if east_asian_width(character) in "WF":
        return 1.0
    listed = (ems for characters, ems in EMS.items() if character in characters)
    return next(listed, 0.76 if character.isupper() or not character.isascii() else 0.64)


def shortened(text: str, width: float) -> str:
    """Cut in the middle, because long names tend to differ at their ends."""
    if text_width(text) <= width:
        return text
    text, kept = plain(text), min(len(text) // 2, int(width / 6))
    while kept > 1 and text_width(f"{text[:kept]}…{text[-kept:]}") > width:
        kept -= 1
    return f"{text[:kept]}…{text[-kept:]}"


class Canvas:
    def __init__(self, width: float = PANEL_WIDTH) -> None:
        self.width = width
        font = {"font-family": "Helvetica, Arial, sans-serif", "font-size": str(FONT_SIZE)}
        self._root = Element("svg", font, xmlns="http://www.w3.org/2000/svg", role="img")
        self._title = SubElement(self._root, "title")
        self.add("rect", width="100%", height="100%", fill=PAPER)

    def add(self, tag: str, **attributes: Style) -> Element:
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 2):g}"
            for name, value in attributes.items()
        }
        return SubElement(self._root, tag, written)

    def line(self, points: Iterable[Point], colour: str = INK, **style: Style) -> None:
        self.add("polyline", points=_path(points), fill="none", stroke=colour, **style)

    def area(self, points: Iterable[Point], colour: str, opacity: float = 1.0) -> None:
        self.add("polygon", points=_path(points), fill=colour, fill_opacity=opacity)

    def dot(self, x: float, y: float, colour: str, *, is_open: bool = False, radius: float = 3.2) -> None:
        self.add(
            "circle", cx=x, cy=y, r=radius, fill=PAPER if is_open else colour, stroke=colour, stroke_width=1.3
        )

    def text(
        self,
        x: float,
        y: float,
        text: str,
        room: float,
        *,
        anchor: str = "start",
        fill: str = INK,
        **style: Style,
    ) -> None:
        """Centred on `y`, and no wider than `room`."""
        element = self.add("text", x=x, y=y + FONT_SIZE / 3, text_anchor=anchor, fill=fill, **style)
        element.text = plain(shortened(text, room / (BOLD_WIDENING if "font_weight" in style else 1)))

    def svg(self, height: float, title: str) -> str:
        self._title.text = plain(title)
        size = {
            "width": f"{self.width:g}",
            "height": f"{height:g}",
            "viewBox": f"0 0 {self.width:g} {height:g}",
        }
        self._root.attrib.update(size)
        return tostring(self._root, encoding="unicode")


def _path(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
