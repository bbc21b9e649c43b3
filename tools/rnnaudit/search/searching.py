"""Try the words for every n in order, and keep what went wrong."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rnnaudit.languages.cases import (
    OTHER_POSITIVE,
    POSITIVE,
    Cases,
    Letters,
    expanded,
    merged,
    single,
)
from rnnaudit.languages.task import THIN, Task
from rnnaudit.loading.black_box import BlackBox
from rnnaudit.search.evaluator import ALL, Evaluator, Optimisations
from rnnaudit.search.functions.evaluator import FunctionEvaluator
from rnnaudit.search.loss import loss_totals
from rnnaudit.search.margins import CaseMargins
from rnnaudit.search.metrics import LONGEST_EXCUSED, Acceptance, metric_for
from rnnaudit.search.other_shapes import OtherShapes, shuffles
from rnnaudit.search.results import Results
from rnnaudit.search.weights.evaluator import WeightsEvaluator
from rnncount.floats.rounding import Array
from rnncount.progress import expect
from rnncount.recurrent.model import Model
from rnncount.recurrent.network import Network

_FIRST_LOOK = 64
_MOST_LOGITS = 2**22  # that are held at once, for a loss
_ANY_LENGTH = 2**30
_RUN_ALONE = 16  # positive examples, from the shortest to the longest


def evaluator_for(
    net: Model,
    task: Task,
    metric: str,
    fmt: Any,
    cell_fmt: Any = None,
    optimisations: Optimisations = ALL,
) -> Evaluator:
    """The evaluator of either kind of model. A function has its own arithmetic, and no format."""
    net.need_readout()
    chosen = metric_for(metric, task, net.acceptance, net.suffix)
    if isinstance(net, Network):
        return WeightsEvaluator(net, chosen, fmt, cell_fmt, optimisations)
    assert isinstance(net, BlackBox)
    return FunctionEvaluator(net, chosen, optimisations)


def loss_by_n(evaluator: WeightsEvaluator, top: int) -> Array:
    """`loss_totals` for each n, with each positive example read to its end. A classifier has 0s."""
    metric, totals = evaluator.metric, np.zeros((top + 1, 4))
    if metric.outputs is None or evaluator.net.suffix is not None:
        return totals
    longest = sum(repeats for _, repeats in metric.task.plain(top))
    size = _MOST_LOGITS // (longest * metric.rule.outputs * len(metric.task.shapes))
    for ns, _ in _batches(0, top, max(1, size)):
        cases = metric.task.cases(ns, near_misses=False)
        words = cases.each_word()
        logits, _ = evaluator.logits_along(words)
        with np.errstate(all="ignore"):
            np.add.at(totals, cases.n, loss_totals(metric, words, logits))
    return totals


def search(
    evaluator: Evaluator,
    top: int,
    first_only: bool = False,
    other_shapes: OtherShapes | None = None,
) -> Results:
    """Try every word that counts at an n from 1 to `top`.

    With `first_only` the search goes twice as far each time, until it finds a failure. Given
    `other_shapes`, the words that count at no n but share work with these are tried and kept too.
    """
    results, task, size = Results.blank(top), evaluator.metric.task, evaluator.batch_size(top)
    if evaluator.metric.tries_negatives and (other_shapes or task.counts_short_words):
        short = evaluator.margins(task.short_words)
        results.add(short)
        if other_shapes:
            _add_short(other_shapes, short, evaluator)

    reaches = list(_reaches(top)) if first_only else [top]
    for done, reach in zip([0, *reaches], reaches):
        for ns, is_new in _batches(done, reach, size):
            if ns[0] > reach:  # which a failure may have lowered since the batches were planned
                continue
            groups = merged(_plan(evaluator, ns, reach, is_new, other_shapes is not None))
            expect(_symbols_left(groups, ns, reach))
            for cases in groups:
                margins = evaluator.margins(cases)
                results.add(margins)
                if other_shapes:
                    other_shapes.add_alone(margins)
            if first_only and results.first:
                # No n past this batch matters now, nor past the failure if that is later.
                reach = min(reach, max(results.first.n, done, ns[-1] if is_new else 0))
        if first_only and results.first and results.first.n <= reach:
            return results.up_to(reach)
    return results


def _symbols_left(groups: list[Cases], ns: range, reach: int) -> float:
    """The symbols in the words for these n and for all up to `reach`, if a word grows as n does."""
    symbols = sum(int(cases.longest.sum()) for cases in groups)
    return symbols * max(1, sum(range(ns[0], reach + 1)) / sum(ns))


def _reaches(top: int) -> Iterator[int]:
    reach = _FIRST_LOOK
    while 5 * reach < 4 * top:  # rather than start again for a few more
        yield reach
        reach *= 2
    yield top


def _batches(done: int, reach: int, size: int) -> Iterator[tuple[range, bool]]:
    """The n up to `reach`, and whether to try all their words or only longer sweeps."""
    if reach <= size:  # starting from 1 costs little, and lets a long word follow a shorter one
        yield range(1, reach + 1), True
        return
    for low in range(done + 1, reach + 1, size):
        yield range(low, min(low + size, reach + 1)), True
    for low in range(1, done + 1, size):
        yield range(low, min(low + size, done + 1)), False


def _plan(
    evaluator: Evaluator, ns: range, reach: int, is_new: bool, with_other_shapes: bool
) -> Iterator[Cases]:
    task, tries_negatives = evaluator.metric.task, evaluator.metric.tries_negatives
    if is_new:
        yield task.cases(ns, tries_negatives)
    if not tries_negatives:
        return
    if is_new:
        yield from task.further(ns, evaluator.thin)
    if is_new and with_other_shapes and ns[-1] > task.short_length:
        yield task.alone(range(max(ns[0], task.short_length + 1), ns[-1] + 1))
    most = THIN if evaluator.thin else _ANY_LENGTH
    if ns[0] <= most and (is_new or task.sweeps_grow):
        yield from task.sweeps(range(ns[0], min(ns[-1], most) + 1), reach, most)


def _add_short(other_shapes: OtherShapes, short: CaseMargins, evaluator: Evaluator) -> None:
    metric, task = evaluator.metric, evaluator.metric.task
    accepted, is_member = short.margin > 0, task.short_members
    other_shapes.short = short.cases.each_word(accepted & ~is_member)
    if not task.has_uncounted_positives:
        return
    rejected = is_member & ~accepted
    if isinstance(metric, Acceptance) and metric.excuses:
        # These may have been rejected only for an EOS that is excused, so they are run again.
        again = short.cases.each_word(rejected & (short.cases.longest <= LONGEST_EXCUSED))
        other_shapes.rejected = misjudged(evaluator, single(again, 0, OTHER_POSITIVE))
    else:
        other_shapes.rejected = short.cases.each_word(rejected)


def add_shuffles(other_shapes: OtherShapes, evaluator: Evaluator, top: int) -> None:
    other_shapes.shuffled = misjudged(evaluator, shuffles(evaluator.metric.task, top))


def holds_word_by_word(evaluator: Evaluator, results: Results) -> bool:
    """Whether the counterexample and some positives fare alone as they did inside longer words."""
    task, first = evaluator.metric.task, results.first
    if first:
        witness = single([expanded(first.word)], first.n, first.kind)
        if not misjudged(evaluator, witness):
            return False
    for n in np.unique(np.geomspace(1, results.top, _RUN_ALONE).round().astype(int)).tolist():
        member = single([expanded(task.plain(n))], n, POSITIVE)
        if not results.wrong[POSITIVE, n] and misjudged(evaluator, member):
            return False
    return True


def misjudged(evaluator: Evaluator, cases: Cases) -> list[Letters]:
    """Those of some single words on which the network is wrong."""
    if not len(cases):
        return []
    is_accepted = np.greater(evaluator.margins(cases).margin, 0)
    return cases.each_word(is_accepted != cases.is_positive)
