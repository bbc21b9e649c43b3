"""Finitely many abstract states, which stand for all states of a saturated LSTM and a language.

If f and o are 0 or 1, and i · g is −1, 0 or 1, then each cell state c stays a whole number. None
passes 2ᵖ, since 2ᵖ + 1 is rounded back to 2ᵖ. A cell is *large* if tanh rounds it to ±1, and the
gates cannot tell large values apart. So an abstract state keeps only this:

- the language's counts, clipped at `most`, which stands for that or more;
- each cell's value, or just its sign if it is large, and its last output gate;
- a large cell's *offset* from each count, |c| − count, for as long as that stays near 0.

Whatever real state an abstract one stands for, `step` returns one that stands for the next, so long
as no count plus a kept offset passes 2ᵖ. That is all the limit there is. A large cell without an
offset may have any large value, so it does not matter if it has stalled.
"""

from typing import NamedTuple

import numpy as np

from rnnaudit.languages.cases import Ints
from rnnaudit.proofs.certificates.boxes import Box, BoxedLSTM, Step
from rnnaudit.proofs.certificates.counts import Counts
from rnncount.floats.rounding import Array
from rnncount.recurrent.rules import Flags

MAX_OFFSET = 3  # the largest offset that is kept, above or below 0
DEAD = -1  # the phase after a negative count or a letter out of order


class Undecided(Exception):
    """The exploration cannot go on. The network may be right all the same."""


class States(NamedTuple):
    """The last axis of each array has a place for each abstract state."""

    phase: Ints  # the last letter if their order matters, or else 0; or DEAD
    counts: Array  # by count; 0 once dead
    cells: Array  # by cell; ±∞ for a large one
    output_gates: Array  # by cell
    offsets: Array  # by count and cell; NaN if the cell is small or its offset is not known
    # What the acceptance criterion has made of the word so far, as in search/breadth_first.py.
    unrejected: Flags  # it may not have rejected it yet
    excused: Flags  # it surely has not, if EOS may come wherever a positive example could end
    origin: Ints  # for the caller to tell where a state came from

    def only(self, places: Ints | Flags) -> "States":
        return States._make(part[..., places] for part in self)

    @property
    def is_member(self) -> Flags:
        return (self.phase != DEAD) & ~self.counts.any(axis=0)

    def keys(self) -> list[bytes]:
        """Equal bytes for equal states. Every number is small enough for a float16."""
        language = self.phase, self.counts
        network = self.cells, self.output_gates, self.unrejected, self.excused
        rows = np.vstack([*language, *network, *np.nan_to_num(self.offsets, nan=np.inf)])
        return [row.tobytes() for row in (rows.T + 0.0).astype(np.float16, order="C")]  # no −0


class Abstraction:
    """It keeps offsets from −MAX_OFFSET to `highest`. A step to over `limit` states is refused."""

    def __init__(self, lstm: BoxedLSTM, language: Counts, highest: int, limit: int) -> None:
        self.lstm, self.language, self.highest, self.limit = lstm, language, highest, limit
        self.large = _least_large(lstm)
        # One step lowers an offset by 2 at most. So a cell that had one is still large after the
        # step, if the count is then at its clip.
        self.most = self.large + MAX_OFFSET + 2

    def start(self) -> States:
        """The state before the first letter. Its box is `lstm.start`, as h may be anything."""
        low, high = self.lstm.start.rows(self.lstm.cell_rows)
        if not ((low == high) & (low == np.round(low)) & (abs(low) <= self.lstm.exact_to)).all():
            raise Undecided("a cell state does not start at a whole number of at most 2ᵖ")
        counts = np.zeros((len(self.language.changes[0]), 1))
        unknown = np.full((len(counts), *low.shape), np.nan)
        zero, yes = np.zeros(1, int), np.ones(1, bool)
        return self._clipped(States(zero, counts, low, 0 * low, unknown, yes, yes, zero))

    def box(self, states: States) -> Box:
        """Bounds on the network's states that these stand for."""
        is_large, signs = np.isinf(states.cells), np.sign(states.cells)
        sizes = self.large, self.lstm.exact_to
        ends = [np.where(is_large, signs * size, states.cells) for size in sizes]
        return self.lstm.of_cells(Box(np.minimum(*ends), np.maximum(*ends)), states.output_gates)

    def dies(self, states: States, letter: int) -> Flags:
        """Whether the language's machine is dead after this letter."""
        is_negative = (states.counts + self._changes(letter) < 0).any(axis=0)
        return (states.phase == DEAD) | (states.phase > letter) | is_negative

    def step(self, states: States, letter: int, gates: Step) -> States:
        """All that may follow, given the network's step from the states' boxes."""
        keeps, adds = _exact(gates.keeps), _exact(gates.adds)
        dies, changes = self.dies(states, letter), self._changes(letter)
        cells = np.where(keeps == 1, states.cells, 0) + adds
        growth = np.where(np.isinf(cells), np.sign(cells) * adds, np.nan)  # of a large |c|
        offsets = np.where(dies, np.nan, states.offsets + growth - changes[:, None])
        after = states._replace(
            phase=np.where(dies, DEAD, letter if self.language.in_order else 0),
            counts=np.where(dies, 0, np.minimum(states.counts + changes, self.most)),
            cells=cells,
            output_gates=_exact(gates.output_gates),
            offsets=offsets,
        )

        # A clipped count that falls may still be at its clip. A large cell that falls, and has no
        # offset to say where it is, may have become small. Each is a second case to follow.
        count_forks = (states.counts == self.most) & (changes < 0) & ~dies
        cell_forks = (growth < 0) & np.isnan(offsets).all(axis=0)
        source: Ints = np.arange(len(dies))
        for row in np.flatnonzero(count_forks.any(axis=1)):
            after, source, copies = self._forked(after, source, count_forks[row])
            after.counts[row, copies] = self.most
        for row in np.flatnonzero(cell_forks.any(axis=1)):
            after, source, copies = self._forked(after, source, cell_forks[row])
            after.cells[row, copies] = np.sign(after.cells[row, copies]) * (self.large - 1)
        if self.language.last_is_sum:
            total = np.minimum(after.counts[:-1].sum(axis=0), self.most)
            after = after.only(after.counts[-1] == total)
        return self._clipped(after)

    def _changes(self, letter: int) -> Array:
        return np.array(self.language.changes[letter])[:, None]

    def _forked(self, states: States, source: Ints, forks: Flags) -> tuple[States, Ints, slice]:
        """Append a copy of each state whose source forks. The slice tells where the copies are."""
        places = np.append(np.arange(len(source)), np.flatnonzero(forks[source]))
        if len(places) > self.limit:
            raise too_many(self.limit)
        return states.only(places), source[places], slice(len(source), None)

    def _clipped(self, states: States) -> States:
        """Work out what counts, cells and offsets tell of each other, and forget the excess."""
        is_known = (states.counts < self.most) & (states.phase != DEAD)
        counts = np.where(is_known, states.counts, np.nan)[:, None]
        sizes = np.fmax.reduce(counts + states.offsets, axis=0)  # all that are not NaN agree
        cells = np.where(np.isnan(sizes), states.cells, np.sign(states.cells) * sizes)

        measured = abs(cells) - counts
        offsets = np.where(np.isfinite(measured), measured, states.offsets)
        is_large = abs(cells) >= self.large
        is_kept = is_large & (offsets >= -MAX_OFFSET) & (offsets <= self.highest)
        return states._replace(
            cells=np.where(is_large, np.copysign(np.inf, cells), cells),
            output_gates=np.where(cells == 0, 0, states.output_gates),  # h is then 0 either way
            offsets=np.where(is_kept, offsets, np.nan),
        )


def too_many(limit: int) -> Undecided:
    return Undecided(f"the exploration passed its limit of {limit:,} abstract states")


def _least_large(lstm: BoxedLSTM) -> int:
    """The least whole number whose tanh is sure to be rounded to 1."""
    numbers = np.arange(64.0)
    return int(np.flatnonzero(lstm.tanh(Box(numbers, numbers)).low == 1)[0])


def _exact(gate: Box) -> Array:
    if not ((gate.low == gate.high) & (gate.low == np.round(gate.low))).all():
        raise Undecided(
            "a gate is not sure to be saturated. rc.harden(net, 1e6, output_gate=True) "
            "saturates those whose pre-activations are not too near 0"
        )
    return gate.low
