"""The student notebooks: one zip, with the chapters less their solutions, and the library.

The other pages are there as the build ran them, so that every link leads somewhere.
"""

import json
import re
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rnnbuild import checks, fingerprint
from rnnbuild.contents import is_solution, pages, read, title
from rnncount.inputs import need
from rnncount.show.markup import SITE

Cell = dict[str, Any]
Notebook = dict[str, Any]

FOLDER = "rnncount-students"
DOWNLOAD = f"{FOLDER}.zip"
INSTALL = "python -m pip install ./library"

README = """\
# How far can a recurrent network count? Student notebooks

You need Python {python}. In this folder, and best in a new virtual environment, run:

```bash
{install}
python -m jupyterlab
```

Open a chapter, and choose *Run → Run All Cells*. Under each exercise is an empty cell. Work there,
and give your answers the names that the exercise asks for. Then run the cell below it, which says
whether they are right. Keep the notebooks in this folder, where those checks are.

{chapters}
"""

# The project's own pyproject.toml would pack the book, with its solutions.
PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "rnncount"
version = "{version}"
requires-python = "{python}"
dependencies = {dependencies}
scripts = {{ rnncount = "rnncount.cli:main" }}

[tool.hatch.build.targets.wheel]
packages = {packages}
"""


def load_ipython_extension(shell: Any) -> None:
    """In the build's kernels, the output of a solution carries its answers, sealed."""

    def with_answers(shown: Any) -> tuple[dict[str, Any], dict[str, Any]] | None:
        given = getattr(shown, "answers", {})
        sealed = {name: checks.seal(name, answer) for name, answer in given.items()}
        return ({}, {"answers": sealed}) if sealed else None

    formatter = shell.display_formatter.mimebundle_formatter
    formatter.for_type("IPython.core.display.Markdown", with_answers)


def _cell(kind: str, id: str, source: str) -> Cell:
    cell = {"cell_type": kind, "id": id, "metadata": {}, "source": source}
    return cell | {"execution_count": None, "outputs": []} if kind == "code" else cell


def answers(executed: Notebook) -> dict[int, dict[str, checks.Sealed]]:
    """What a chapter's solutions computed, by the number of the exercise."""
    solutions = filter(is_solution, executed["cells"])
    return {
        number: output["metadata"]["answers"]
        for number, cell in enumerate(solutions, start=1)
        for output in cell["outputs"]
        if "answers" in output.get("metadata", {})
    }


def without_solutions(name: str, stored: Notebook, checked: list[int]) -> Notebook:
    """An empty cell takes the place of each solution, with a check if its number is `checked`."""
    cells, number = [], 0
    for cell in stored["cells"]:
        if not is_solution(cell):
            cells.append(cell)
            continue
        number += 1
        cells.append(_cell("code", f"answer-{number}", ""))
        if number in checked:
            call = f'checks.check("{name}", {number}, globals())'
            source = f"# Answer in the cell above, then run this one.\nimport checks\n\n{call}"
            cells.append(_cell("code", f"check-{number}", source))
    return stored | {"cells": cells}


def _for_reading(stored: Notebook, executed: Notebook, references: Path) -> Notebook:
    """A page with its outputs, since some of these can be run only beside the whole book."""
    cells = [_cell("markdown", "stored", "*This page is a stored copy, to read and not to run.*")]
    for cell, run in zip(stored["cells"], executed["cells"], strict=True):
        if "```{bibliography}" in "".join(cell["source"]):
            cell["source"] = re.sub(
                r"(?s)```\{bibliography\}.*?```",
                lambda _: _bibliography(references),
                "".join(cell["source"]),
            )
        for output in run.get("outputs", ()):
            output.get("data", {}).pop(SITE, None)
            cell["outputs"].append(output)
        cells.append(cell)
    return stored | {"cells": cells}


def _bibliography(references: Path) -> str:
    """What Sphinx would list, with a heading for each link to lead to."""
    entries = need("pybtex.database", "book").parse_file(references, "bibtex").entries
    style = need("pybtex.style.formatting.plain", "book").Style()
    formatted = style.format_entries(entries.values())
    return "\n\n".join(f"## {x.key}\n\n{x.text.render_as('markdown')}" for x in formatted)


def _mend_links(notebooks: dict[str, Notebook]) -> None:
    """JupyterLab spells a heading's anchor with its capitals, and cannot link to a download."""
    anchors = {}
    for name, notebook in notebooks.items():
        for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"):
            for heading in re.findall(r"(?m)^#+ (.*)", "".join(cell["source"])):
                anchor = heading.replace(" ", "-")
                on_the_site = re.sub(r"[^\w-]", "", anchor).lower()
                anchors[f"{name}.ipynb#{on_the_site}"] = f"{name}.ipynb#{quote(anchor)}"

    def mended(lines: str | list[str]) -> str:
        text = re.sub(r'<a href="[\w-]+\.(?:zip|pdf)"[^>]*>(.*?)</a>', r"\1", "".join(lines))
        return re.sub(r"[\w-]+\.ipynb#[\w-]+", lambda link: anchors.get(link[0], link[0]), text)

    for notebook in notebooks.values():
        for cell in notebook["cells"]:
            if cell["cell_type"] == "markdown":
                cell["source"] = mended(cell["source"])
            for output in cell.get("outputs", ()):
                if "text/markdown" in output.get("data", {}):
                    output["data"]["text/markdown"] = mended(output["data"]["text/markdown"])


def _files(root: Path, executed: Path) -> Iterator[tuple[str, str | bytes]]:
    notebooks, sealed = {}, {}
    for name, path in pages(root).items():
        stored, run = read(path), read(executed / path.name)
        if any(map(is_solution, stored["cells"])):
            sealed[name] = answers(run)
            notebooks[name] = without_solutions(name, stored, list(sealed[name]))
        else:
            notebooks[name] = _for_reading(stored, run, path.with_name("references.bib"))
    _mend_links(notebooks)
    for name, notebook in notebooks.items():
        yield f"{name}.ipynb", json.dumps(notebook, indent=1, ensure_ascii=False)
    yield "checks.json", json.dumps(sealed)
    yield "checks.py", Path(checks.__file__).read_bytes()

    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    python = project["requires-python"]
    chapters = [f"1. [{title(root / 'book' / f'{name}.ipynb')}]({name}.ipynb)" for name in sealed]
    yield "README.md", README.format(python=python, install=INSTALL, chapters="\n".join(chapters))
    for path in root / "LICENSE", root / "book" / "references.bib":
        yield path.name, path.read_bytes()
    settings = PYPROJECT.format(
        version=project["version"],
        python=python,
        dependencies=json.dumps(project["dependencies"] + project["optional-dependencies"]["lab"]),
        packages=json.dumps(fingerprint.PACKAGES),
    )
    yield "library/pyproject.toml", settings
    for name, path in fingerprint.library().items():
        yield f"library/{name}", path.read_bytes()


def write_download(root: Path, executed: Path, site: Path) -> None:
    """Make the zip in `site`, from the book in `root` and its runs in `executed`."""
    with zipfile.ZipFile(site / DOWNLOAD, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in _files(root, executed):
            archive.writestr(f"{FOLDER}/{name}", content)
