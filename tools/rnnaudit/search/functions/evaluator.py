"""The evaluator of a function, of which only the logits are known.

Logits here have the axes (output, position, word), where position t is after t symbols.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rnnaudit.languages.cases import POSITIVE, Cases, Ints, Letters, Table
from rnnaudit.loading.black_box import BlackBox
from rnnaudit.search.evaluator import ALL, Evaluator, Optimisations
from rnnaudit.search.functions.longest_words import longest_in_list, longest_in_table
from rnnaudit.search.loss import loss_totals
from rnnaudit.search.margins import CERTAIN, CaseMargins, and_then, if_reached, running
from rnnaudit.search.metrics import Metric
from rnnaudit.search.steps import StepCode
from rnncount.floats.rounding import Array
from rnncount.progress import advance
from rnncount.recurrent.rules import Flags

_ROOM = 2**25  # numbers for the words of one batch
_MOST_LOGITS = 2**22  # that are held at once


class _Prefixes(NamedTuple):
    """The test cases that are prefixes of one batch's words."""

    case: Ints
    column: Ints  # the word that each is a prefix of
    ending: np.ndarray  # its last step

    def only(self, flags: Flags) -> "_Prefixes":
        """Those that are flagged, among all the test cases."""
        return _Prefixes(*(part[flags[self.case]] for part in self))


class FunctionEvaluator(Evaluator):
    net: BlackBox

    def __init__(self, net: BlackBox, metric: Metric, optimisations: Optimisations = ALL) -> None:
        super().__init__(metric, optimisations)
        self.net, self._code = net, StepCode(metric)
        self.thin = not net.every_prefix or net.suffix is not None
        self.has_first_output = net.has_first_row

    def logits(self, word: Letters) -> tuple[Array, Array]:
        is_end = np.arange(len(word) + 1)[:, None] == len(word)
        along, last = self._call(self.metric.inputs[word][None], np.array([len(word)]), is_end)
        return along[:, :, 0], last[:, -1]

    def batch_size(self, top: int) -> int:
        most = 1024 if self.net.batched else 8  # few, if that is no slower, so as to stop soon
        return max(1, min(most, _ROOM // self.metric.task.room(top)))

    def _margins_together(self, cases: Cases) -> CaseMargins:
        found = CaseMargins(cases, self.metric.task)
        if isinstance(cases.words, Table) and self.optimisations.runs:
            words = longest_in_table(self._code, cases.words)
        else:
            words = longest_in_list(self._code.of_words(cases))
        for batch in self._batches(words.lengths):
            lengths, column_of = words.lengths[batch], np.full(len(words.lengths), -1)
            column_of[batch] = np.arange(len(batch))
            own = np.flatnonzero(column_of[words.of_case] >= 0)
            prefixes = _Prefixes(own, column_of[words.of_case[own]], words.endings[own])
            steps = np.ascontiguousarray(words.steps(batch, lengths[0] + 1).T)

            is_end = np.zeros(steps.shape, bool)
            if self.thin:
                for case, column in zip(prefixes.case, prefixes.column):
                    is_end[cases.shortest[case] : cases.longest[case] + 1, column] = True
            along, last = self._call(self._code.symbols(steps[:-1].T), lengths, is_end)
            self._add_margins(found, prefixes, steps, along, last)
            self._add_loss(found, prefixes.only(cases.kind == POSITIVE), along)
            advance(cases.longest[own].sum())
        return found

    def _batches(self, lengths: Ints) -> Iterator[Ints]:
        """The words to call the function on together, the longest first."""
        room = _MOST_LOGITS // self.net.outputs if self.thin else self.net.tokens_a_call
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            longest = lengths[order[0]]
            batch = order[: max(1, room // (longest + 2))]  # with a start token and a suffix
            yield batch
            order = order[len(batch) :]

    def _call(self, symbols: Ints, lengths: Ints, is_end: Flags) -> tuple[Array, Array]:
        """The logits along the words, and those that give the verdict wherever one ends."""
        net, every_step = self.net, self.metric.checks_every_step
        if not self.thin:
            along = net.along(symbols, lengths)
            return along, along
        is_read = np.arange(len(is_end))[:, None] <= lengths
        if net.suffix is None:
            along = net.at(symbols, is_read if every_step else is_end, [])
            return along, along
        last = net.at(symbols, is_end, net.indices(net.suffix))
        if not every_step:
            return last, last
        if net.every_prefix:
            return net.along(symbols, lengths), last
        return net.at(symbols, is_read, []), last

    def _add_margins(
        self, found: CaseMargins, prefixes: _Prefixes, steps: np.ndarray, along: Array, last: Array
    ) -> None:
        code, cases, outputs = self._code, found.cases, len(along)
        so_far = np.broadcast_to(CERTAIN, steps.shape)
        if self.metric.checks_every_step:
            each = code.step_margins(along[:, :-1].reshape(outputs, -1), steps[:-1].ravel())
            each = each.reshape(-1, steps.shape[1])
            if not self.has_first_output:
                each[0] = CERTAIN
            so_far = running(each)

        singles = prefixes.only(~cases.is_sweep)
        at = cases.longest[singles.case], singles.column
        ends = code.end_margins(last[:, at[0], at[1]], singles.ending)
        found.margin[singles.case] = and_then(so_far[at], ends)

        sweeps = prefixes.only(cases.is_sweep)
        if len(sweeps.case):
            ends = code.end_margins(last.reshape(outputs, -1), code.ending)
            table = if_reached(so_far, ends.reshape(steps.shape))
            for case, column in zip(sweeps.case.tolist(), sweeps.column.tolist()):
                found.add_sweep(case, table[cases.shortest[case] : cases.longest[case] + 1, column])

    def _add_loss(self, found: CaseMargins, positives: _Prefixes, along: Array) -> None:
        """The logits are at hand now, and the function may not be later."""
        if len(positives.case) and self.metric.outputs and self.net.suffix is None:
            words = [found.cases.letters(k, found.cases.longest[k]) for k in positives.case]
            logits = along[:, :, positives.column]
            found.loss_totals[positives.case] = loss_totals(self.metric, words, logits)
