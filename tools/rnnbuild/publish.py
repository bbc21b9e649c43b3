"""Put a finished site in place of the last one, and keep every file that the build did not make."""

import json
import shutil
import tempfile
from pathlib import Path

from rnnbuild.execute import BuildError

MANIFEST = ".rnncount-files.json"


def _entries(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def foreign(site: Path) -> list[str]:
    """What lies in a site's folder and was not put there by a build."""
    manifest = site / MANIFEST
    made = {MANIFEST, *json.loads(manifest.read_bytes())} if manifest.is_file() else set()
    return [name for name in _entries(site) if name not in made]


def refuse_to_overwrite(site: Path, names: list[str]) -> None:
    if site.exists() and not site.is_dir():
        raise BuildError(f"{site} is a file: move it, or build into another folder")
    if clashes := [
        name for name in set(names).intersection(foreign(site)) if not (site / name).is_dir()
    ]:
        raise BuildError(
            f"{site / min(clashes)} was not made by this build, which needs its name: "
            "move it, or build into another folder"
        )


def add_file(site: Path, name: str, content: bytes) -> None:
    """Write a file that was made from this site. It counts as the build's, so the next drops it."""
    manifest = site / MANIFEST
    made = {name, *json.loads(manifest.read_bytes())}
    manifest.write_text(json.dumps(sorted(made)), encoding="utf-8")
    with tempfile.TemporaryDirectory(prefix=".building-", dir=site.parent) as scratch:
        Path(scratch, name).write_bytes(content)
        Path(scratch, name).replace(site / name)


def publish(fresh: Path, site: Path) -> None:
    """Swap `fresh` in for `site`. The old site is left beside `fresh`, on the same file system."""
    made = _entries(fresh)
    refuse_to_overwrite(site, made)
    for name in foreign(site):
        (fresh / name).parent.mkdir(parents=True, exist_ok=True)
        if (site / name).is_dir() and not (site / name).is_symlink():
            (fresh / name).mkdir(exist_ok=True)
        else:
            shutil.copy2(site / name, fresh / name, follow_symlinks=False)
    (fresh / MANIFEST).write_text(json.dumps(made), encoding="utf-8")

    old = fresh.with_name("replaced")
    try:
        if site.exists():
            site.rename(old)
        fresh.rename(site)
    finally:
        if old.exists() and not site.exists():  # an error or Ctrl-C came between the two
            old.rename(site)
