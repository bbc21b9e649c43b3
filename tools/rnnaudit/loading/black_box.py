"""A model of which only the logits are known, and the calls that get them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rnnaudit.languages.cases import Ints
from rnncount.floats.formats import FORMATS, as_format
from rnncount.floats.rounding import Array
from rnncount.progress import advance
from rnncount.recurrent.model import Model
from rnncount.recurrent.rules import Flags

MOST_TOKENS = 2**17  # in one batched call, unless one word has more
_MOST_LOGITS = 2**24  # that one call is asked for
SHAPES = "return the logits as a row for each token, or the last row alone"
BATCHED_SHAPES = "return the logits as words × tokens × outputs, or as words × outputs"
_FIRST_SYMBOL = (
    "a function has no logits before its first token, so without a start token the criterion "
    "threshold allows any first symbol, where the same network's weights may forbid it"
)
_EVERY_PREFIX = "each row depends only on the tokens up to it, as it did on the probe words"
_WHOLE_WORDS = "a call gives the logits of its whole word only, so each prefix takes one"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BlackBox(Model):
    """A model that is given as a function from tokens to logits. `from_function` returns one."""

    function: Callable[[Any], Any]
    outputs: int
    every_prefix: bool  # whether one call gives the logits of all prefixes
    every_row: bool = True  # whether a call gives a row for each token, or the last alone
    batched: bool = False  # whether the function takes an array of words
    first_row: Array | None = None  # the logits before any token, if they are known
    looks_squashed: bool = False  # whether the outputs on a probe word could be probabilities
    checked: str | None = "Your own function gave the outputs for every word."

    @property
    def kind(self) -> str:
        return "Function"

    def _architecture(self) -> str:
        return f"function: {self.outputs} outputs"

    def assumptions(self) -> list[str]:
        lines = super().assumptions()
        if not self.has_first_row and self.rule == "threshold":
            lines.append(_FIRST_SYMBOL)
        return [*lines, _EVERY_PREFIX if self.every_prefix else _WHOLE_WORDS]

    @property
    def has_first_row(self) -> bool:
        """Whether there are logits before a word's first symbol."""
        return self.start is not None or self.first_row is not None

    @property
    def tokens_a_call(self) -> int:
        return min(MOST_TOKENS, _MOST_LOGITS // self.outputs)

    def call(self, tokens: Ints) -> Array:
        """What the function returns for these very words of one length, as (word, row, output)."""
        advance(0)
        words, length = tokens.shape
        if self.batched:
            logits = as_logits(self.function(tokens.astype(np.int64, order="C")), BATCHED_SHAPES)
        else:
            logits = as_logits(self.function(tokens[0].tolist()), SHAPES)
        expected = (words, length, self.outputs) if self.every_row else (words, self.outputs)
        if logits.squeeze().shape != tuple(size for size in expected if size != 1):
            raise ValueError(
                f"for {words:,} × {length:,} tokens the function returned the shape "
                f"{logits.shape}, and not {expected[not self.batched :]} as other words suggest: "
                f"{BATCHED_SHAPES if self.batched else SHAPES}"
            )
        return logits.reshape(words, -1, self.outputs)

    def _framed(self, symbols: Ints, suffix: Sequence[int] = ()) -> Ints:
        """Words of one length, after any start token and before this suffix."""
        start = self.indices(self.start)
        tokens = np.empty((len(symbols), len(start) + symbols.shape[1] + len(suffix)), np.intp)
        stop = tokens.shape[1] - len(suffix)
        tokens[:, : len(start)], tokens[:, len(start) : stop] = start, symbols
        tokens[:, stop:] = suffix
        return tokens

    def _blank(self, symbols: Ints, dtype: Any) -> Array:
        logits = np.zeros((self.outputs, symbols.shape[1] + 1, len(symbols)), dtype)
        if self.first_row is not None:
            logits[:, 0] = self.first_row[:, None]
        return logits

    def along(self, symbols: Ints, lengths: Ints) -> Array:
        """The logits at every position of some words, as (output, position, word).

        `symbols` has a row for each word, and position t is after t of them. This is for a
        function that gives the logits of every prefix.
        """
        first, tokens = 1 - len(self.indices(self.start)), self._framed(symbols)
        step = max(1, self.tokens_a_call // tokens.shape[1]) if self.batched else 1
        logits = None
        for low in range(0, len(tokens), step):
            words = slice(low, low + step)
            stop = lengths[words].max() + 1
            rows = self.call(tokens[words, : stop - first])
            if logits is None:
                logits = self._blank(symbols, rows.dtype if self.batched else float)
            logits[:, first:stop, words] = rows.T
        assert logits is not None
        return logits

    def at(self, symbols: Ints, wanted: Flags, suffix: list[int]) -> Array:
        """As `along`, but only where `wanted` says so, with a call for each prefix and suffix."""
        logits = self._blank(symbols, float)
        first = 0 if self.start is not None or suffix else 1
        for t in first + np.flatnonzero(wanted[first:].any(axis=1)):
            words = np.flatnonzero(wanted[t])
            tokens = self._framed(symbols[words, :t], suffix)
            twins: dict[bytes, int] = {}
            twin = [twins.setdefault(row.tobytes(), k) for k, row in enumerate(tokens)]
            distinct, rows = list(twins.values()), np.empty((len(words), self.outputs))
            step = max(1, self.tokens_a_call // tokens.shape[1]) if self.batched else 1
            for low in range(0, len(distinct), step):
                some = distinct[low : low + step]
                rows[some] = self.call(tokens[some])[:, -1]
            logits[:, t, words] = rows[twin].T
        return logits

    def _rows(
        self, symbols: list[int], suffix: list[int], every_step: bool, fmt: Any, cell_fmt: Any
    ) -> list[Array | None]:
        refuse_other_arithmetic(fmt, cell_fmt)
        word = np.array([symbols], np.intp)
        rows: list[Array | None] = [None] * (len(symbols) + 1)
        if symbols and every_step:
            if self.every_prefix:
                logits = self.along(word, np.array([len(symbols)]))
            else:
                logits = self.at(word, np.ones((len(rows), 1), bool), [])
            first = 0 if self.has_first_row else 1
            rows[first:] = logits[:, first:, 0].T.astype(float)
        tokens = self._framed(word, suffix)
        if tokens.size and (suffix or rows[-1] is None):
            rows[-1] = self.call(tokens)[0, -1].astype(float)
        return rows


def refuse_other_arithmetic(fmt: Any, cell_fmt: Any, engine: str | None = None) -> None:
    if as_format(fmt) != FORMATS["float32"] or cell_fmt is not None or engine is not None:
        raise ValueError(
            "a function runs in its own arithmetic: leave fmt, cell_fmt and any engine out, "
            "and cast the model inside the function"
        )


def in_place_of(model: Model, function: Callable[[Any], Any], **more: Any) -> BlackBox:
    """A function that gives a row for each token, with this model's configuration."""
    return BlackBox(
        model.alphabet,
        function=function,
        outputs=model.outputs,
        every_prefix=True,
        rule=model.rule,
        end=model.end,
        start=model.start,
        suffix=model.suffix,
        threshold=model.threshold,
        **more,
    )


def _without_tensors(result: Any) -> Any:
    """Tensors as arrays, from any device and in any dtype."""
    if isinstance(result, list | tuple) and result and _without_tensors(result[0]) is not result[0]:
        return [_without_tensors(part) for part in result]
    if not hasattr(result, "detach"):
        return result
    tensor = result.detach().cpu()
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return (tensor.float() if is_narrow else tensor).numpy()


def as_logits(result: Any, shapes: str) -> Array:
    """The logits in float64, or in float32 if that holds them as they are."""
    try:
        logits = np.asarray(_without_tensors(result))
        if logits.dtype.kind in "OSUc" or not logits.size:
            raise TypeError
        return logits if logits.dtype == np.float32 else logits.astype(float, copy=False)
    except (TypeError, ValueError, RuntimeError):
        raise ValueError(f"the function returned {result!r:.60}: {shapes}") from None
