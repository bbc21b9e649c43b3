"""Fetch Pyodide and NumPy's WebAssembly wheel by their hashes, and put them into the site."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

from rnnbuild import fingerprint
from rnnbuild.execute import BuildError
from rnncount.inputs import need

PYODIDE = "pyodide@314.0.8"
PYODIDE_SHA256 = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
WHEELS = Path(__file__).with_name("wheels.txt")
_COMPILER = Path(__file__).with_name("bytecode.mjs")
_PLATFORM = "--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14"
_PARTS = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
_WITHOUT = "The site will have no “Edit and run”"


def folder() -> Path:
    """Where the runtime is kept between builds. It exists only once it is whole."""
    recipe = WHEELS.read_bytes() + _COMPILER.with_suffix(".py").read_bytes()
    pins = hashlib.sha256(PYODIDE_SHA256.encode() + recipe).hexdigest()
    return Path(need("platformdirs", "book").user_cache_dir("rnncount"), f"python-{pins[:12]}")


def fetch() -> None:
    """Fill `folder`. The book does not need it, so if that cannot be done, say so and go on."""
    if folder().exists():
        return
    npm, node = shutil.which("npm"), shutil.which("node")
    if npm is None or node is None:
        print(f"{_WITHOUT}: for that, install Node.js with npm, and build again", file=sys.stderr)
        return
    if find_spec("pip") is None:
        remedy = "run `python -m ensurepip` or `uv pip install pip`, and build again"
        print(f"{_WITHOUT}, as this environment has no pip: {remedy}", file=sys.stderr)
        return
    folder().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder().parent) as scratch:
        try:
            whole = _download(npm, Path(scratch))
            subprocess.run([node, _COMPILER, whole], check=True, capture_output=True)
        except subprocess.CalledProcessError as error:
            failure = {
                npm: "npm could not download it",
                sys.executable: "pip could not download it",
                node: "it could not be compiled, which takes Node.js 18 or later",
            }[error.cmd[0]]
            said = error.stderr.decode(errors="replace").strip()
            print(f"{_WITHOUT}, as {failure}:\n{said}", file=sys.stderr)
            return
        if not folder().exists():  # another build may have been quicker
            whole.rename(folder())


def _download(npm: str, scratch: Path) -> Path:
    whole = scratch / "whole"
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", *_PLATFORM]
    for command in [npm, "pack", PYODIDE], [*pip, "-r", str(WHEELS), "--dest", str(whole)]:
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
    (packed,) = scratch.glob("*.tgz")
    if hashlib.sha256(packed.read_bytes()).hexdigest() != PYODIDE_SHA256:
        raise BuildError(f"npm gave a {PYODIDE} with the wrong hash: check its registry setting")
    with tarfile.open(packed) as archive:
        for name in _PARTS:
            part = archive.extractfile(f"package/{name}")
            assert part is not None
            (whole / name).write_bytes(part.read())
    return whole


def copy_into(target: Path) -> dict[str, int]:
    """The runtime and this very library. It returns the size of each file, by its name."""
    shutil.copytree(folder(), target, dirs_exist_ok=True)
    with zipfile.ZipFile(target / "library.zip", "w") as archive:
        for name, path in fingerprint.library().items():
            if path.suffix in (".py", ".toml", ".npz"):
                undated = zipfile.ZipInfo(name)  # so that two builds agree
                archive.writestr(undated, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return {path.name: path.stat().st_size for path in sorted(target.iterdir())}
