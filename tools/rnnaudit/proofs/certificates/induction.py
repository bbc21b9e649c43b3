"""The proof on every aⁱbʲ: the small n one by one, and an induction for all the others.

*Owed* is the number of a's less the number of b's. A *counter* is a cell state that holds that,
give or take a whole number and a sign. While that is large, tanh hides it from the other cells,
so one box can stand for the states of all large n. The counter's own row is left out of such a
box's test: instead its gates must be exact in the whole box, so that we know its value by adding.
"""

from typing import NamedTuple

import numpy as np

from rnnaudit.proofs.certificates.boxes import Box, Step, side_by_side
from rnnaudit.proofs.certificates.letters import Letters
from rnnaudit.proofs.certificates.verdicts import Verdicts
from rnncount.floats.rounding import Array
from rnncount.recurrent.rules import Flags

# How many n are run one by one. With more, the other cells have settled and the bounds are tighter.
_SMALL = 32, 128, 512
_MOST_WIDENINGS = 400
_GROWTH = 1.3  # by how much more a bound is moved, each time that it turns out too tight

SMALL_N = "step 1, the small n"
THE_AS = "step 2, interval bounds for the {a_s}"
THE_BS = "step 3, interval bounds for the {b_s}"
THE_END = "step 4, the last {b_s}"


class Unproved(Exception):
    """A step of the proof does not go through. The network may be right all the same.

    Its message has fields in place of the letters, which `Letters.spell` fills in.
    """

    def __init__(self, step: str, why: str) -> None:
        super().__init__(f"{step}: {why}")


class Counters(NamedTuple):
    """Cells that hold sign · (owed + offset). Each array is a column, with a row for each."""

    cells: np.ndarray  # their places among all the cells
    signs: Array
    offsets: Array


def on_two_blocks(
    verdicts: Verdicts, inputs: list[int], letters: Letters
) -> tuple[int | None, str | None]:
    """How far the induction proves from the first starting point that works, or why none does."""
    for small in sorted({min(small, verdicts.lstm.exact_to) for small in _SMALL}):
        try:
            return Induction(verdicts, inputs, small).prove(), None
        except Unproved as error:
            reason = letters.spell(str(error))
    return None, reason


class Induction:
    """Each aⁿ up to `small` is followed by itself, and all longer ones together."""

    def __init__(self, verdicts: Verdicts, inputs: list[int], small: int) -> None:
        self.verdicts, self.lstm, self.small = verdicts, verdicts.lstm, small
        self.a, self.b = inputs
        self.limit = self.exact_to = self.lstm.exact_to

    def prove(self) -> int:
        """The n up to which every aⁱbʲ is judged rightly. It raises `Unproved` if it cannot say."""
        starts = self._small_as()
        self._count_down(starts, np.arange(1, self.small + 1), SMALL_N)
        if self.small < self.exact_to:
            last = starts.columns([-1])
            box, counters = self._all_as(last, self._counters(last))
            box, counters, owed = self._all_bs(box, counters)
            self._count_down(self._owing(box, counters, owed, owed), np.array([owed]), THE_END)
        return self.limit

    def _small_as(self) -> Box:
        """A column for each aⁿ."""
        lstm, verdicts = self.lstm, self.verdicts
        boxes = [lstm.start]
        for _ in range(self.small):
            boxes.append(lstm.step(boxes[-1], self.a).box)
        starts = side_by_side(boxes[1:])
        may_begin = verdicts.allows(lstm.start, self.a, first=True).yes
        if not (may_begin.all() and verdicts.allows(starts, self.a).yes.all()):
            raise Unproved(SMALL_N, "it may reject a word while it still reads the {a_s}")
        if not verdicts.accepts(boxes[1]).no.all():
            raise Unproved(SMALL_N, "it may accept a single {a} with no {b}")
        return starts

    def _count_down(self, box: Box, owed: np.ndarray, step: str) -> None:
        """Read b's. Each box must be accepted when it owes none, and at no other time."""
        n = owed

        def need(is_sure: Flags, fault: str) -> None:
            if not is_sure.all():
                where = f" at n = {n[~is_sure][0]:,}" if step == SMALL_N else ""
                raise Unproved(step, f"it may {fault}{where}")

        most_bs = min(owed.max() + self.small, self.exact_to + 1)
        for _ in range(most_bs):
            allows = self.verdicts.allows(box, self.b)
            need(allows.yes | (owed <= 0), "stop before the last {b}")
            # Once a word is sure to be rejected, so are all longer ones.
            is_open = (owed > 0) | ~allows.no
            box, owed, n = box.columns(is_open), owed[is_open] - 1, n[is_open]
            if not len(owed):
                return
            box = self.lstm.step(box, self.b).box
            accepts = self.verdicts.accepts(box)
            need(accepts.yes | (owed != 0), "reject {member}")
            need(accepts.no | (owed == 0), "accept a wrong number of {b_s}")
        if step == THE_END or most_bs <= self.exact_to:  # there may be more b's still
            box = self._invariant(box, self.b, step)
            need(self.verdicts.accepts(box).no, "accept far too many {b_s}")

    def _counters(self, last: Box) -> Counters:
        """The cells that go up by exactly 1 on the next a, forget nothing, and then go down."""
        lstm = self.lstm
        up, down = lstm.step(last, self.a), lstm.step(last, self.b)
        is_kept = down.keeps.low == 1  # some cells count the a's, and start again at the first b
        for _ in range(self.small // 2):
            down = lstm.step(down.box, self.b)
            is_kept &= down.keeps.low == 1
        values, signs = last.rows(lstm.cell_rows), up.adds.low
        is_whole = (values.low == values.high) & (values.low == np.round(values.low))
        is_whole &= abs(values.low) < 2**52  # or our own sums of offsets would be rounded
        counts = is_whole & is_kept & (abs(signs) == 1) & _adds(up, signs) & _adds(down, -signs)
        cells = np.flatnonzero(counts)
        if not len(cells):
            raise Unproved(
                THE_AS, "no cell adds exactly 1 on each {a} and takes it away on each {b}"
            )
        return Counters(cells, signs[cells], signs[cells] * values.low[cells] - self.small)

    def _owing(self, box: Box, counters: Counters, least: int, most: int) -> Box:
        """The box, with its counters as they are when from `least` to `most` b's are owed."""
        ends = [counters.signs * (owed + counters.offsets) for owed in (least, most)]
        return box.with_rows(
            self.lstm.cell_rows[counters.cells], np.minimum(*ends), np.maximum(*ends)
        )

    def _stay_exact(self, counters: Counters, least: int, bs: int, step: str) -> None:
        """After so many b's, lower the limit to where the counters hold whole floats."""
        self.limit = min(self.limit, self.exact_to + bs - int(counters.offsets.max()))
        if self.limit <= self.small or least + counters.offsets.min() < -self.exact_to:
            raise Unproved(step, "a counter is too far from 0 to add exactly")

    def _all_as(self, last: Box, counters: Counters) -> tuple[Box, Counters]:
        """A box that holds aⁿ for every n from `small` to the limit."""
        self._stay_exact(counters, self.small, 0, THE_AS)
        box = self._invariant(last, self.a, THE_AS, (counters, self.small, self.limit - 1))
        if not _adds(self.lstm.step(box, self.a), counters.signs, counters.cells).all():
            raise Unproved(THE_AS, "a counter's gates may not stay exact")
        if not self.verdicts.allows(box, self.a).yes.all():
            raise Unproved(THE_AS, "it may reject a word while it still reads the {a_s}")
        return box, counters

    def _all_bs(self, box: Box, counters: Counters) -> tuple[Box, Counters, int]:
        """A box that holds every such word once it owes a number of b's, and that number."""
        first_bs = self.small - max(2, self.small // 4)
        for bs in range(first_bs):
            box = self._owing(box, counters, self.small - bs, self.limit - bs)
            self._need_to_go_on(box, is_judged=bs > 0)
            step = self.lstm.step(box, self.b)
            # A counter may treat the first few b's in its own way, if it does so for every n.
            adds = step.adds.low[counters.cells]
            if not (_adds(step, adds, counters.cells) & (adds == np.round(adds))).all():
                raise Unproved(THE_BS, "a counter's gates may not stay exact")
            box = step.box
            counters = counters._replace(offsets=counters.offsets + counters.signs * adds + 1)
            self._stay_exact(counters, self.small - bs - 1, bs + 1, THE_BS)

        owed, most = self.small - first_bs, self.limit - first_bs
        box = self._invariant(box, self.b, THE_BS, (counters, owed + 1, most))
        if not _adds(self.lstm.step(box, self.b), -counters.signs, counters.cells).all():
            raise Unproved(THE_BS, "a counter's gates may not stay exact")
        self._need_to_go_on(self._owing(box, counters, owed, most), is_judged=True)
        return box, counters, owed

    def _need_to_go_on(self, box: Box, is_judged: bool) -> None:
        goes_on = self.verdicts.allows(box, self.b).yes
        if not (goes_on & (self.verdicts.accepts(box).no | (not is_judged))).all():
            raise Unproved(THE_BS, "it may end a word while many {b_s} are owed")

    def _invariant(
        self, box: Box, symbol: int, step: str, owing: tuple[Counters, int, int] | None = None
    ) -> Box:
        """Widen boxes until the step on a symbol maps each into itself, but for these counters.

        How they are widened does not matter to the proof. Only the last test does.
        """
        is_counter = np.zeros((len(box.low), 1), bool)
        if owing:
            box = self._owing(box, *owing)
            is_counter[self.lstm.cell_rows[owing[0].cells]] = True
        growth_low, growth_high = np.ones((2, *box.low.shape))
        for _ in range(_MOST_WIDENINGS):
            after = self.lstm.step(box, symbol).box
            if (box.holds(after) | is_counter).all():
                return box
            below = np.maximum(box.low - after.low, 0) * ~is_counter
            above = np.maximum(after.high - box.high, 0) * ~is_counter
            box = Box(box.low - growth_low * below, box.high + growth_high * above)
            growth_low *= np.where(below > 0, _GROWTH, 1)
            growth_high *= np.where(above > 0, _GROWTH, 1)
        raise Unproved(step, "no bounds were found that still hold after another symbol")


def _adds(step: Step, amounts: Array, cells: np.ndarray | slice = slice(None)) -> Flags:
    """Whether each of these cells is sure to keep all that it holds, and to add just so much."""
    keeps, adds = step.keeps.rows(cells), step.adds.rows(cells)
    return (keeps.low == 1) & (adds.low == amounts) & (adds.high == amounts)
