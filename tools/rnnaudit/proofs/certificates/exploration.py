"""Visit every abstract state that a word can reach, and check the network's verdict in each."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from rnnaudit.proofs.certificates.abstraction import (
    MAX_OFFSET,
    Abstraction,
    States,
    Undecided,
    too_many,
)
from rnnaudit.proofs.certificates.boxes import Box
from rnnaudit.proofs.certificates.counts import Counts
from rnnaudit.proofs.certificates.verdicts import Verdicts

MAX_STATES = 100_000
MAX_NUMBERS = 1_000_000  # states times cells, which lowers the limit for over ten cells
_AT_ONCE = 1024  # states
_MOST_SPURIOUS = 8  # counterexamples that fail when they are run, before the exploration gives up


class Outcome(NamedTuple):
    """Just one of the first three is given: proved to a depth, refuted, or undecided."""

    depth: int | None = None
    counterexample: list[int] | None = None
    undecided: str | None = None
    states: int = 0  # in the proof


class Exploration:
    """A breadth-first search that keeps offsets up to `highest`."""

    def __init__(self, verdicts: Verdicts, language: Counts, inputs: list[int], highest: int):
        self.verdicts, self.lstm, self.inputs = verdicts, verdicts.lstm, inputs
        self.limit = min(MAX_STATES, MAX_NUMBERS // len(self.lstm.cell_rows))
        self.abstraction = Abstraction(self.lstm, language, highest, self.limit)
        self.found: list[States] = []  # in batches, from the start on
        self._seen: set[bytes] = set()
        self._parents = [(0, 0)]  # for each state by its number, the one before it and the letter

    def abstract_counterexamples(self) -> Iterator[list[int]]:
        """A word for each state whose verdict may be wrong. If there is none, that is a proof.

        An abstract path may guess wrongly at a fork. The word is then *spurious*: the network is
        right on it.
        """
        start = self.abstraction.start()
        self.found.append(start)
        waiting = deque([(start, self.lstm.start)])
        while waiting:
            states, box = waiting.popleft()
            following = [self._after(states, box, letter) for letter in range(len(self.inputs))]
            new = States._make(np.concatenate(parts, axis=-1) for parts in zip(*following))
            for first in range(0, len(new.phase), _AT_ONCE):
                batch = new.only(np.arange(first, min(first + _AT_ONCE, len(new.phase))))
                box = self.abstraction.box(batch)
                self.found.append(batch)
                waiting.append((batch, box))
                accepts = self.verdicts.accepts(box)
                is_right = np.where(
                    batch.is_member, batch.excused & accepts.yes, ~batch.unrejected | accepts.no
                )
                yield from map(self._word, batch.origin[~is_right])

    def proof(self) -> Outcome:
        """What has been shown, once `abstract_counterexamples` has ended without a word."""
        offset = max(np.nanmax(states.offsets, initial=0) for states in self.found)
        return Outcome(self.lstm.exact_to - int(offset), states=len(self._parents))

    def _after(self, states: States, box: Box, letter: int) -> States:
        """The new states after a letter. Each has its number as its `origin`."""
        symbol, dies = self.inputs[letter], self.abstraction.dies(states, letter)
        allows = self.verdicts.allows(box, symbol, first=states is self.found[0])
        at_an_end = self.verdicts.allows(box, symbol, first=True)
        states = states._replace(
            unrejected=states.unrejected & ~allows.no,
            excused=states.excused & np.where(states.is_member, at_an_end.yes, allows.yes) & ~dies,
        )
        # A word that both sides have rejected for good needs no more following.
        is_open = states.unrejected | ~dies
        gates = self.lstm.step(box.columns(is_open), symbol)
        after = self.abstraction.step(states.only(is_open), letter, gates)

        places = []
        for place, key in enumerate(after.keys()):
            if key not in self._seen:
                self._seen.add(key)
                places.append(place)
        new, first = after.only(np.array(places, int)), len(self._parents)
        self._parents += [(before, letter) for before in new.origin.tolist()]
        if len(self._parents) > self.limit:
            raise too_many(self.limit)
        return new._replace(origin=np.arange(first, len(self._parents)))

    def _word(self, number: int) -> list[int]:
        backwards = []
        while number:
            number, letter = self._parents[number]
            backwards.append(letter)
        return backwards[::-1]


def on_every_word(
    verdicts: Verdicts,
    language: Counts,
    inputs: list[int],
    is_misjudged: Callable[[list[int]], bool],
) -> Outcome:
    """Prove the network right on every word, or find one that `is_misjudged` when it is run."""

    def attempt(highest: int) -> Outcome:
        exploration, doubt = Exploration(verdicts, language, inputs, highest), None
        try:
            for word in islice(exploration.abstract_counterexamples(), _MOST_SPURIOUS):
                if is_misjudged(word):
                    return Outcome(counterexample=word)
                doubt = "an abstract state may give a wrong verdict, but no word that was run did"
        except Undecided as reason:
            doubt = doubt or str(reason)
        return Outcome(undecided=doubt) if doubt else exploration.proof()

    outcome = attempt(MAX_OFFSET)
    if outcome.depth is not None:
        # A cell may pass a high offset by chance. A proof that does without it goes deeper.
        for highest in range(verdicts.lstm.exact_to - outcome.depth):
            if (deeper := attempt(highest)).depth is not None:
                return deeper
    return outcome
