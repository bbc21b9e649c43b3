"""The Python half of "Edit and run", and how its runtime is fetched."""

import re
import subprocess
import sys
import zipfile
from zipimport import zipimporter

import pytest
from support import PAGES, ROOT, sources

from rnnbuild.execute import BuildError
from rnnbuild.in_page import runtime
from rnnbuild.in_page.bytecode import compile_archives
from rnnbuild.in_page.cells import Cells


def test_cells_above_run_once_and_again_only_from_one_that_was_edited():
    cells, told = Cells("counter", ""), []
    assert cells.run(["x = 1", "x += 1", "x"], told.append) == {"text": "2\n"}
    assert cells.run(["x = 1", "x += 1", "x += 5; x"], told.append) == {"text": "7\n"}
    assert cells.run(["x = 1", "x += 1", "x += 5; x"], told.append) == {"text": "7\n"}
    assert cells.run(["x = 1", "x += 2", "x"], told.append) == {"text": "3\n"}
    assert sum("above" in words for words in told) == 3


@pytest.mark.parametrize(
    ("making", "changing"),
    [
        ("x = {'n': [0]}", "x['n'][0] += 1; x['n'][0]"),
        ("import numpy as np; x = np.zeros(1, int)", "x += 1; int(x[0])"),
        ("x = [0]; y = x", "x[0] += 1; y[0]"),
        ("x = (k for k in range(1, 9))", "next(x)"),
        ("class X: n = 0", "X.n += 1; X.n"),
        ("def x(seen=[]): seen.append(0); return len(seen)", "x()"),
        ("x = (lambda seen: lambda: seen.append(0) or len(seen))([])", "x()"),
        ("seen = []\ndef x(): seen.append(0); return len(seen)", "x()"),
    ],
)
def test_what_a_cell_changes_in_place_does_not_reach_its_next_run(making, changing):
    cells = Cells("counter", "")
    for failing in False, False, True, False:
        result = cells.run([making, changing + "; 1 / 0" * failing], print)
        assert "error" in result if failing else result == {"text": "1\n"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["counter", "lstm-counter", "dyck-network", "many-cells"])
def test_a_chapters_cell_runs_again_without_those_above_and_gives_the_same(name):
    cells, visible, told = Cells(name, ""), sources(name, "code", visible=True), []
    for count in range(1, len(visible) + 1):
        first, second = (cells.run(visible[:count], told.append) for _ in range(2))
        assert first == second and "error" not in first
    assert set(told) == {"Running"}


def test_no_guard_relies_on_numpy_raising_since_in_webassembly_it_never_does():
    programs = [path for folder in ("lib", "tools") for path in (ROOT / folder).rglob("*.py")]
    relying = r"(errstate|seterr)\([^)]*[\"'](raise|call)|RuntimeWarning"
    found = [
        path for path in [*programs, *PAGES.values()] if re.search(relying, path.read_text("utf-8"))
    ]
    assert programs and not found


def test_a_cell_that_needs_a_missing_package_is_skipped_and_one_that_fails_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    cells = Cells("counter", "")
    for source in "import onnx", "from rnncount.inputs import need; need('onnx', 'onnx')":
        assert "needs onnx" in cells.run([source], print)["note"]
    assert cells.run(["import onnx", "1"], print) == {"text": "1\n"}
    result = cells.run(["1", "1 / 0", "3"], print)
    assert result["failed"] == 2 and "1 / 0" in result["error"]
    assert "cells.py" not in result["error"]
    assert "SyntaxError" in cells.run(["1 +"], print)["error"]


def test_a_misspelt_import_gets_pythons_error_and_input_gets_a_sentence():
    cells = Cells("counter", "")
    assert "ImportError" in cells.run(["from fractions import Fracton"], print)["error"]
    assert "ModuleNotFoundError" in cells.run(["import fractons"], print)["error"]
    assert cells.run(["input()"], print)["error"].startswith("The page cannot ask for input.")


def test_the_books_assert_does_not_stop_an_experiment_but_the_readers_own_does():
    cells = Cells("counter", "", book="x = 1\nassert x == 1\ny = 2 * x")
    assert cells.run(["x = 5", "assert x == 1\ny = 2 * x", "y"], print) == {"text": "10\n"}
    assert "does not hold: assert x == 1" in cells.run(["x = 5", "assert x == 1"], print)["text"]
    assert cells.run(["x = 1", "assert x == 1"], print) == {"text": ""}
    assert "AssertionError" in cells.run(["x = 5", "assert x == 2"], print)["error"]


def test_output_has_a_limit():
    text = Cells("counter", "").run(["for k in range(10**5): print(k)"], print)["text"]
    assert len(text) < 51_000 and text.endswith("and more")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "folder", lambda: tmp_path / "python")
    return tmp_path


def test_without_npm_one_line_says_how_to_get_it(empty_cache, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    runtime.fetch()
    (line,) = capsys.readouterr().err.splitlines()
    assert "npm" in line and not list(empty_cache.iterdir())


def test_without_pip_one_line_says_how_to_get_it(empty_cache, monkeypatch, capsys):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setitem(sys.modules, "pip", None)  # as in an environment that uv made
    runtime.fetch()
    (line,) = capsys.readouterr().err.splitlines()
    assert "ensurepip" in line and not list(empty_cache.iterdir())


def test_an_archive_is_compiled_and_loses_only_what_is_never_imported(tmp_path):
    kept = {"tool/__init__.py": "'Its help.'\nANSWER = 6 * 7", "tool.dist-info/LICENSE": "Free"}
    dropped = {"tool/tests/test_it.py": "not even Python", "tool/__init__.pyi": ""}
    archives = tmp_path / "python_stdlib.zip", tmp_path / "tool.whl"
    for path in archives:
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in (kept | dropped).items():
                archive.writestr(name, text)
    compile_archives(str(tmp_path))

    assert archives[0].read_bytes() == archives[1].read_bytes()
    with zipfile.ZipFile(archives[1]) as wheel:
        assert wheel.namelist() == ["tool/__init__.pyc", "tool.dist-info/LICENSE"]
    exec(zipimporter(str(archives[1])).get_code("tool"), names := {})
    assert (names["ANSWER"], names["__doc__"]) == (42, "Its help.")


def test_if_node_cannot_compile_no_half_made_python_is_kept(empty_cache, monkeypatch, capsys):
    monkeypatch.setattr(runtime, "_download", lambda npm, scratch: scratch)
    monkeypatch.setattr("shutil.which", {"npm": "npm", "node": sys.executable}.get)
    runtime.fetch()  # in which Python stands in for a Node.js that cannot read the script
    said = capsys.readouterr().err
    assert "Node.js 18" in said and "SyntaxError" in said and not list(empty_cache.iterdir())


@pytest.mark.parametrize("program", ["npm", "pip"])
def test_a_failed_download_is_reported_in_its_own_words(program, empty_cache, monkeypatch, capsys):
    def run(command, **_):
        if program in command:
            raise subprocess.CalledProcessError(1, command, stderr=b"no such version")

    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(subprocess, "run", run)
    runtime.fetch()
    said = capsys.readouterr().err
    assert program in said and "no such version" in said and not list(empty_cache.iterdir())


def test_the_manual_calls_numpy_a_release_candidate_just_while_it_is_one():
    is_candidate = bool(re.search(r"numpy==[\d.]+rc", runtime.WHEELS.read_text("utf-8")))
    assert ("release candidate" in " ".join(sources("rerun", "markdown"))) == is_candidate


def test_a_download_with_the_wrong_hash_is_refused(empty_cache, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(subprocess, "run", lambda _, cwd, **__: (cwd / "x.tgz").write_text("other"))
    with pytest.raises(BuildError, match="wrong hash"):
        runtime.fetch()
    assert not list(empty_cache.iterdir())
