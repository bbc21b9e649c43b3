"""Python in the reader's browser: the editors, and the place to drop a model."""

import json
import math
import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support import CHAPTERS, FOLDED, read

import rnncount as rc
from rnnbuild.in_page import runtime
from rnncount.cli import main
from rnncount.lstm.trained import TRAINED

MAIN = "saturation-integers", "lstm-counter", "increment-bound", "counter", "dyck-network"
OTHERS = [*(name for name in CHAPTERS if name not in MAIN), "evidence-lstm", "evidence-sat"]
NEEDS_MORE = re.compile(r"import matplotlib|\bonnx_")
NASTY = "<img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def has_python(built):
    if not runtime.folder().exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the site has no Python: install npm"
        )


def output_of(panel):
    """What it shows, once it has stopped running."""
    expect(panel.get_by_role("button", name="Stop")).to_be_disabled()
    return panel.locator(".rc-output").inner_text()


def press(panel, label):
    panel.get_by_role("button", name=label, exact=True).press("Enter")


def open_editor(page, number=0):
    cell = page.locator(".cell:has(.rc-edit, .rc-editor)").nth(number)
    press(cell, "Edit and run")
    return cell


def edited(cell, source):
    cell.locator("textarea").fill(source)
    cell.locator("textarea").press("Shift+Enter")
    return output_of(cell)


def as_built(cell):
    """The text that a cell of an executed notebook gave."""
    parts = (x.get("text") or [*x["data"]["text/plain"], "\n"] for x in cell["outputs"])
    return "".join(map("".join, parts))


@pytest.mark.parametrize(
    "name", [*MAIN, *(pytest.param(name, marks=pytest.mark.weekly) for name in OTHERS)]
)
def test_the_visible_cells_give_what_they_gave_in_the_build(name, visit, built):
    page, cells = visit(f"{name}.html"), read(built / "executed" / f"{name}.ipynb")["cells"]
    code = (cell for cell in cells if cell["cell_type"] == "code")
    visible = [cell for cell in code if not FOLDED & set(cell["metadata"].get("tags", []))]
    visible = [cell for cell in visible if not NEEDS_MORE.search("".join(cell["source"]))]
    assert page.locator(".rc-edit").count() == len(visible) > 0
    for number, expected in enumerate(visible):
        cell = open_editor(page, number)
        assert cell.locator("textarea").input_value() == "".join(expected["source"]).rstrip()
        said = output_of(cell)
        for card in cell.locator(".rc-claim").all():
            expect(card).to_be_visible()
        wanted = as_built(expected).replace("Table: ", "").split()
        if cell.locator(".rc-output table").count():
            assert set(wanted) <= set(said.split())
        else:
            assert said.split() == (wanted or ["It", "ran,", "and", "printed", "nothing."])


def test_an_edit_is_run_can_be_stopped_and_can_be_taken_back(visit):
    page, asked = visit("mending.html", width=390, color_scheme="dark"), []
    assert not page.workers
    assert "in-page/python/" not in page.evaluate("JSON.stringify(performance.getEntries())")
    page.on("request", lambda request: asked.append(request.url))
    first = open_editor(page)
    expect(first.get_by_role("status")).to_contain_text(re.compile(r"Loading Python, \d+ MB"))
    output_of(first)
    assert any("numpy" in address for address in asked)

    assert edited(first, f"print({NASTY!r}); 6 * 7").split("\n")[:2] == [NASTY, "42"]
    assert NASTY in edited(first, f"raise ValueError({NASTY!r})")
    assert NASTY in edited(first, f"from rnncount.show import table\ntable(['x'], [[{NASTY!r}]])")
    assert first.locator(".rc-output td").count() == 1 and not first.locator("img").count()
    said = edited(first, "chapter.check('mended', '3 of 20', holds=False)")
    assert "does not hold" in said and "Traceback" not in said
    stale = [x.locator(".rc-stale").count() for x in page.locator("figure.rc").all()]
    assert stale[0] == 0 and all(stale[1:])
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not Axe().run(page, ".rc-editor", {"preload": False}).response["violations"]

    first.locator("textarea").fill("while True: print('more')")
    press(first, "Run")
    expect(first.get_by_role("status")).to_have_text("Running")
    press(first, "Stop")
    assert output_of(first).strip() == "Stopped."
    press(first, "Reset")
    expect(first.locator(".cell_input")).to_be_visible()
    assert not page.locator(".rc-stale, .rc-editor").count()

    second = open_editor(page, 1)
    assert "first failures: 55 34" in output_of(second)
    assert "first failures: 55 34" not in edited(second, "print('first failures:', sigmoid(0))")
    expect(second.locator(".cell_output")).to_be_hidden()
    press(second, "Reset")
    expect(second.locator(".cell_output")).to_contain_text("first failures: 55 34")


def test_from_a_file_the_button_says_how_to_serve_the_folder(visit):
    assert "rnncount serve ." in output_of(open_editor(visit("counter.html", from_file=True)))


def cell_with(page, code):
    """The visible cell that holds this code, opened for editing."""
    cells = page.locator(".cell:has(.rc-edit, .rc-editor)")
    sources = cells.locator(".cell_input pre").all_text_contents()
    return open_editor(page, next(k for k, source in enumerate(sources) if code in source))


def replace_in(cell, old, new):
    editor = cell.locator("textarea")
    assert old in editor.input_value()
    editor.fill(editor.input_value().replace(old, new))


def hold_python(page):
    """Keep Python loading, until the function that this returns is called."""
    held = []
    page.route("**/library.zip", lambda route: held.append(route))

    def release():
        while not held:
            page.wait_for_timeout(50)
        held.pop().continue_()
        page.unroute("**/library.zip")

    return release


def test_an_edit_that_is_run_while_python_loads_gets_its_own_answer(visit):
    page = visit("increment-bound.html")
    release = hold_python(page)
    cell = cell_with(page, "def visible_steps")
    replace_in(cell, "visible_steps(1,", "visible_steps(0.5,")
    expect(cell.locator(".cell_output")).to_be_hidden()
    press(cell, "Run")
    expect(cell.get_by_role("status")).to_contain_text("Loading Python")
    release()
    assert output_of(cell).split()[-1] == str(rc.distinguishable_increments("float32", 0.5))


def test_an_answer_is_shown_only_with_the_code_that_gave_it(visit):
    page = visit("increment-bound.html")
    release = hold_python(page)
    upper, lower = cell_with(page, "u = 2.0**-24"), cell_with(page, "with u in place")
    replace_in(upper, "2.0**-24", "2.0**-11")
    release()
    for cell in lower, upper:
        assert "has changed" in output_of(cell)
    expect(upper.locator(".cell_output")).to_be_hidden()
    expect(lower.locator(".cell_output")).to_contain_text("still what the book's code gave")

    replace_in(upper, "2.0**-11", "2.0**-24")
    assert output_of(lower).strip() == lower.locator(".cell_output pre").text_content().strip()
    replace_in(upper, "2.0**-24", "2.0**-11")
    press(lower, "Run")
    assert output_of(lower).split()[-1] == f"{math.acosh(2**5.5):.2f}"
    press(upper, "Reset")
    assert "has changed" in output_of(lower)


def test_a_later_run_takes_the_place_of_an_endless_one_and_another_cell_waits_its_turn(visit):
    page = visit("counter.html")
    first = open_editor(page)
    output_of(first)
    first.locator("textarea").fill("while True: pass")
    press(first, "Run")
    expect(first.get_by_role("status")).to_have_text("Running")
    first.locator("textarea").fill("from fractions import Fraction\nhalf = Fraction(1, 3)")
    second = open_editor(page, 1)
    expect(second.get_by_role("status")).to_contain_text("Waiting")
    press(first, "Run")
    assert "printed nothing" in output_of(first) and "1/3·S" in output_of(second)


def test_after_reset_a_cell_gives_the_books_values(visit):
    page = visit("counter.html")
    cell = cell_with(page, "def read(")
    the_books = output_of(cell)
    for edit in 'zeno["+"] = switched(half / 3, half)', "Fraction.__str__ = lambda x: 'spoilt'":
        replace_in(cell, "print(read(", f"{edit}\nprint(read(")
        press(cell, "Run")
        assert output_of(cell) != the_books and the_books.startswith("7/8")
        press(cell, "Reset")
        press(cell, "Edit and run")
        assert output_of(cell) == the_books, edit


def test_an_experiment_passes_the_books_checks_and_a_failure_above_offers_the_way_back(visit):
    page = visit("increment-bound.html")
    upper = cell_with(page, "def visible_steps")
    replace_in(upper, "visible_steps(1,", "visible_steps(0.5,")
    lower = cell_with(page, "with u in place")
    the_books = lower.locator(".cell_output pre").text_content().strip()
    assert output_of(lower).strip() == the_books

    replace_in(upper, "(0.5,", "(1 / 0,")
    press(lower, "Run")
    assert "ZeroDivisionError" in output_of(lower)
    lower.get_by_role("link", name="A cell above").click()
    expect(upper.locator("textarea")).to_be_focused()
    lower.get_by_role("link", name="reset the cells above").click()
    assert output_of(lower).strip() == the_books and not upper.locator("textarea").count()


def test_a_download_that_fails_is_named_and_can_be_tried_again(browser, served):
    with browser.new_context() as context:  # not by `visit`, which allows no error in the console
        page = context.new_page()
        page.goto(f"{served}/counter.html")
        cell, button = page.locator(".cell:has(.rc-edit, .rc-editor)").first, "Edit and run"
        for file in "pyodide.asm.wasm", "python_stdlib.zip", "library.zip":
            page.route(f"**/{file}", lambda route: route.abort(), times=1)
            press(cell, button)
            assert f"Try again. The download of {file} failed." in output_of(cell)
            button = "Run"
        press(cell, "Run")
        assert output_of(cell).split()[:3] == ["1/2", "3/4", "7/8"]


def let_go(form, *paths):
    making = """files => {
      const carried = new DataTransfer();
      for (const [name, bytes] of files) carried.items.add(new File([new Uint8Array(bytes)], name));
      return carried;
    }"""
    files = [[path.name, list(path.read_bytes())] for path in paths]
    form.dispatch_event("drop", {"dataTransfer": form.page.evaluate_handle(making, files)})


def drop(form, *paths):
    let_go(form, *paths)
    return output_of(form)


def saved(form, kind):
    with form.page.expect_download() as download:
        press(form, f"Save {kind}")
    return download.value.suggested_filename, download.value.path().read_text("utf-8")


@pytest.fixture
def form(visit):
    form = visit("your-network.html").locator(".rc-drop")
    form.get_by_label("more flags").fill("--max-n 90")
    return form


@pytest.fixture
def by_the_command(tmp_path, monkeypatch, capsys):
    """What the command prints, in the test's own folder, which has a copy of the page's sample."""
    shutil.copy(TRAINED / "anbn-04.npz", tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        main(["audit", "--alphabet=ab", "--max-n=90", *arguments])
        printed, errors = capsys.readouterr()
        return printed or errors

    return run


@pytest.fixture
def two_models(tmp_path):
    return [Path(shutil.copy(TRAINED / f"anbn-0{k}.npz", tmp_path)) for k in (0, 1)]


def test_flags_that_are_given_while_python_loads_count_and_a_report_goes_when_they_change(
    form, by_the_command
):
    release = hold_python(form.page)
    press(form, "Try a sample")
    form.get_by_label("more flags").fill("--max-n 20")
    press(form, "Audit")
    release()
    report = by_the_command("anbn-04.npz", "--max-n=20")
    assert output_of(form).split() == ["anbn-04.npz", *report.split()]

    saver = form.get_by_role("button", name="Save JSON")
    for label, other in ("alphabet", "ba"), ("more flags", ""):
        field = form.get_by_label(label)
        before = field.input_value()
        field.fill(other)
        assert "have changed" in output_of(form) and saver.is_hidden()
        field.fill(before)
        assert output_of(form).split()[1:] == report.split() and saver.is_visible()
    form.get_by_label("language").select_option("dyck1")
    assert "have changed" in output_of(form)


def test_a_file_that_is_dropped_while_another_runs_gets_its_own_verdict(
    form, two_models, by_the_command
):
    first, second = two_models
    assert by_the_command(first.name) != by_the_command(second.name)
    drop(form, first)
    for name in second.name, first.name:  # and then under the other's name
        form.get_by_label("more flags").fill("--max-n 50000")
        let_go(form, first)
        expect(form.get_by_role("status")).to_have_text("Auditing")
        assert not form.locator(".rc-output").inner_text()
        form.get_by_label("more flags").fill("--max-n 90")
        second = second.replace(second.with_name(name))
        assert drop(form, second).split() == [name, *by_the_command(name).split()]
        assert saved(form, "CSV")[0] == f"{name}.csv"


def test_files_that_are_dropped_together_each_get_a_report(form, two_models, by_the_command):
    expected = [f"{model.name} {by_the_command(model.name)}" for model in two_models]
    assert drop(form, *two_models).split() == " ".join(expected).split()
    entries = json.loads(saved(form, "JSON")[1])
    assert [entry["file"] for entry in entries] == [model.name for model in two_models]


def test_a_report_is_saved_after_python_was_stopped_and_help_and_advice_suit_the_page(
    form, tmp_path, by_the_command
):
    press(form, "Try a sample")
    report, cell = output_of(form), open_editor(form.page)
    cell.locator("textarea").fill("while True: pass")
    press(cell, "Run")
    expect(cell.get_by_role("status")).to_have_text("Running")
    press(cell, "Stop")
    name, text = saved(form, "CSV")
    assert (name, text.splitlines()[0]) == (
        "anbn-04.npz.csv",
        by_the_command("anbn-04.npz", "--csv").splitlines()[0],
    )
    assert output_of(form) == report

    (tmp_path / "notes.txt").write_text("no model")
    assert "The page reads .pt and .npz files" in drop(form, tmp_path / "notes.txt")
    form.get_by_label("more flags").fill("--help")
    press(form, "Audit")
    assert output_of(form).startswith("usage: rnncount audit")


def test_other_languages_get_the_commands_verdicts_though_the_pages_integers_are_narrower(
    form, by_the_command
):
    flags = ["--max-n=40", "--format=float32"]
    form.get_by_label("more flags").fill(" ".join(flags))
    for model, alphabet, language in [
        ("anbncn-00", "abc", "anbncn"),
        ("noisy-classifier-dyck1-2-06", "()", "dyck1"),
    ]:
        form.get_by_label("alphabet").fill(alphabet)
        form.get_by_label("language").select_option(language)
        drop(form, path := TRAINED / f"{model}.npz")
        given = [f"--alphabet={alphabet}", f"--language={language}", *flags, "--json"]
        (ours,) = json.loads(saved(form, "JSON")[1])
        (theirs,) = json.loads(by_the_command(str(path), *given))
        for key in "language", "first_failure", "failures", "cause":
            assert ours[key] == theirs[key], language


def test_an_empty_file_and_weights_that_overflow_get_the_commands_message(
    form, tmp_path, by_the_command
):
    weights = dict(np.load(TRAINED / "anbn-00.npz"))
    name = "lstm.weight_hh_l0"
    W = weights.pop(name).astype(float)
    rows, columns = np.ones(len(W)), np.ones(W.shape[1])
    stored = {
        "pruned": {"_orig": W * 1e200, "_mask": W * 1e200},
        "long": {"_g": rows[:, None], "_v": W * 1e200},  # whose norm alone overflows
        "zero": {"_g": rows[:, None], "_v": W * 0},
        "spectral": {"_orig": W, "_u": rows * 1e200, "_v": columns * 1e200},
    }
    for file, parts in stored.items():
        np.savez(tmp_path / file, **weights, **{name + end: x for end, x in parts.items()})
    (tmp_path / "empty.npz").touch()
    for file in "empty", *stored:
        message = drop(form, tmp_path / f"{file}.npz").strip()
        assert by_the_command(f"{file}.npz").strip() == f"rnncount: {message}"
        assert ("overflows" in message) == (file in stored)
        expect(form.get_by_role("button", name="Save JSON")).to_be_hidden()


def test_a_dropped_model_gets_the_commands_report_and_never_leaves(form, tmp_path, by_the_command):
    page, asked = form.page, []
    press(form, "Try a sample")
    assert output_of(form).split()[1:] == by_the_command("anbn-04.npz").split()

    page.context.on("request", lambda request: asked.append(request.url))
    page.context.set_offline(True)
    model = tmp_path / "<b> & 'mine'.pt"
    torch.save({k: torch.tensor(x) for k, x in np.load(TRAINED / "anbn-00.npz").items()}, model)
    assert drop(form, model).split() == f"{model.name} {by_the_command(model.name)}".split()

    files = {kind: saved(form, kind)[1] for kind in ("JSON", "CSV")}
    ours, theirs = map(json.loads, (files["JSON"], by_the_command(model.name, "--json")))
    assert [(x["cause"], x["failures"]) for x in ours] == [
        (x["cause"], x["failures"]) for x in theirs
    ]
    ours, theirs = (
        text.splitlines() for text in (files["CSV"], by_the_command(model.name, "--csv"))
    )
    assert ours[0] == theirs[0] and len(ours) == len(theirs) == 1 + 4 * 90

    model.write_bytes(model.read_bytes()[:900])
    message = drop(form, model).strip()
    assert "damaged" in message and message in by_the_command(model.name)
    line = drop(form, model.rename("it's.onnx")).strip().splitlines()[-1]
    assert shlex.split(line)[:3] == ["rnncount", "audit", "it's.onnx"]
    assert [address for address in asked if not address.startswith("blob:")] == []
