"""Evaluate words of long blocks, such as aⁱbʲ, a run of equal letters at a time.

It buys words that are never written out, and one pass of b's for every j after an aⁱ.
"""

from functools import partial

import numpy as np

from rnnaudit.languages.cases import Cases, Ints, Table
from rnnaudit.search.evaluator import Optimisations
from rnnaudit.search.margins import CERTAIN, CaseMargins, Margins, and_then
from rnnaudit.search.weights.running import RunningNetwork
from rnnaudit.search.weights.runs import Run, Watcher, renumbered
from rnnaudit.search.weights.stretches import Span, Words
from rnncount.progress import advance
from rnncount.recurrent.rules import Flags


def run_by_run(network: RunningNetwork, cases: Cases, optimisations: Optimisations) -> CaseMargins:
    assert isinstance(cases.words, Table)
    runs, is_sweep, rises = network.code.of_table(cases.words), cases.is_sweep, cases.rises
    words = _TableWords(network, cases, optimisations)
    for steps, repeats in zip(runs.steps.T, runs.repeats.T):
        times = np.minimum(repeats, cases.longest - words.position)
        # A sweep cannot end before its first length, so it takes those steps as any word does.
        before_first = np.clip(cases.shortest - 1 - words.position, 0, times)
        sweeps_at_once = is_sweep & ~rises & (before_first == 0)
        first = np.where(is_sweep & ~sweeps_at_once, before_first, times)
        words.take(steps, first, sweeps_at_once)
        # Only sweeps have steps left. Those that rise go apart, as they keep a margin for each n.
        words.take(steps, (times - first) * ~rises, is_sweep)
        words.take(steps, (times - first) * rises, is_sweep)
    ends = network.end_margins(words.states, network.code.ending)[words.column]
    words.found.set_singles(and_then(words.so_far, ends))
    return words.found


class _TableWords:
    """The words of a table, part of the way through. Those in one state share a column."""

    def __init__(self, network: RunningNetwork, cases: Cases, optimisations: Optimisations) -> None:
        self._network, self._optimisations = network, optimisations
        self.found = CaseMargins(cases, network.metric.task)
        self.states, self.column = network.runner.start, np.zeros(len(cases), np.intp)
        self.position = np.zeros(len(cases), np.intp)
        self.so_far = np.full(len(cases), CERTAIN)

    def take(self, steps: Ints, times: Ints, may_end: Flags) -> None:
        """Let each word take its step so many times. Those that may end get a margin after each."""
        if not times.any():
            return
        moving = (times > 0) & (self.so_far > 0)  # a rejected word stops
        advance(times[~moving].sum())
        for step in np.unique(steps[moving]):
            which = np.flatnonzero(moving & (steps == step))
            self._repeat(np.array([step]), which, times[which], may_end[which])
        self.position += times
        in_use, self.column = renumbered(self.column, self.states.shape[1])
        self.states = self.states.compress(in_use, axis=1)

    def _repeat(self, step: np.ndarray, which: Ints, times: Ints, may_end: Flags) -> None:
        run = Run(self._network, step, bool(may_end.any()), self._optimisations)
        in_use, track = renumbered(self.column[which], self.states.shape[1])
        span = Span.empty(len(which))._replace(so_far=self.so_far[which])
        words = Words(np.arange(len(which)), track, times, span)
        watcher: Watcher | None = None
        if (self.found.cases.rises[which] & may_end).any():
            watcher, may_end = partial(self._add_rising, which), np.zeros_like(may_end)
        finals, column, span = run.take(self.states.compress(in_use, axis=1), words, watcher)

        self.column[which] = self.states.shape[1] + column
        self.states = np.hstack([self.states, finals])
        self.so_far[which] = span.so_far
        higher = may_end & (span.best > self.found.margin[which])
        self.found.margin[which[higher]] = span.best[higher]
        self.found.length[which[higher]] = (self.position[which] + span.best_at)[higher]

    def _add_rising(self, which: Ints, words: Words, column: Ints, endings: Margins) -> None:
        case = which[words.number]
        read = self.position[case] + words.span.steps
        self.found.add_rising(case, read, words.span.so_far, column, endings)
