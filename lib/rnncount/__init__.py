"""How far can a recurrent network count? The library behind the book.

The names on the book's page `api` are stable. Everything else may move.
"""

import importlib
import sys
from typing import Any

from rnncount.floats.formats import Format, PaperFormat
from rnncount.floats.rounding import round_to
from rnncount.floats.saturation import saturation_integers
from rnncount.lstm import trained as _trained  # noqa: F401  (reports print rc.lstm.trained.TRAINED)
from rnncount.recurrent.bounds import increment_bound
from rnncount.recurrent.by_hand import anbn_lstm
from rnncount.recurrent.increments import distinguishable_increments
from rnncount.sat.counter import counter_network
from rnncount.sat.dyck import dyck_network
from rnncount.sat.network import Neuron, SatNetwork
from rnncount.sat.neuron import SatNeuron
from rnncount.sat.stack import stack_network

# Each name that lives under tools/, with the module that is imported on its first use.
_FORWARDED = {
    "Language": "rnnaudit",
    "anbn_gru": "rnnextra.gru",
    "audit": "rnnaudit",
    "automaton": "rnnaudit",
    "dyadic_depth": "rnnextra.dyadic",
    "dyadic_dyck_network": "rnnextra.dyadic",
    "find_stack": "rnnaudit",
    "from_function": "rnnaudit",
    "increment_bracket": "rnnextra.bracket",
    "load": "rnnaudit",
    "mend": "rnnaudit",
    "retrain": "rnnaudit",
    "square_lstm": "rnnextra.square",
}

__all__ = [
    "Format",
    "Neuron",
    "PaperFormat",
    "SatNetwork",
    "SatNeuron",
    "anbn_lstm",
    "counter_network",
    "distinguishable_increments",
    "dyck_network",
    "increment_bound",
    "round_to",
    "saturation_integers",
    "stack_network",
]
__all__ += _FORWARDED


def __getattr__(name: str) -> Any:
    if name in _FORWARDED:
        return getattr(importlib.import_module(_FORWARDED[name]), name)
    raise AttributeError(f"module 'rnncount' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_FORWARDED]


if "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
    importlib.import_module("rnncount.show")  # so that networks and traces draw themselves
