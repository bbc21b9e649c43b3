"""Print a document with Chromium, which makes the pages, their numbers and the bookmarks."""

import io
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import Error, sync_playwright
from pypdf import PdfReader

REMEDY = "install Chromium or Chrome, or set CHROMIUM to the path of its program"

TYPESET = """async () => {
  await window.MathJax?.startup?.promise;
  document.body.getBoundingClientRect(); // a font is fetched only once the layout needs it
  await document.fonts.ready;
}"""

WRITE_PAGE_NUMBERS = """pages => {
  for (const slot of document.querySelectorAll("[data-page-of]"))
    slot.textContent = pages[slot.dataset.pageOf];
}"""


def find_chromium() -> str:
    """The headless shell comes first: it is Chromium without its windows, and twice as fast."""
    first = os.environ.get("CHROMIUM", "chromium-headless-shell")
    for name in first, "chromium", "chromium-browser", "google-chrome":
        if path := shutil.which(name):
            return path
    raise FileNotFoundError(f"Chromium was not found: {REMEDY}")


def printed(document: str) -> bytes:
    """The PDF of a document. An element with `data-page-of` gets the page number of that id."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "book.html")
        file.write_text(document, encoding="utf-8")
        try:
            page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
            page.emulate_media(media="print")
            page.goto(file.as_uri(), timeout=0)
            page.evaluate(TYPESET)
            return _with_page_numbers(page)
        except Error as error:
            reason = error.message.splitlines()[0]
            raise OSError(f"Chromium could not print ({reason}): {REMEDY}") from None


def _with_page_numbers(page: Any) -> bytes:
    """CSS cannot ask Chromium which page an element is on, so a first print finds that out."""
    options = {"prefer_css_page_size": True, "print_background": True}
    pages = _pages_of_anchors(page.pdf(**options))
    page.evaluate(WRITE_PAGE_NUMBERS, pages)
    final: bytes = page.pdf(**options, outline=True, tagged=True)
    if _pages_of_anchors(final) != pages:
        raise ValueError("the page numbers moved the text: give them a fixed width in pdf.css")
    return final


def _pages_of_anchors(pdf: bytes) -> dict[str, int]:
    reader = PdfReader(io.BytesIO(pdf))
    numbers = {page.indirect_reference: number for number, page in enumerate(reader.pages, 1)}
    return {
        name.removeprefix("/"): numbers[destination.raw_get("/Page")]
        for name, destination in reader.named_destinations.items()
    }
