import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from support import FOREVER, ROOT

NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# A test runs the page's Python for seconds, too short for V8's second compiler to repay its cost.
COMPILE_ONCE = "--js-flags=--no-wasm-dynamic-tiering --no-wasm-tier-up"

# At the default threshold, the tests that draw spend a tenth of their time collecting garbage.
gc.set_threshold(50_000)


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("slow")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """One worker starts the build at once, and the others have work until it is done."""
    need_it = [item for item in items if "built" in item.fixturenames]
    others = [item for item in items if "built" not in item.fixturenames]
    items[:] = need_it[:1] + others + need_it[1:]


@pytest.fixture(scope="session")
def built(tmp_path_factory, worker_id):
    """The book, built once for all workers. Returns the folder with html/ and executed/."""
    own = tmp_path_factory.getbasetemp()
    errors = (own if worker_id == "master" else own.parent) / "errors of the build"
    with FileLock(errors.with_suffix(".lock")):
        if not errors.exists():
            program = Path(sys.executable).with_name("jupyter-book")
            command = [program, "build", ".", "--warningiserror", "--nitpick", "--keep-going"]
            done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
            errors.write_text(f"It failed.\n{done.stderr}" if done.returncode else "", "utf-8")
    assert not errors.read_text("utf-8")
    return ROOT / "_build"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    from rnnbuild.pdf.chromium import find_chromium

    try:
        path = find_chromium()
    except FileNotFoundError as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))
    expect.set_options(timeout=FOREVER * 1000)
    with sync_playwright() as playwright:
        flags = [NO_OTHER_HOST, COMPILE_ONCE]
        yield (chromium := playwright.chromium.launch(executable_path=path, args=flags))
        chromium.close()
