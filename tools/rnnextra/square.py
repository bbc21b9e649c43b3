"""An LSTM that acts on its count. The chapter `acting-on-the-count` proves it right."""

from dataclasses import replace

from rnncount.recurrent.by_hand import OPEN, Cell, minus, wire
from rnncount.recurrent.network import Network


def square_lstm() -> Network:
    """A stock LSTM with four cells for aⁿb^(n²), n ≥ 1. It is right up to n = 2ᵖ.

    Two cells pour the count back and forth, and lose one on each round trip. It needs p ≥ 3,
    and a format that can hold its weights: they overflow float8_e4m3fn, where it accepts nothing.

    >>> [m for m in range(20) if rc.square_lstm().accepts("aaa" + "b" * m)]
    [9]
    """
    up = {"a": 4, "P": 0.625, "A": -1, "B": 1}
    live = {"Q": 2, "b": 1, "bias": -0.5}
    cells = {
        "A": Cell(g=up),
        "B": Cell(g=minus(up), i={"B": 2, "P": -1, "a": -4, "bias": -0.25}),
        "P": Cell(g=up, f=minus(OPEN)),
        "Q": Cell(g={"A": 1, "B": 1, "a": -4, "bias": -0.375}, i=live, f=minus(live)),
    }
    net = wire(cells, accept={"A": -1, "B": -1, "Q": 4, "bias": -2.625}, theta=512)
    return replace(net, source="rc.square_lstm()")
