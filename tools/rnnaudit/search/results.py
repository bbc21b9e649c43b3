"""What a search has found at each n."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rnnaudit.languages.cases import (
    KINDS_OF_WORD,
    LONG,
    OTHER_SHAPE,
    POSITIVE,
    Cases,
    Ints,
    Runs,
    runs_of,
)
from rnnaudit.search.margins import CaseMargins
from rnncount.floats.rounding import Array

Ranges = list[tuple[int, int]]


class Failure(NamedTuple):
    """A counterexample, with the n at which it counts."""

    n: int
    shape: int
    kind: int
    word: Runs


@dataclass
class Results:
    """The findings for n from 1 to `top`. Each array has a place for n = 0, which is unused."""

    top: int
    wrong: np.ndarray  # (kind, n)
    margin: np.ndarray  # the least margin of a word, signed so that right is above 0
    loss_totals: Array  # a row for each n, summed over its positive examples: see loss.py
    firsts: dict[tuple[int, int], Failure] = field(default_factory=dict)  # by (kind, shape)

    @staticmethod
    def blank(top: int) -> "Results":
        wrong = np.zeros((KINDS_OF_WORD, top + 1), bool)
        return Results(top, wrong, np.full(top + 1, np.inf), np.zeros((top + 1, 4)))

    def add(self, margins: CaseMargins) -> None:
        cases = margins.cases
        margin = np.where(cases.is_positive, margins.margin, -margins.margin)
        counted = np.flatnonzero((cases.kind != OTHER_SHAPE) & ~cases.rises & (cases.n <= self.top))
        np.minimum.at(self.margin, cases.n[counted], margin[counted].astype(float))
        wrong = counted[margin[counted] < 0]
        self.wrong[cases.kind[wrong], cases.n[wrong]] = True
        for index in _first_of_each(cases, wrong):
            self._keep(cases, index, cases.n[index], margins.length[index])
        self._add_rising(margins)

        positives = np.flatnonzero(cases.kind == POSITIVE)
        self.loss_totals[cases.n[positives]] = 0  # an n may be tried again, as the search grows
        np.add.at(self.loss_totals, cases.n[positives], margins.loss_totals[positives])

    def _add_rising(self, margins: CaseMargins) -> None:
        cases, ns = margins.cases, slice(margins.by_n.shape[1])
        np.minimum(self.margin[ns], -margins.by_n.max(axis=0), out=self.margin[ns])
        wrong = margins.by_n > 0
        self.wrong[:, ns] |= wrong
        for kind in np.flatnonzero(wrong.any(axis=1)):
            n = int(wrong[kind].argmax())
            index = margins.case_by_n[kind, n]
            self._keep(cases, index, n, cases.shortest[index] + n - cases.n[index])

    def _keep(self, cases: Cases, index: int, n: int, length: int) -> None:
        key = kind, shape = int(cases.kind[index]), int(cases.shape[index])
        if key not in self.firsts or n < self.firsts[key].n:
            self.firsts[key] = Failure(int(n), shape, kind, runs_of(cases.letters(index, length)))

    @property
    def first(self) -> Failure | None:
        """The failure with the least n, and of those the plainest."""
        return min(self.firsts.values(), key=_precedence, default=None)

    def first_up_to_kind(self, kind: int) -> Failure | None:
        plain = (failure for failure in self.firsts.values() if failure.kind <= kind)
        return min(plain, default=None)

    @property
    def first_miscount(self) -> Failure | None:
        """The first failure on a positive example, or on one whose last block is off by one."""
        return self.first_up_to_kind(LONG)

    def first_in(self, shape: int) -> int | None:
        """The least n at which a word of this shape, or one made from it, goes wrong."""
        return min((f.n for f in self.firsts.values() if f.shape == shape), default=None)

    def ranges(self, kinds: list[int]) -> Ranges:
        """The n with an error on these kinds of word, as inclusive ranges."""
        ns = np.flatnonzero(self.wrong[kinds, : self.top + 1].any(axis=0))
        parts = np.split(ns, np.flatnonzero(np.diff(ns) > 1) + 1)
        return [(int(part[0]), int(part[-1])) for part in parts if len(part)]

    def up_to(self, top: int) -> "Results":
        """The same findings with a lower `top`. The arrays keep their places past it."""
        firsts = {key: failure for key, failure in self.firsts.items() if failure.n <= top}
        return replace(self, top=top, firsts=firsts)


def _precedence(failure: Failure) -> tuple[int, int, int, int]:
    """The three plainest kinds are all miscounts, so among those the simpler shape comes first."""
    return failure.n, max(failure.kind, LONG), failure.shape, failure.kind


def _first_of_each(cases: Cases, wrong: Ints) -> list[int]:
    """Of these test cases, the one with the least n for each kind and shape."""
    by_n = wrong[np.argsort(cases.n[wrong], kind="stable")]
    families = cases.shape[by_n] * KINDS_OF_WORD + cases.kind[by_n]
    return by_n[np.unique(families, return_index=True)[1]].tolist()
