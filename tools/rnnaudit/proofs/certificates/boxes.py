"""Interval bounds on an LSTM's step.

A *box* is a set of states: an interval for each number of the hidden and the cell state.
Whatever state of a box the network is in, its next state lies in the box that `step` returns.
That rests on three facts about the book's model of rounding.

1. Rounding keeps order, so rounding an interval's ends bounds the rounding of all between them.
2. A pre-activation in float64, in any order, is within `sum_error` of the true one.
3. A float64 sigmoid or tanh is within a share of 2⁻⁴⁵ of the true one, and never leaves its range.
   It is exactly at its limit if its argument is past `_FAR` or, towards 0, past `_FAR_BELOW`.

A bound that is NaN stays NaN, and passes no test.
"""

from typing import NamedTuple

import numpy as np

from rnncount.floats.rounding import Array, round_to, rounder
from rnncount.recurrent.network import Network
from rnncount.recurrent.rules import Flags

_SLACK = 2.0**-43  # for the error of an activation, both in the network's run and in ours
_FAR, _FAR_BELOW = 38, -750
_TINY = 2.0**-1000  # for results so small that float64 loses digits of them


class Box(NamedTuple):
    """Interval bounds, with a row for each number and a column for each box."""

    low: Array
    high: Array

    def rows(self, which: slice | list[int] | np.ndarray) -> "Box":
        return Box(self.low[which], self.high[which])

    def columns(self, which: slice | list[int] | np.ndarray) -> "Box":
        return Box(self.low[:, which], self.high[:, which])

    def holds(self, other: "Box") -> Flags:
        """For each number and box, whether the other's interval lies within this one's."""
        return (self.low <= other.low) & (other.high <= self.high)

    def with_rows(self, rows: np.ndarray, low: Array, high: Array) -> "Box":
        box = Box(self.low.copy(), self.high.copy())
        box.low[rows], box.high[rows] = low, high
        return box


def side_by_side(boxes: list[Box]) -> Box:
    return Box(np.hstack([box.low for box in boxes]), np.hstack([box.high for box in boxes]))


def stacked(boxes: list[Box]) -> Box:
    return Box(np.vstack([box.low for box in boxes]), np.vstack([box.high for box in boxes]))


def sum_error(sizes: Array, terms: int) -> Array:
    """For a float64 sum of so many terms, whose sizes add up to `sizes`. It is ample for two."""
    return (terms + 4) * 2.0**-50 * sizes + _TINY


def weighted(weights: Array, x: Box, biases: Array) -> Box:
    """weights · x plus each row of `biases`, before it is rounded to a format."""
    up, down = np.maximum(weights, 0), np.minimum(weights, 0)
    bias = biases.sum(axis=0)[:, None]
    sizes = abs(weights) @ np.maximum(abs(x.low), abs(x.high)) + abs(biases).sum(axis=0)[:, None]
    error = sum_error(sizes, weights.shape[1] + len(biases))
    error[np.isinf(error)] = np.nan  # somewhere within the box, the sum may be 0 · ∞ or ∞ − ∞
    return Box(up @ x.low + down @ x.high + bias - error, up @ x.high + down @ x.low + bias + error)


def _product(x: Box, y: Box) -> Box:
    corners = np.array([x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high])
    return Box(corners.min(axis=0), corners.max(axis=0))


def _sigmoid(x: Box) -> Box:
    low, high = 1 / (1 + np.exp(-x.low)), 1 / (1 + np.exp(-x.high))
    low = np.where(x.low > _FAR, 1, np.maximum(low * (1 - _SLACK) - _TINY, 0))
    high = np.where(x.high < _FAR_BELOW, 0, np.minimum(high * (1 + _SLACK) + _TINY, 1))
    return Box(low, high)


def _tanh(x: Box) -> Box:
    low, high = np.tanh(x.low), np.tanh(x.high)
    low = np.where(x.low > _FAR, 1, np.maximum(low - abs(low) * _SLACK - _TINY, -1))
    high = np.where(x.high < -_FAR, -1, np.minimum(high + abs(high) * _SLACK + _TINY, 1))
    return Box(low, high)


class Step(NamedTuple):
    """The box after a symbol, with bounds on the output gates and on c ← keeps · c + adds."""

    box: Box
    keeps: Box
    adds: Box
    output_gates: Box


class BoxedLSTM:
    """A stack of LSTM layers in a format. Its boxes have the rows of the runner's states."""

    def __init__(self, net: Network, fmt: object) -> None:
        self.runner = net.runner(fmt)
        self.fmt = self.runner.fl.fmt
        self.exact_to = round(1 / self.fmt.unit)  # 2ᵖ: every whole number up to it is a float
        self._round = rounder(self.fmt)
        self._embedding = round_to(net.embedding, self.fmt)
        self.readout = round_to(net.readout, self.fmt)
        self.readout_bias = round_to(net.readout_bias, self.fmt)
        places = np.arange(len(self.runner.start))
        self.cell_rows = np.concatenate([np.split(places[own], 2)[1] for own in self.runner.rows])

        start = np.concatenate([layer.start(self.runner.fl) for layer in self.runner.layers])
        self.start = Box(start.astype(float), start.astype(float))
        for token in net.indices(net.start):
            self.start = self.step(self.start, token).box

    def rounded(self, x: Box) -> Box:
        return Box(
            self._round(np.ascontiguousarray(x.low)), self._round(np.ascontiguousarray(x.high))
        )

    def tanh(self, x: Box) -> Box:
        return self.rounded(_tanh(x))

    def of_cells(self, c: Box, output_gates: Array) -> Box:
        """The box with these cell states, and the hidden states that they give."""
        h = self.rounded(_product(Box(output_gates, output_gates), self.tanh(c)))
        places = np.arange(2 * len(c.low))
        hidden_rows = np.delete(places, self.cell_rows)
        return stacked([h, c]).rows(np.argsort(np.append(hidden_rows, self.cell_rows)))

    def step(self, box: Box, symbol: int) -> Step:
        embedded = self._embedding[symbol][:, None].repeat(box.low.shape[1], axis=1)
        x, parts, keeps, adds, output_gates = Box(embedded, embedded), [], [], [], []
        for layer, rows in zip(self.runner.layers, self.runner.rows):
            k, own = layer.cells, box.rows(rows)
            h, c = own.rows(slice(k)), own.rows(slice(k, None))
            sums = self.rounded(
                weighted(np.hstack([layer.U, layer.W]), stacked([x, h]), layer.biases)
            )
            gates = self.rounded(_sigmoid(sums))
            i, f, o = (gates.rows(slice(block * k, (block + 1) * k)) for block in (0, 1, 3))
            g = self.tanh(sums.rows(slice(2 * k, 3 * k)))
            kept, added = self.rounded(_product(f, c)), self.rounded(_product(i, g))
            c = self.rounded(Box(kept.low + added.low, kept.high + added.high))
            x = self.rounded(_product(o, self.tanh(c)))
            parts += [x, c]
            keeps.append(f)
            adds.append(added)
            output_gates.append(o)
        return Step(stacked(parts), stacked(keeps), stacked(adds), stacked(output_gates))

    def hidden(self, box: Box) -> Box:
        """The last layer's hidden state."""
        return box.rows(self.runner.rows[-1]).rows(slice(self.runner.layers[-1].cells))
