import threading

import pytest
from support import FOREVER

from rnnbuild.serving import server_for


@pytest.fixture(scope="session")
def served(built):
    """The site's address, under a sub-path."""
    with server_for(built) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/html"
        server.shutdown()


@pytest.fixture
def visit(browser, built, served):
    """Open a page. Any error, or any request that would leave the site, fails the test."""
    contexts, problems = [], []

    def open_page(name, from_file=False, width=1280, **options):
        base = (built / "html").as_uri() if from_file else served
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        contexts[-1].set_default_timeout(FOREVER * 1000)
        page = contexts[-1].new_page()
        ours = base, "blob:"
        page.on("request", lambda asked: asked.url.startswith(ours) or problems.append(asked.url))
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(f"{base}/{name}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems
