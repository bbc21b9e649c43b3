"""LSTMs whose weights are written down rather than trained."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from rnncount.recurrent.cells import LSTMLayer
from rnncount.recurrent.network import Network

# A weighted sum. Its keys are symbols, cells (their last hidden value) and "bias".
Sum = Mapping[str, float]

OPEN: Sum = MappingProxyType({"bias": 1})


class Cell(NamedTuple):
    """The weighted sums behind one LSTM cell's gates, and the value at which it starts.

    Each sum maps a symbol, a cell's name or "bias" to its weight. A gate that is left out is open.
    """

    g: Sum
    i: Sum = OPEN
    f: Sum = OPEN
    o: Sum = OPEN
    start: float = 0


def minus(terms: Sum) -> Sum:
    return {name: -weight for name, weight in terms.items()}


def matrix(sums: list[Sum], sources: list[str]) -> np.ndarray:
    if unknown := {name for terms in sums for name in terms} - set(sources):
        raise ValueError(f"{sorted(unknown)} cannot be read here: use {sources}")
    return np.array([[terms.get(name, 0) for name in sources] for terms in sums], float)


def wire(cells: Mapping[str, Cell], accept: Sum, theta: float, alphabet: str = "ab") -> Network:
    """A one-layer LSTM whose gates' sums are multiplied by θ. It accepts when `accept` > 0.

    >>> wire({"C": Cell(g={"a": 1, "b": -1})}, accept={}, theta=20).run("aab").c[:, 0]
    array([0., 1., 2., 1.])
    """

    sums = [getattr(cell, gate) for gate in "ifgo" for cell in cells.values()]
    weights = theta * matrix(sums, [*alphabet, *cells, "bias"])
    U, W, bias = np.split(weights, [len(alphabet), -1], axis=1)
    c0 = np.array([cell.start for cell in cells.values()], float)
    layer = LSTMLayer(U, W, bias.T, np.tanh(c0), c0)
    readout = matrix([accept], [*cells, "bias"])
    return Network(
        alphabet=tuple(alphabet),
        embedding=np.eye(len(alphabet)),
        layers=(layer,),
        readout=readout[:, :-1],
        readout_bias=readout[:, -1],
        checked="The network was built by hand, so there is no reading to check.",
    )


def anbn_lstm() -> Network:
    """An LSTM for aⁿbⁿ, n ≥ 1: one cell counts up and down (§5.1), and one watches the order.

    It is right up to n = 2ᵖ in a format with p bits of precision.

    >>> [rc.anbn_lstm().accepts(word) for word in ["aabb", "aab", "abab", "ba", ""]]
    [True, False, False, False, False]
    """
    # Q is 0 during the a's, +1 during the b's, and −1 for good after a misplaced symbol.
    live = {"Q": 4, "b": 2, "bias": -1}
    cells = {
        "C": Cell(g={"a": 1, "b": -1}),
        "Q": Cell(g={"C": 3, "a": -3, "bias": -1}, i=live, f=minus(live)),
    }
    # 64 makes the count exact, and keeps every sum within the range of float8_e4m3fn.
    net = wire(cells, accept={"Q": 2, "C": -1, "bias": -1}, theta=64)
    return replace(net, source="rc.anbn_lstm()")
