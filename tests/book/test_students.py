"""The student notebooks, as they are downloaded from the built site."""

import json
import os
import re
import subprocess
import venv
import zipfile
from urllib.parse import unquote

import nbformat
import pytest
from support import CHAPTERS, PAGES, ROOT, exercises, outputs, papermill, read, sources

from rnnbuild import students
from rnnbuild.contents import is_solution

QUICK = "acting-on-the-count"  # it asks for a function and for a number

# It runs in the notebook's kernel. A wrong function is wrong on the last input alone.
ANSWERING = """
def _right(answer):
    return answer[0] if isinstance(answer, tuple) and callable(answer[0]) else answer

def _wrong(answer):
    import numpy

    match answer:
        case (function, [*_, last]) if callable(function):
            last = last if isinstance(last, tuple) else (last,)
            return lambda *x: _wrong(function(*x)) if x == last else function(*x)
        case (function, inputs) if callable(function):
            return _wrong((function, list(inputs)))
        case bool() | numpy.bool_():
            return not answer
        case str():
            return answer + answer[-1:] if answer else "a"
        case list() | tuple() | set() | numpy.ndarray():
            return list(answer)[1:] or [0]
    return answer + 1 if answer == int(answer) else answer * 1.02
"""


@pytest.fixture(scope="module")
def folder(built, tmp_path_factory):
    home = tmp_path_factory.mktemp("a student")
    with zipfile.ZipFile(built / "html" / students.DOWNLOAD) as archive:
        archive.extractall(home)
    return home / students.FOLDER


def run_with_answers(name, folder, python=None):
    """Run a notebook as it comes, then with the solutions, then with wrong answers.

    It returns the first word of each line that the checks print, for each of the three.
    """
    notebook = nbformat.read(folder / f"{name}.ipynb", as_version=4)
    check_cells = {cell.id: cell.source for cell in notebook.cells if cell.id.startswith("check-")}
    notebook.cells.append(nbformat.v4.new_code_cell(ANSWERING))
    for number, (_, working, answers) in enumerate(exercises(name), start=1):
        if not answers:
            continue
        pairs = ", ".join(f"{answer}={code}" for answer, code in answers.items())
        notebook.cells.append(nbformat.v4.new_code_cell(f"{working}\n_answers = dict({pairs})"))
        for way in "right", "wrong":
            given = "".join(f"{answer} = _{way}(_answers[{answer!r}])\n" for answer in answers)
            code = given + check_cells[f"check-{number}"]
            notebook.cells.append(nbformat.v4.new_code_cell(code, id=f"{way}-{number}"))
    tried = folder / f"{name}.tried"
    nbformat.write(notebook, tried)

    marks = {"check": [], "right": [], "wrong": []}
    for cell in papermill(tried, tried, python=python)["cells"]:
        if (way := cell["id"].partition("-")[0]) in marks:
            printed = "".join("".join(output["text"]) for output in cell["outputs"])
            marks[way] += [line.split()[0] for line in printed.splitlines()]
    return marks


def expected_marks(name):
    count = sum(len(answers) for _, _, answers in exercises(name))
    return {"check": ["Not"] * count, "right": ["✓"] * count, "wrong": ["✗"] * count}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name == QUICK else pytest.mark.weekly) for name in CHAPTERS],
)
def test_a_notebook_runs_unanswered_and_passes_the_solutions_and_fails_wrong_answers(name, folder):
    assert run_with_answers(name, folder) == expected_marks(name)


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_notebook_is_its_chapter_with_an_empty_cell_for_each_solution(name, folder):
    nbformat.validate(nbformat.read(folder / f"{name}.ipynb", as_version=4))
    chapter, copy = read(PAGES[name]), read(folder / f"{name}.ipynb")
    assert copy["metadata"] == chapter["metadata"]
    cells = [cell for cell in copy["cells"] if not cell["id"].startswith("check-")]
    for stored, cell in zip(chapter["cells"], cells, strict=True):
        if is_solution(stored):
            assert (cell["source"], cell["metadata"], cell["outputs"]) == ("", {}, [])
        elif cell["cell_type"] == "code":
            assert cell == stored
    asked = [list(answers) for _, _, answers in exercises(name) if answers]
    assert list(map(list, read(folder / "checks.json")[name].values())) == asked
    assert len(copy["cells"]) - len(cells) == len(asked)


def test_no_file_holds_the_words_of_a_solution_or_a_path_of_the_build(folder, built):
    files = [path for path in folder.rglob("*.*") if path.suffix not in (".npz", ".tried", ".pyc")]
    everything = "".join(path.read_text("utf-8") for path in files)
    assert str(ROOT) not in everything
    for name in CHAPTERS:
        shown = outputs(read(built / "executed" / f"{name}.ipynb"), "text/markdown")
        solutions = [text.split("\n\n")[1] for text in shown if "rc-solution" in text]
        assert len(solutions) == len(exercises(name))
        for prose in solutions:
            assert json.dumps(prose[:60], ensure_ascii=False)[1:-1] not in everything
    assert not list(folder.glob("library/**/*.ipynb"))


def test_every_link_leads_to_a_file_and_every_link_to_a_heading_finds_it(folder):
    prose, shown = {}, {}
    for name in PAGES:
        notebook = read(folder / f"{name}.ipynb")
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"]
        prose[f"{name}.ipynb"] = "\n".join(cell["source"] for cell in cells)
        shown[name] = "\n".join(outputs(notebook, "text/html") + outputs(notebook, "text/markdown"))
    text = "\n".join([*prose.values(), *shown.values(), (folder / "README.md").read_text("utf-8")])
    links = set(re.findall(r'(?:\]\(|href=")([\w-]+\.\w+)(?:#([^")]+))?[")]', text))
    assert ("finite-precision.ipynb", "When-an-addition-is-lost") in links
    for page, anchor in links:
        assert (folder / page).is_file()
        if anchor and not anchor.startswith(("claim-", "exercise-")) and page != "claims.ipynb":
            headings = re.findall(r"(?m)^#+ (.*)", prose[page])
            assert unquote(anchor) in [heading.replace(" ", "-") for heading in headings], page


def test_the_teaching_page_and_the_download_give_the_same_install_line(folder):
    assert students.INSTALL in (folder / "README.md").read_text("utf-8")
    page = "\n".join(sources("teaching", "markdown"))
    assert students.INSTALL in page and f'href="{students.DOWNLOAD}"' in page


@pytest.mark.weekly
def test_the_install_line_is_enough_in_a_new_environment(folder, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": ""}
        subprocess.run([python, *arguments], cwd=folder, env=environment, check=True)

    run(*students.INSTALL.split()[1:])
    run("-m", "jupyterlab", "--version")
    run("-m", "pip", "install", "papermill")  # to press Run All for the student
    for name in QUICK, "trained-networks", "your-network":
        assert run_with_answers(name, folder, python) == expected_marks(name)
