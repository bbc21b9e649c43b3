"""Time "Edit and run" in Chromium, from a local server, for benchmark.py."""

import threading
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from rnnbuild.pdf.chromium import find_chromium
from rnnbuild.serving import server_for


def click_to_output(site: Path) -> dict[str, float]:
    """The seconds for the first cell of a chapter, with nothing cached, and for the cell after."""
    with server_for(site) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/increment-bound.html")
        took = {}
        for number, click in enumerate(["first", "next"]):
            start = time.perf_counter()
            page.get_by_text("Edit and run").first.click()
            page.locator(".rc-output pre").nth(number).wait_for(timeout=120_000)
            took[click] = time.perf_counter() - start
        server.shutdown()
    return took
