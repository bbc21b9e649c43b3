"""What a network's acceptance criterion is sure to say in every state of a box."""

from typing import NamedTuple

import numpy as np

from rnnaudit.proofs.certificates.boxes import Box, BoxedLSTM, sum_error, weighted
from rnncount.floats.rounding import Array
from rnncount.recurrent.network import Network
from rnncount.recurrent.rules import Flags

_SOFTMAX_SLACK = 1e-9


class Sure(NamedTuple):
    """For each box: whether the answer is yes in all its states, and whether it is no in all."""

    yes: Flags
    no: Flags


class Verdicts:
    """An LSTM in a format, as both proofs see it: `lstm` has its steps, and this its verdicts."""

    def __init__(self, net: Network, fmt: object) -> None:
        self.rule, self.lstm = net.acceptance, BoxedLSTM(net, fmt)
        self.suffix = net.indices(net.suffix)

    def accepts(self, box: Box) -> Sure:
        """Whether a word that has got this far, and ends here, is accepted."""
        for token in self.suffix:
            box = self.lstm.step(box, token).box
        return self._says_end(box)

    def allows(self, box: Box, symbol: int, first: bool = False) -> Sure:
        """Whether a word may go on from here with this symbol."""
        if self.rule.name == "threshold":
            return self._is_likely(box, self.rule.symbol_outputs[symbol])
        if self.rule.forbids_early_end and not first:
            says_end = self._says_end(box)
            return Sure(yes=says_end.no, no=says_end.yes)
        always = np.ones(box.low.shape[1], bool)
        return Sure(always, ~always)

    def _logits(self, box: Box) -> Box:
        lstm = self.lstm
        logits = lstm.rounded(weighted(lstm.readout, lstm.hidden(box), lstm.readout_bias[None]))
        # A logit that may overflow says nothing for sure.
        is_finite = np.isfinite(logits.low).all(axis=0) & np.isfinite(logits.high).all(axis=0)
        return Box(*(np.where(is_finite, bound, np.nan) for bound in logits))

    def _margins(self, box: Box, output: int) -> Box:
        """By how much one logit lies above each of the others."""
        lstm, logits, h = self.lstm, self._logits(box), self.lstm.hidden(box)
        others = np.delete(np.arange(len(lstm.readout)), output)
        apart = Box(logits.low[output] - logits.high, logits.high[output] - logits.low).rows(others)

        # Two logits rise and fall with one hidden state, so it is often tighter to subtract their
        # weights first. Then the error of each sum and of its rounding must be allowed for.
        weights, bias = lstm.readout[output] - lstm.readout, lstm.readout_bias
        together = weighted(weights, h, (bias[output] - bias)[None])
        sizes = abs(lstm.readout) @ np.maximum(abs(h.low), abs(h.high)) + abs(bias)[:, None]
        error = 2 * float(lstm.fmt.unit) * np.maximum(abs(logits.low), abs(logits.high))
        error += sum_error(sizes, len(h.low) + 1) + float(lstm.fmt.smallest)
        both = (error + error[output])[others]
        low, high = together.low[others] - both, together.high[others] + both
        return Box(np.maximum(apart.low, low), np.minimum(apart.high, high))

    def _says_end(self, box: Box) -> Sure:
        rule = self.rule
        if rule.name == "threshold":
            return self._is_likely(box, rule.end)
        if rule.name == "sigmoid" or rule.outputs == 1:
            logits = self._logits(box)
            return Sure(logits.low[rule.end] > 0, logits.high[rule.end] <= 0)
        # A tie could go either way, so it is sure of neither.
        margins = self._margins(box, rule.end)
        return Sure(margins.low.min(axis=0) > 0, margins.high.min(axis=0) < 0)

    def _is_likely(self, box: Box, output: int) -> Sure:
        """Whether an output's softmax probability is above the threshold."""

        def chance(margins: Array) -> Array:
            return 1 / (1 + np.exp(-margins).sum(axis=0))

        if output < 0:  # no output predicts this symbol
            never = np.zeros(box.low.shape[1], bool)
            return Sure(never, ~never)
        margins, threshold = self._margins(box, output), self.rule.threshold
        return Sure(
            yes=chance(margins.low) > threshold * (1 + _SOFTMAX_SLACK) + 1e-300,
            no=chance(margins.high) < threshold * (1 - _SOFTMAX_SLACK) - 1e-300,
        )
