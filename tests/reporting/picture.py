"""Draws the README's picture: python -m tests.reporting.picture results/report.html docs/report.png"""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.reporting.chromium import find_chromium

WIDTH, MARGIN = 920, 16
COLOURS, MOST_BYTES = 128, 150_000


def draw(report, picture):
    """From the top of the page to the end of its first forest plot."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(playwright), args=["--disable-lcd-text"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 2000}, device_scale_factor=1.5)
        page.goto(report.resolve().as_uri())
        box = page.locator("#forest figure").first.bounding_box()
        clip = {"x": 0, "y": MARGIN, "width": WIDTH, "height": box["y"] + box["height"]}
        image = Image.open(io.BytesIO(page.screenshot(clip=clip)))
    image.convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(picture, optimize=True)
    if (size := picture.stat().st_size) > MOST_BYTES:
        sys.exit(f"{picture} takes {size:,} bytes, and the limit is {MOST_BYTES:,}")


if __name__ == "__main__":
    draw(*map(Path, sys.argv[1:]))
