"""Step all words together, and start each one where it parts from another.

It buys one NumPy call for a step of every word, and no work for a prefix that was run already.
"""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from rnnaudit.languages.cases import Cases, Ints, common_prefix
from rnnaudit.search.margins import CERTAIN, CaseMargins, Margins, and_then, if_reached
from rnnaudit.search.weights.running import RunningNetwork
from rnncount.floats.rounding import Array
from rnncount.progress import advance


def sharing_prefixes(network: RunningNetwork, cases: Cases) -> CaseMargins:
    words, lengths = network.code.of_words(cases), cases.longest
    # A sweep needs a margin at each of its lengths, so it starts before the first.
    forks = _forks([word[:-1] for word in words], cases.shortest - cases.is_sweep)
    steps, offsets = np.concatenate(words), np.cumsum(lengths + 1) - lengths - 1
    del words
    sweeps = _Sweeps(network, cases)
    last_states = network.runner.start.repeat(len(cases), axis=1)
    so_far = np.full(len(cases), CERTAIN)
    longest, last_fork = lengths.max(), max(forks)

    # `state` holds the active words alone, side by side, and `column` says where each one is.
    active, state = np.array([], np.intp), network.runner.start
    column = np.zeros(len(cases), np.intp)
    for t in range(longest + 1):
        if t in forks:
            joining, parents = np.array(forks[t]).T
            so_far[joining] = so_far[parents]
            is_alive = so_far[joining] > 0  # a rejected word stops, and has no column
            column[joining] = column[parents]
            active = np.append(active, joining[is_alive])
        ends = lengths[active] == t
        last_states[:, active[ends]] = state[:, column[active[ends]]]
        active = active[~ends & (so_far[active] > 0)]
        if len(active):
            state, step = state.take(column[active], axis=1), steps[offsets[active] + t]
            column[active] = np.arange(len(active))
            if network.metric.checks_every_step:
                so_far[active] = and_then(so_far[active], network.step_margins(state, step))
            state, _ = network.runner.step(state, network.code.symbols(step))
            sweeps.add(active, t + 1, state, so_far)
        elif t >= last_fork:
            break
        advance((lengths > t).sum())

    found = CaseMargins(cases, network.metric.task)
    found.set_singles(and_then(so_far, network.end_margins(last_states, steps[offsets + lengths])))
    sweeps.hand_to(found)
    return found


def _forks(words: list[np.ndarray], latest: Ints) -> dict[int, list[tuple[int, int]]]:
    """For each step, the (word, parent) pairs in which the word is its parent up to that step."""
    # In sorted order, no earlier word shares more with a word than its neighbour does.
    order = sorted(range(len(words)), key=lambda k: words[k].tobytes())
    forks = defaultdict(list, {0: [(order[0], order[0])]})
    ancestors = [(-1, order[0])]  # each with the step at which it started
    for previous, word in pairwise(order):
        shared = min(common_prefix(words[previous], words[word]), int(latest[word]))
        while ancestors[-1][0] >= shared:
            ancestors.pop()
        forks[shared].append((word, ancestors[-1][1]))
        ancestors.append((shared, word))
    return forks


class _Sweeps:
    """The margin at each length of each sweep, end to end."""

    def __init__(self, network: RunningNetwork, cases: Cases) -> None:
        self._network, self._sweeps = network, np.flatnonzero(cases.is_sweep)
        self._first = np.where(cases.is_sweep, cases.shortest, cases.longest + 1)
        self._counts = cases.longest + 1 - self._first
        self._starts = self._counts.cumsum() - self._counts
        self._margins = np.full(self._counts.sum(), -CERTAIN)

    def add(self, active: Ints, length: int, state: Array, so_far: Margins) -> None:
        """Take the active words, with their state, as they reach this length."""
        is_due = self._first[active] <= length
        if is_due.any():
            due = active[is_due]
            places = self._starts[due] + length - self._first[due]
            ends = self._network.end_margins(state[:, is_due], self._network.code.ending)
            self._margins[places] = if_reached(so_far[due], ends)

    def hand_to(self, found: CaseMargins) -> None:
        for case in self._sweeps.tolist():
            found.add_sweep(case, self._margins[self._starts[case] :][: self._counts[case]])
