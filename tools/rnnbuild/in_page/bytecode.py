"""Compile the archives of the page's Python, which would otherwise do so at every start.

Bytecode is for one version of Python, so bytecode.mjs runs this file in the page's own.
"""

import py_compile
import tempfile
import zipfile
from pathlib import Path, PurePosixPath

_NEVER_IMPORTED = {".pyi", ".pxd", ".pyx", ".h", ".c", ".a"}


def compile_archives(folder: str) -> None:
    for archive in Path(folder, "python_stdlib.zip"), *Path(folder).glob("*.whl"):
        with zipfile.ZipFile(archive) as old:
            files = {name: old.read(name) for name in old.namelist() if _is_needed(name)}
        with zipfile.ZipFile(archive, "w") as new:
            for name, content in files.items():
                if name.endswith(".py"):
                    name, content = f"{name}c", _bytecode(name, content)
                undated = zipfile.ZipInfo(name)  # so that two builds agree
                new.writestr(undated, content, zipfile.ZIP_DEFLATED)


def _is_needed(name: str) -> bool:
    path = PurePosixPath(name)
    return "tests" not in path.parts and path.suffix not in _NEVER_IMPORTED


def _bytecode(name: str, code: bytes) -> bytes:
    undated = py_compile.PycInvalidationMode.UNCHECKED_HASH
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "module.py"), Path(scratch, "module.pyc")
        source.write_bytes(code)
        py_compile.compile(str(source), str(target), name, doraise=True, invalidation_mode=undated)
        return target.read_bytes()
