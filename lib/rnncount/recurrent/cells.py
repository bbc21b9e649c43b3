"""One layer of each cell type, as its equations. Arrays have a column for each word.

A layer's state has a row for each number that it carries. The first rows are h, and the last are
the cells that can hold a count: c in an LSTM, and h again in the others.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from rnncount.floats.rounding import Array
from rnncount.recurrent.arithmetic import Arithmetic

Gates = tuple[Array, ...]


@dataclass(frozen=True, eq=False)
class Layer(ABC):
    """Weights, with a block of rows for each gate, in PyTorch's order."""

    kind: ClassVar[str]  # the name of PyTorch's module
    blocks: ClassVar[int]

    U: Array  # from the input
    W: Array  # from the last hidden state
    biases: Array  # one row for each bias vector, since PyTorch stores and rounds two
    h0: Array

    @property
    def cells(self) -> int:
        return len(self.h0)

    @property
    def name(self) -> str:
        """The cell type, as a report calls it."""
        return self.kind

    def two_biases(self) -> tuple[Array, Array]:
        """b_ih and b_hh, as PyTorch holds them."""
        return self.biases[:1].sum(axis=0), self.biases[1:].sum(axis=0)

    def start(self, fl: Arithmetic) -> Array:
        """The state of one word, before any symbol."""
        return fl.cell_round(self.h0[:, None])

    def drive(self, x: Array) -> Array:
        """The share of the pre-activations that does not depend on the state."""
        return self.U @ x + self.biases.sum(axis=0)[:, None]

    def output(self, state: Array, fl: Arithmetic) -> Array:
        """The hidden state h, as the next layer and the output layer see it."""
        return fl.round(state)

    @abstractmethod
    def step(self, drive: Array, state: Array, fl: Arithmetic) -> tuple[Array, Gates]:
        """The next state, and the gates that made it: first one for each block of the weights."""

    @abstractmethod
    def keeps_and_adds(self, gates: Gates) -> tuple[Array, Array]:
        """A step as cell ← keeps · cell + adds, apart from rounding."""


@dataclass(frozen=True, eq=False)
class LSTMLayer(Layer):
    """Definition 4 of Mitarchuk & Eyraud. Its gates are i, f, g and o."""

    kind, blocks = "LSTM", 4

    c0: Array

    def start(self, fl: Arithmetic) -> Array:
        return np.concatenate([fl.round(self.h0), fl.cell_round(self.c0)])[:, None]

    def output(self, state: Array, fl: Arithmetic) -> Array:
        return state[: self.cells]

    def step(self, drive: Array, state: Array, fl: Arithmetic) -> tuple[Array, Gates]:
        h, c = state.reshape(2, self.cells, -1)
        sums = fl.round(self.W @ h + drive).reshape(4, self.cells, -1)  # for i, f, g and o
        i, f, o = fl.sigmoid(sums.take([0, 1, 3], axis=0))
        g = fl.tanh(sums[2])
        c = fl.cell_add(fl.cell_mul(f, c), fl.cell_mul(i, g))
        h = fl.mul(o, fl.tanh(c))
        return np.concatenate([h, c]), (i, f, g, o)

    def keeps_and_adds(self, gates: Gates) -> tuple[Array, Array]:
        i, f, g, _ = gates
        return f, np.multiply(i, g, dtype=float)


@dataclass(frozen=True, eq=False)
class GRULayer(Layer):
    """PyTorch's GRU, whose reset gate multiplies W h + b_hn. Its gates are r, z and n."""

    kind, blocks = "GRU", 3

    @cached_property
    def _b_hh(self) -> Array:
        return self.two_biases()[1][:, None]

    def drive(self, x: Array) -> Array:
        return self.U @ x + self.two_biases()[0][:, None]

    def step(self, drive: Array, state: Array, fl: Arithmetic) -> tuple[Array, Gates]:
        x_r, x_z, x_n = drive.reshape(3, self.cells, -1)
        h_r, h_z, h_n = (self.W @ fl.round(state) + self._b_hh).reshape(3, self.cells, -1)
        r = fl.sigmoid(fl.round(x_r + h_r))
        z = fl.sigmoid(fl.round(x_z + h_z))
        n = fl.tanh(fl.round(x_n + r * h_n))
        h = fl.cell_add(fl.cell_mul(z, state), fl.cell_mul(fl.cell_add(np.ones_like(z), -z), n))
        return h, (r, z, n)

    def keeps_and_adds(self, gates: Gates) -> tuple[Array, Array]:
        _, z, n = gates
        return z, np.subtract(1, z, dtype=float) * n


@dataclass(frozen=True, eq=False)
class RNNLayer(Layer):
    """h ← tanh(U x + W h + b), or ReLU in its place. The sum is the cell, so it is in `cell_fmt`.

    It has no gates: in their place a step gives the weighted sum and the h that went into it.
    """

    kind, blocks = "RNN", 1

    nonlinearity: Literal["tanh", "relu"]

    @property
    def name(self) -> str:
        return "ReLU RNN" if self.nonlinearity == "relu" else "tanh RNN"

    def _activation(self, x: Array) -> Array:
        return np.maximum(x, 0) if self.nonlinearity == "relu" else np.tanh(x, dtype=float)

    def step(self, drive: Array, state: Array, fl: Arithmetic) -> tuple[Array, Gates]:
        total = self.W @ state + drive
        h = fl.cell_round(self._activation(fl.cell_round(total)))
        return h, (total, state)

    def keeps_and_adds(self, gates: Gates) -> tuple[Array, Array]:
        """A unit keeps by its weight on itself and adds the rest, both scaled by the activation."""
        total, h = gates
        scale = np.divide(self._activation(total), total, out=np.ones_like(total), where=total != 0)
        own = self.W.diagonal()[:, None]
        return scale * own, scale * (total - own * h)
