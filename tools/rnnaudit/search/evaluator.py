"""The plain loop: run a model on each word alone, and take the margin of its verdict.

A word's margin is above 0 if the model accepts it, and below 0 if not. Its size is the distance,
in logits, of the decision that settled that. Every faster way must give these same margins.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from rnnaudit.languages.cases import Cases, Letters
from rnnaudit.search.margins import CERTAIN, CaseMargins, Margins, and_then, if_reached, running
from rnnaudit.search.metrics import Metric
from rnncount.floats.rounding import Array
from rnncount.progress import advance
from rnncount.recurrent.model import Model

OWN_ARITHMETIC = "its own arithmetic"  # the format of a function


@dataclass(frozen=True)
class Optimisations:
    """The ways to save work. Tests and the benchmark switch them off, one at a time or all."""

    shared_prefixes: bool = True  # words that begin alike share that work; the rest build on this
    runs: bool = True  # weights/tables.py, and `longest_in_table` for a function
    jumps: bool = True  # weights/jumps.py
    shared_gates: bool = True  # weights/shared_gates.py


ALL, NONE = Optimisations(), Optimisations(False, False, False, False)


class Evaluator(ABC):
    """A model, with the metric that it is held to. Logits have a column for each position."""

    net: Model
    fmt: Any = OWN_ARITHMETIC
    cell_fmt: Any = OWN_ARITHMETIC
    #: Whether each word costs a call of its own, so that fewer long words are tried.
    thin = False
    #: Whether the model has an output before a word's first symbol.
    has_first_output = True

    def __init__(self, metric: Metric, optimisations: Optimisations) -> None:
        self.metric, self.optimisations = metric, optimisations

    @np.errstate(all="ignore")
    def margins(self, cases: Cases) -> CaseMargins:
        if self.optimisations.shared_prefixes:
            return self._margins_together(cases)
        found = CaseMargins(cases, self.metric.task)
        for case, word in enumerate(cases.each_word()):
            if cases.is_sweep[case]:
                lengths = range(cases.shortest[case], len(word) + 1)
                by_length = [if_reached(*self._decisions(word[:k], False)) for k in lengths]
                found.add_sweep(case, np.concatenate(by_length))
            else:
                found.margin[case] = and_then(*self._decisions(word, cases.is_positive[case]))[0]
            advance(len(word))
        return found

    def _decisions(self, word: Letters, is_positive: bool) -> tuple[Margins, Margins]:
        """The margin of getting through all of a word's symbols, and that of ending after them."""
        targets = self.metric.targets(word, is_positive)
        logits, last = self.logits(word)
        steps = self.metric.step_margins(logits[:, :-1], word, targets[:-1])
        if not self.has_first_output:
            steps[:1] = CERTAIN
        return running(steps[:, None])[-1], self.metric.end_margins(last, targets[-1:])

    @abstractmethod
    def logits(self, word: Letters) -> tuple[Array, Array]:
        """The logits after 0, 1, 2, … symbols, and those after any suffix, for the verdict."""

    @abstractmethod
    def _margins_together(self, cases: Cases) -> CaseMargins:
        """The plain loop's answer, with work shared between the words."""

    @abstractmethod
    def batch_size(self, top: int) -> int:
        """How many values of n to try at once."""
