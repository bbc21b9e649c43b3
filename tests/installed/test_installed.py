"""The package as a reader installs it: in a new environment, far from the checkout."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__
from support import PAGES, ROOT, papermill, read

from rnnbuild import colab
from rnncount.book.ledger import EVIDENCE

pytestmark = pytest.mark.weekly
PINS = ["--constraint", ROOT / "requirements.txt"]


def run(*command, cwd, check=True, **environment):
    environment = os.environ | {"PYTHONPATH": ""} | environment
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def environment(home, *requirements):
    venv.create(home / "env", with_pip=True)
    bin = home / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(bin / "python", "-m", "pip", "install", *PINS, *requirements, cwd=home)
    return bin


def audits(bin):
    model = ROOT / "lib/rnncount/lstm/trained/anbn-00.npz"
    done = run(
        bin / "rnncount", "audit", model, "--alphabet", "ab", "--max-n", "60", "--json", cwd=bin
    )
    return json.loads(done.stdout)[1]["first_rejected"] == 55


def installed_files(bin):
    """The contents of every package, with the book's sources."""
    program = "import sysconfig; print(ascii(sysconfig.get_path('purelib')))"
    folder = Path(ast.literal_eval(run(bin / "python", "-c", program, cwd=bin).stdout))
    files = {}
    for package in "rnncount", "rnnaudit", "rnnbuild":
        for path in (folder / package).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    assert "rnnbuild/_source/_toc.yml" in files
    return files


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    """A second build, which differs from the first in every way that must not matter."""
    home = tmp_path_factory.mktemp("wheel") / "très drôle"
    run(sys.executable, "-m", "build", "--outdir", home, cwd=ROOT)
    bin = environment(home, f"{next(home.glob('*.whl'))}[book]")
    (bin.parent / "share/jupyter/kernels/python3/kernel.json").unlink()
    wide = " ".join(feature for feature in __cpu_dispatch__ if __cpu_features__[feature])
    run(
        bin / "rnncount",
        "build",
        "mon livre",
        cwd=home,
        OMP_NUM_THREADS="3",
        NPY_DISABLE_CPU_FEATURES=wide,
    )
    return bin, home / "mon livre"


def test_the_wheel_audits_and_builds_without_torch(from_wheel):
    bin, out = from_wheel
    assert audits(bin) and all((out / "html" / f"{name}.html").exists() for name in PAGES)
    assert run(bin / "python", "-c", "import torch", cwd=bin, check=False).returncode


def checks_its_claims(chapter, bin, folder):
    notebook = papermill(chapter, folder / "out.ipynb", python=bin / "python")
    return EVIDENCE in json.dumps(notebook)


def test_the_wheel_runs_a_chapter_that_is_downloaded_from_its_site(from_wheel, tmp_path):
    bin, out = from_wheel
    downloaded = out / "html/_sources/counter.ipynb"
    assert checks_its_claims(downloaded, bin, tmp_path)


@pytest.mark.parametrize("name", PAGES)
def test_two_builds_give_the_same_page(name, built, from_wheel):
    def page(out):
        html = (out / "html" / f"{name}.html").read_text(encoding="utf-8")
        return re.sub(r'(?s)<div class="cell[^"]*tag_machine.*?</figure>', "", html).splitlines()

    assert page(built) == page(from_wheel[1])


def test_two_builds_give_the_same_ledger(built, from_wheel):
    assert read(built / "html/claims.json") == read(from_wheel[1] / "html/claims.json")


def test_from_a_git_address_the_library_is_small_and_runs_a_downloaded_chapter(
    built, from_wheel, tmp_path
):
    bin = environment(tmp_path, f"git+{ROOT.as_uri()}")
    installed = json.loads(
        run(bin / "python", "-m", "pip", "list", "--format=json", cwd=bin).stdout
    )
    names = {package["name"] for package in installed} - {"pip", "setuptools"}
    assert {"rnncount", "matplotlib", "numpy"} <= names and audits(bin)
    assert not names & {"torch", "onnx", "ipython", "sphinx"}
    assert (
        'pip install ".[book]"' in run(bin / "rnncount", "build", cwd=tmp_path, check=False).stderr
    )

    run(bin / "python", "-m", "pip", "install", *PINS, "papermill", "ipykernel", cwd=bin)
    downloaded = built / "html/_sources/lstm-counter.ipynb"
    assert checks_its_claims(downloaded, bin, tmp_path)

    # With the wheel's files it builds the wheel's book, so a third build would add nothing.
    # Git installs what is committed: commit your edits before you run this.
    assert installed_files(bin) == installed_files(from_wheel[0])


def test_a_colab_copy_installs_the_library_and_runs(tmp_path):
    repository = tmp_path / "repository"
    run("git", "init", "--bare", repository, cwd=tmp_path)
    run("git", "config", "receive.shallowUpdate", "true", cwd=repository)  # as CI's checkout is
    run("git", "push", repository, "HEAD:refs/heads/main", cwd=ROOT)
    colab.write_copies(ROOT, tmp_path, repository.as_uri())

    bin = environment(tmp_path, "papermill", "ipykernel")
    assert run(bin / "python", "-c", "import rnncount", cwd=bin, check=False).returncode
    assert checks_its_claims(tmp_path / "colab/counter.ipynb", bin, tmp_path)


def test_chapters_and_an_audit_run_with_the_oldest_versions_that_we_allow(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    needs = [*project["dependencies"], *extras["book"], *extras["keras"]]
    oldest = [need.replace(">=", "==") for need in needs if ">=" in need]
    assert "ipywidgets==7.7.1" in oldest  # as in Colab
    venv.create(tmp_path / "env", with_pip=True)
    bin = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(bin / "python", "-m", "pip", "install", "--no-compile", ROOT, *oldest, cwd=tmp_path)
    assert audits(bin)
    for name in "counter", "lstm-counter":
        notebook = papermill(PAGES[name], tmp_path / "out.ipynb", python=bin / "python")
        assert "widget-view" in json.dumps(notebook)
        outputs = [x for cell in notebook["cells"] for x in cell.get("outputs", ())]
        assert not [output for output in outputs if output["output_type"] == "error"]
