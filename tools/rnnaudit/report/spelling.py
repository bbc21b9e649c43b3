"""How a report writes a list, and a configuration that can be pasted."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import Any

from rnnaudit.diagnosis.configurations import Configuration
from rnncount.inputs import printable
from rnncount.show import words


def listed(items: Sequence[str], most: int | None = None) -> str:
    """Items as "a, b and c", or with only the first few named."""
    if most is not None and len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return words.listed(items)


def as_typed(settings: Configuration, in_flags: bool) -> str:
    """What to add to the command, or else to a call in Python."""
    if in_flags:
        return " ".join(_flag(name, value) for name, value in settings.items())
    return ", ".join(f"{name}={value!r}" for name, value in settings.items())


def _flag(name: str, value: Any) -> str:
    """`none` takes back a token, whether named or given."""
    text = "none" if value is None else str(value)
    if name == "alphabet":
        text = ",".join(value)
    return f"--{name}={quoted(printable(text))}"


def quoted(text: str, windows: bool = os.name == "nt") -> str:
    """One argument of a printed command. Double quotes work in sh, cmd and PowerShell alike."""
    if re.fullmatch(r"[\w,.+-]+", text):
        return text
    if not windows and re.search(r'["$`!\\]', text):  # sh reads these inside double quotes too
        return shlex.quote(text)
    return '"' + text.replace('"', '""') + '"'
