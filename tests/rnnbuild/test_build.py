import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import nbformat
import psutil
import pytest
from support import FOREVER, ROOT, read

from rnnbuild import fingerprint
from rnnbuild.command import build
from rnnbuild.contents import code_folders
from rnnbuild.execute import BuildError, execute
from rnnbuild.publish import publish
from rnnbuild.rendering import for_rendering


def notebook(path, *sources, text="# Title"):
    cells = [nbformat.v4.new_markdown_cell(text), *map(nbformat.v4.new_code_cell, sources)]
    cells[1].metadata.tags = ["parameters"]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


def folder(path, **files):
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    return path


def contents(path):
    files = (p for p in path.rglob("[!.]*") if p.is_file())
    return {p.relative_to(path).as_posix(): p.read_text() for p in files}


@pytest.fixture
def last_site(tmp_path):
    publish(folder(tmp_path / "stage" / "fresh", **{"index.html": "good"}), tmp_path / "html")
    return tmp_path / "html"


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_figure_that_cannot_be_drawn_at_one_setting_fails_its_page(tmp_path):
    code = (
        "from rnncount.show import *\nlive(lambda k: str(1 / k), '', '', k=Choice('k', [0, 1], 1))"
    )
    page = notebook(tmp_path / "book" / "page.ipynb", code)
    with pytest.raises(BuildError, match="ZeroDivisionError"):
        execute({"page": page}, tmp_path / "out", cache=False)


def test_a_failing_cell_is_named_and_the_last_site_stays(tmp_path, last_site):
    notebook(tmp_path / "book" / "broken.ipynb", "x = 0", "1 / x")
    folder(tmp_path, **{"_toc.yml": "root: broken"})
    shutil.copy(ROOT / "_config.yml", tmp_path)
    shutil.copy(ROOT / "tools/this_checkout.py", folder(tmp_path, **{"tools/empty": ""}) / "tools")
    with pytest.raises(SystemExit, match=r"(?s)chapter broken failed in cell 3.*ZeroDivisionError"):
        build(tmp_path, tmp_path)
    assert contents(last_site) == {"index.html": "good"}


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send these signals to a process")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_build_leaves_the_last_site_and_no_kernel(name, checkout, last_site):
    for page in "lesson", "other":
        endless = f"open('../{page} runs', 'w').close()\nimport time\ntime.sleep({2 * FOREVER})"
        notebook(checkout / "book" / f"{page}.ipynb", endless)
    with (checkout / "_toc.yml").open("a") as toc:
        toc.write("\n- file: other")
    command = [sys.executable, "-m", "rnncount", "build", last_site.parent]
    options = {
        "cwd": checkout,
        "env": os.environ | {"PYTHONPATH": os.pathsep.join(code_folders(checkout))},
        # A shell's background job ignores Ctrl-C, and would hand that down.
        "preexec_fn": partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    }
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        while len(list(checkout.glob("* runs"))) < 2:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        kernels = process.children()
        process.send_signal(signal.Signals[name])
        assert "Traceback" not in process.stderr.read()
    deadline = time.monotonic() + FOREVER
    while any(map(is_alive, kernels)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert len(kernels) == 2 and process.returncode
    assert contents(last_site) == {"index.html": "good"}


def test_publishing_drops_old_pages_and_keeps_the_readers_files(tmp_path, last_site):
    folder(last_site, CNAME="mine", **{"_static/mine.css": "mine"})
    for page in "second", "third":
        publish(folder(tmp_path / page / "fresh", **{f"_static/{page}": page}), last_site)
    assert contents(last_site) == {
        "CNAME": "mine",
        "_static/mine.css": "mine",
        "_static/third": "third",
    }


def test_ctrl_c_in_the_middle_of_the_swap_leaves_the_last_site(tmp_path, last_site, monkeypatch):
    fresh, rename = folder(tmp_path / "next" / "fresh", **{"index.html": "new"}), Path.rename

    def interrupted(path, target):
        if path == fresh:
            assert not last_site.exists()
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(fresh, last_site)
    assert contents(last_site) == {"index.html": "good"}


@pytest.mark.parametrize("name", ["html/index.html", "executed/counter.ipynb"])
def test_a_readers_file_is_never_overwritten(name, tmp_path):
    folder(tmp_path, **{name: "mine"})
    with pytest.raises(SystemExit, match="move it"):
        build(ROOT, tmp_path)
    assert contents(tmp_path) == {name: "mine"}


@pytest.mark.slow
def test_the_cache_notices_a_parameter_a_data_file_and_the_library(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "CODE", [folder(tmp_path / "lib", **{"edited.py": ""})])
    page = notebook(tmp_path / "book" / "page.ipynb", "model = '../weights'")

    def started(cache=True):
        return execute({"page": page}, tmp_path / "out", cache)["page"]["metadata"]["papermill"][
            "start_time"
        ]

    runs = [started()]
    assert started() == runs[0]
    for changed in "lib/edited.py", "book/data.json", "weights":
        folder(tmp_path, **{changed: "changed"})
        runs.append(started())
    notebook(page, "model = None")
    assert len({*runs, started(), started(cache=False)}) == 6


def test_a_users_own_python3_kernel_is_not_used(tmp_path, monkeypatch):
    spec = '{"argv": ["false"], "display_name": "elsewhere", "language": "python"}'
    monkeypatch.setenv(
        "JUPYTER_PATH", str(folder(tmp_path, **{"kernels/python3/kernel.json": spec}))
    )
    page = notebook(tmp_path / "book" / "page.ipynb", "import sys; print(sys.executable, end='')")
    execute({"page": page}, tmp_path / "out", cache=False)
    assert read(tmp_path / "out" / "page.ipynb")["cells"][1]["outputs"][0]["text"] == sys.executable


@pytest.fixture
def checkout(tmp_path):
    """A checkout of its own, with a book of five short pages and no claims."""
    root = tmp_path / "a {folder}"
    for name in "lib", "tools", "book/_static":
        # Bytecode saves seconds, but another worker may be half way through writing some.
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("*.pyc.*"))
    for name in "_config.yml", "book/references.bib", "pyproject.toml", "LICENSE":
        shutil.copy(ROOT / name, root / name)
    others = "lesson", "claims", "teaching", "build-record"
    toc = "\n- file: ".join(["format: jb-book\nroot: index\nchapters:", *others])
    folder(root, **{"_toc.yml": toc, "lib/rnncount/book/claims.toml": ""})
    for name in "index", *others:
        notebook(root / "book" / f"{name}.ipynb", "1")
    return root


def run_in(root, program, *arguments):
    """An installed command, which knows nothing of the checkout that it is run in."""
    command = [Path(sys.executable).with_name(program), *arguments]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)


def front_page(root):
    return (root / "_build" / "html" / "index.html").read_text(encoding="utf-8")


JUPYTER_BOOK, RNNCOUNT = ("jupyter-book", "build", "."), ("rnncount", "build")


@pytest.mark.slow
def test_both_commands_build_the_checkouts_own_pages_and_code_alike(checkout):
    with (checkout / "lib" / "rnncount" / "__init__.py").open("a") as library:
        library.write("EDIT = 'my own' + ' edit'\n")
    notebook(checkout / "book" / "index.ipynb", "import rnncount; print(rnncount.EDIT)")
    pages = []
    for command in JUPYTER_BOOK, RNNCOUNT:
        done = run_in(checkout, *command)
        assert done.returncode == 0, done.stderr
        pages.append(front_page(checkout))
    assert "my own edit" in pages[0] and len(set(pages)) == 1
    assert read(checkout / "_build" / "html" / "claims.json") == []
    assert sorted(path.name for path in (checkout / "_build").iterdir()) == ["executed", "html"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "text", "code", "reason"),
    [
        (JUPYTER_BOOK, "# Title", "1 / 0", "chapter index failed in cell 2"),
        ((*JUPYTER_BOOK, "-W", "--keep-going"), "# T\n[a link](nowhere.ipynb)", "1", "nowhere"),
        (RNNCOUNT, "# T\n[a work](bibliography.ipynb#nobody1999)", "1", "nobody1999"),
    ],
)
def test_a_failed_build_says_why_and_leaves_the_last_site(command, text, code, reason, checkout):
    last = folder(checkout / "stage" / "fresh", **{"index.html": "good"})
    (checkout / "_build").mkdir()
    publish(last, checkout / "_build" / "html")
    notebook(checkout / "book" / "index.ipynb", code, text=text)
    done = run_in(checkout, *command)
    assert done.returncode and reason in done.stderr
    assert front_page(checkout) == "good"


@pytest.mark.weekly
def test_repository_links_appear_only_when_an_address_is_given(checkout):
    site = checkout / "_build" / "html"
    done = run_in(checkout, *RNNCOUNT, "--repository", "https://github.com/owner/name.git/")
    assert done.returncode == 0, done.stderr
    assert "mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree/book/index" in front_page(checkout)
    assert "colab.research" not in front_page(checkout)
    button = "https://colab.research.google.com/github/owner/name/blob/colab/lesson.ipynb"
    assert f'href="{button}"' in (site / "lesson.html").read_text(encoding="utf-8")
    assert (site / "_static" / "images" / "logo_colab.png").exists()
    assert [path.name for path in (site / "colab").iterdir()] == ["lesson.ipynb"]
    install, *rest = read(site / "colab" / "lesson.ipynb")["cells"]
    assert '"git+https://github.com/owner/name@main"' in install["source"]
    assert rest == read(checkout / "book" / "lesson.ipynb")["cells"]

    run_in(checkout, *RNNCOUNT)
    lesson = (site / "lesson.html").read_text(encoding="utf-8")
    assert "mybinder.org/v2" not in lesson and "colab.research" not in lesson
    assert not (site / "colab").exists()


def test_a_line_that_is_printed_in_pieces_stays_one_line():
    pieces = [{"name": "stdout", "text": text} for text in ("left ", ["right", "\n"])]
    (cell,) = for_rendering({"cells": [{"cell_type": "code", "outputs": pieces}]})["cells"]
    assert cell["outputs"] == [{"name": "stdout", "text": "left right\n"}]


def test_a_link_to_an_exercise_begins_at_its_own_bracket_and_has_an_anchor():
    text = "**2.** Try `([)` in [this](page.ipynb#exercise-2)."
    (cell,) = for_rendering({"cells": [{"cell_type": "markdown", "source": text}]})["cells"]
    assert 'id="exercise-2"' in cell["source"]
    assert '`([)` in <a href="page.html#exercise-2">this</a>' in cell["source"]
