"""The page in a real browser."""

import pytest
from playwright.sync_api import sync_playwright

from tests.reporting.chromium import find_chromium

PHONE, DESKTOP, A4_TEXT = 360, 1400, 672  # widths in pixels

OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
CUT_OFF = """[...document.querySelectorAll("svg text")].filter(text => {
    const box = text.getBoundingClientRect(), frame = text.closest("svg").getBoundingClientRect();
    const beyond = Math.max(frame.left - box.left, box.right - frame.right, box.bottom - frame.bottom);
    return box.width && beyond > 1;
}).map(text => text.textContent)"""
BROKEN_LINKS = """[...document.links].map(link => link.getAttribute("href"))
    .filter(href => !document.getElementById(href.slice(1)))"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if not (path := find_chromium(playwright)):
            pytest.skip("no Chromium is installed; `playwright install chromium` adds one")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        yield context.new_page()


def saved(reported, folder):
    path = folder / "report.html"
    path.write_text(reported.page, encoding="utf-8")
    return path.as_uri()


def test_the_page_stands_alone_and_fits_a_phone_a_desktop_and_paper(reported, page, tmp_path):
    events, address = [], saved(reported, tmp_path)
    page.on("request", lambda request: events.append(request.url))
    for kind in "console", "pageerror", "dialog":
        page.on(kind, lambda event: events.append(event))
    page.goto(address)
    assert page.evaluate(BROKEN_LINKS) == []
    page.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")
    for media, width in ("screen", DESKTOP), ("screen", PHONE), ("print", A4_TEXT):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(OVERFLOW) == 0, (media, width)
        assert page.evaluate(CUT_OFF) == [], (media, width)
    assert events == [address]


def test_what_is_folded_on_screen_is_open_in_print(extreme, page, tmp_path):
    page.goto(saved(extreme, tmp_path))
    is_shown = "document.querySelector('details .statement').checkVisibility()"
    assert not page.evaluate(is_shown)
    page.emulate_media(media="print")
    assert page.evaluate(is_shown)
