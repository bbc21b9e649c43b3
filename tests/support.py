"""What several test files need."""

import ast
import contextlib
import html
import io
import json
import os
import re
import subprocess
from itertools import pairwise
from pathlib import Path

from rnnbuild.contents import is_solution, pages
from rnnbuild.reading import FOLDED

FOREVER = 600  # seconds: a test waits for what it expects, and gives up only if that hangs

ROOT = Path(__file__).resolve().parents[1]
PAGES = pages(ROOT)
CHAPTERS = list(PAGES)[1 : list(PAGES).index("claims")]

# The build runs these at every push, and they take too long to run again.
LONG = "evidence-sat", "evidence-beyond", "learning-to-count", "every-n", "every-word"


def balanced(word):
    """By crossing out pairs, and so independent of any stack."""
    text, last = "".join(chr(65 + k) for k in word), None
    while text != last:
        last = text
        for k in range(65, 85, 2):
            text = text.replace(chr(k) + chr(k + 1), "")
    return not text


def printed_by(program, **names):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(program, names)
    return out.getvalue()


def read(path):
    return json.loads(Path(path).read_bytes())


def outputs(notebook, kind):
    found = (o.get("data", {}) for cell in notebook["cells"] for o in cell.get("outputs", ()))
    return ["".join(data[kind]) for data in found if kind in data]


def shown_text(notebook):
    """All that a notebook says in its outputs, apart from its pictures."""
    printed = [o.get("text", "") for cell in notebook["cells"] for o in cell.get("outputs", ())]
    written = outputs(notebook, "text/html") + outputs(notebook, "text/markdown")
    return html.unescape(" ".join([*map("".join, printed), *written]))


def papermill(notebook, out, *arguments, python=None):
    """Run papermill's command in the folder of `out`, and return the executed notebook.

    It takes seconds to import, so it runs in this process unless another `python` is named.
    """
    arguments = [str(notebook), str(out), *map(str, arguments), f"--cwd={Path(out).parent}"]
    arguments += ["--no-progress-bar", "--no-request-save-on-cell-execute"]
    arguments += [f"--start-timeout={FOREVER}"]
    if python:
        environment = os.environ | {"PYTHONPATH": ""}
        command = [python, "-m", "papermill", *arguments]
        subprocess.run(command, cwd=Path(out).parent, env=environment, check=True)
    else:
        from papermill import cli

        cli.papermill.main(arguments, standalone_mode=False)
    return read(out)


def sources(name, kind, visible=False):
    cells = (cell for cell in read(PAGES[name])["cells"] if cell["cell_type"] == kind)
    shown = (c for c in cells if not (visible and FOLDED & set(c["metadata"].get("tags", []))))
    return ["".join(cell["source"]) for cell in shown]


def exercises(name):
    """For each of a chapter's exercises: its text, its working, and the code of each answer."""
    found, cells = [], read(PAGES[name])["cells"]
    for question, cell in pairwise(cells):
        if is_solution(cell):
            text = re.sub(r"(?s).*## Exercises\s*", "", "".join(question["source"]))
            *working, call = ast.parse("".join(cell["source"])).body
            answers = {given.arg: ast.unparse(given.value) for given in call.value.keywords}
            found.append((text, "\n".join(map(ast.unparse, working)), answers))
    return found
