"""What a chapter's outputs depend on, as a hash. It decides whether a stored run is still good."""

import hashlib
import os
import sys
from collections.abc import Iterable
from importlib import metadata, resources
from pathlib import Path

from rnnbuild.contents import parameters

# The packages that a page can run.
PACKAGES = "rnncount", "rnnaudit", "rnnbuild"
CODE = [Path(str(resources.files(name))) for name in PACKAGES]

_IGNORED = {"__pycache__", "_source", "_static", ".ipynb_checkpoints", ".ruff_cache", ".DS_Store"}


def files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".ipynb")
    return sorted(path for path in found if _IGNORED.isdisjoint(path.relative_to(folder).parts))


def library() -> dict[str, Path]:
    """Each file of those packages, by its name in an archive of them."""
    return {path.relative_to(top.parent).as_posix(): path for top in CODE for path in files(top)}


def _digest(text: str, paths: Iterable[Path]) -> str:
    total = hashlib.sha256(text.encode())
    for path in paths:
        total.update(os.fsencode(path.name) + hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()


def shared(book: Path) -> str:
    """The code, the data files beside the chapters, Python and every installed package."""
    packages = sorted(f"{found.name} {found.version}" for found in metadata.distributions())
    return _digest(f"{sys.version} {packages}", [*library().values(), *files(book)])


def of_chapter(notebook: Path, common: str) -> str:
    """`common`, the notebook with its parameters, and any file that a parameter names."""
    texts = [value for value in parameters(notebook).values() if isinstance(value, str)]
    named = [notebook.parent / os.path.expanduser(text) for text in texts]
    return _digest(common, [notebook, *filter(os.path.isfile, named)])
