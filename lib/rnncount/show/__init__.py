"""Figures, controls, tables and sentences for the chapters. A figure is ordinary matplotlib."""

import importlib
from typing import Any

from rnncount.show.controls import Choice, Moves, Range, Slider
from rnncount.show.figures import explore, figure, live
from rnncount.show.networks import equations, wiring
from rnncount.show.objects import register_drawings
from rnncount.show.scene import Scene
from rnncount.show.style import colour
from rnncount.show.words import chip, code, listed, num, power, say, solution, table

_FORWARDED = ["Plot", "bars", "ribbon"]  # no chapter uses them

__all__ = [
    "Choice",
    "Moves",
    "Range",
    "Scene",
    "Slider",
    "chip",
    "code",
    "colour",
    "equations",
    "explore",
    "figure",
    "listed",
    "live",
    "num",
    "power",
    "say",
    "solution",
    "table",
    "wiring",
]
__all__ += _FORWARDED


def __getattr__(name: str) -> Any:
    if name in _FORWARDED:
        return getattr(importlib.import_module("rnnextra.plot"), name)
    raise AttributeError(f"module 'rnncount.show' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_FORWARDED]


register_drawings()
