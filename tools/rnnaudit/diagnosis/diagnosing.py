"""Gather the evidence on a first failure: from float64, the cells and other configurations."""

from dataclasses import dataclass, replace
from inspect import signature
from typing import NamedTuple

import numpy as np

from rnnaudit.diagnosis.cause import Cause, Evidence, Float64, Inside, cause_of, tolerance
from rnnaudit.diagnosis.configurations import (
    Configuration,
    OtherConfigurations,
    other_configurations,
)
from rnnaudit.diagnosis.counter import Counter, find_counter
from rnnaudit.diagnosis.drift import counter_budget, pace, weights_overflow
from rnnaudit.diagnosis.group import GroupTrace, NoGroupError, find_group
from rnnaudit.diagnosis.ranking import rank_cells
from rnnaudit.diagnosis.wrong_step import WrongStep, wrong_step
from rnnaudit.languages.cases import LONG, POSITIVE, Runs, expanded
from rnnaudit.search.evaluator import Evaluator
from rnnaudit.search.functions.evaluator import FunctionEvaluator
from rnnaudit.search.metrics import Prediction
from rnnaudit.search.results import Results
from rnnaudit.search.searching import evaluator_for, search
from rnnaudit.search.weights.evaluator import WeightsEvaluator
from rnncount.floats.formats import FORMATS
from rnncount.progress import describe
from rnncount.recurrent.hardening import harden

_SHORTEST = 3  # a failure this early suggests a wrong configuration, not a limit
_HARDENED_BY = signature(harden).parameters["factor"].default
_LEAST_FLOAT64 = 1000  # how far float64 is searched when the audit stops at its first failure


@dataclass(frozen=True)
class Question:
    """What was searched. `evaluator` gave the verdicts, and `model` is what we can look inside.

    They are the same, unless PyTorch ran the words: then `model` has the weights in our arithmetic.
    """

    evaluator: Evaluator
    model: Evaluator
    engine: str | None
    top: int
    first_only: bool
    progress: bool

    def search_with(self, other: Evaluator, top: int) -> Results:
        """A search to compare with this one. It stops at its first failure, if that is fair."""
        must_go_on = other.metric.task.long_words_count_early and not self.first_only
        return search(other, top, first_only=not must_go_on)


class Cells(NamedTuple):
    """What a report shows of the cells, beside the evidence."""

    counter: Counter | None = None
    no_counter: str | None = None  # why there is none
    no_group: str | None = None  # why there is none, if one was sought
    trace: GroupTrace | None = None


@dataclass(frozen=True)
class Diagnosis:
    evidence: Evidence
    cause: Cause
    wrong_step: WrongStep | None
    cells: Cells
    readings: OtherConfigurations | None  # None if there was no need to look


def diagnose(asked: Question, results: Results) -> Diagnosis:
    """What can be learnt about the first failure of a search."""
    evaluator, model, first = asked.evaluator, asked.model, results.first
    evidence = Evidence(first.n, first.kind) if first else Evidence(None)
    step = None
    if first and isinstance(evaluator.metric, Prediction):
        step = wrong_step(evaluator, evaluator.metric, first.word)

    if first and isinstance(model, FunctionEvaluator):
        evidence = replace(evidence, gives_nan=_gives_nan(model, first.word))

    in_float64 = results
    cells = Cells(no_counter="a function shows no cells, so there is no diagnosis")
    if isinstance(model, WeightsEvaluator):
        control, in_float64 = _in_float64(asked, model, results)
        cells, inside = _look_inside(asked, model, results, step)
        overflows = first is not None and weights_overflow(model)
        evidence = replace(evidence, float64=control, inside=inside, overflows=overflows)

    readings = None
    at_once = _miscounts_at_once(results) and _miscounts_at_once(in_float64)
    if at_once and _works_unhardened(model):
        evidence = replace(evidence, works_unhardened=True)
    elif at_once:
        describe("other configurations")
        readings = other_configurations(model, not in_float64.wrong[: LONG + 1, 1].any())
        rejects_first_word = results.wrong[POSITIVE, 1] and in_float64.wrong[POSITIVE, 1]
        evidence = replace(
            evidence,
            rejects_first_word=bool(rejects_first_word) and model.net.checked is None,
            mended_by=_what_changes(model, readings.found[0]) if readings.found else None,
            squashed=_gives_probabilities(model),
        )
    return Diagnosis(evidence, cause_of(evidence), step, cells, readings)


def _in_float64(
    asked: Question, model: WeightsEvaluator, results: Results
) -> tuple[Float64, Results]:
    failure, reach = results.first and results.first.n, asked.top
    if failure and asked.first_only:
        reach = min(reach, max(2 * failure, _LEAST_FLOAT64))
    if failure:  # or the blame for a failure at the very end would depend on `max_n`
        reach = max(reach, failure + tolerance(failure))
    gates_in_float64 = model.fmt == FORMATS["float64"]
    is_the_audit = gates_in_float64 and model.cell_fmt == model.fmt
    in_float64 = results
    if not is_the_audit:
        describe("beside float64")
        again = evaluator_for(model.net, model.metric.task, model.metric.name, "float64")
        in_float64 = asked.search_with(again, reach)
    n = in_float64.first and in_float64.first.n
    return Float64(n, n or in_float64.top, is_the_audit, gates_in_float64), in_float64


def _why_not_look(asked: Question, model: WeightsEvaluator, results: Results) -> str | None:
    miscount = results.first_miscount
    if _right_up_to(results) < _SHORTEST:
        return "too few words are right to look for one"
    if asked.engine and miscount:
        # An engine shows no gates. Our model's explain its failure only if they fail there too.
        describe("beside our model of rounding")
        ours = search(model, miscount.n).first_miscount
        if ours is None or ours.n != miscount.n:
            where = f"at {ours.n:,}" if ours else "not yet"
            return f"our model of rounding miscounts {where}, so it cannot explain this"
    return None


def _look_inside(
    asked: Question, model: WeightsEvaluator, results: Results, step: WrongStep | None
) -> tuple[Cells, Inside]:
    if reason := _why_not_look(asked, model, results):
        return Cells(no_counter=reason), Inside()
    describe("looking for the counter")
    ranking = rank_cells(model, _right_up_to(results))
    counter = find_counter(model, ranking) if ranking else None
    cells = Cells(counter, None if counter else "no single cell holds the count")

    first, miscount = results.first, results.first_miscount
    # The plain word can only explain a failure of its own, and one that the report shows.
    if first is None or miscount is None or miscount.shape != 0:
        return cells, Inside()
    if asked.first_only and miscount.n != first.n:
        return cells, Inside()
    describe("following the state")
    inside = Inside(pace=pace(model, miscount.n))
    # The count says when the last block ends, so an earlier wrong step is not its fault.
    last_block_begins = sum(repeats for _, repeats in miscount.word[:-1])
    if ranking is None or (step and step.after <= last_block_begins):
        return cells, inside
    if counter:
        describe("the counter's budget")
        inside = Inside(*counter_budget(model, counter, miscount.n), inside.pace)
    if model.net.kind != "LSTM" or inside.stalled:  # a stall is plain to see, and its word is long
        return cells, inside
    try:
        describe("looking for a group of cells")
        group, trace = find_group(model, ranking, miscount.n)
    except NoGroupError as reason:
        return cells._replace(no_group=str(reason)), inside
    return cells._replace(trace=trace), inside._replace(group=group)


def _right_up_to(results: Results) -> int:
    return results.first_miscount.n - 1 if results.first_miscount else results.top


def _miscounts_at_once(results: Results) -> bool:
    return results.first_miscount is not None and results.first_miscount.n <= _SHORTEST


def _works_unhardened(model: Evaluator) -> bool:
    """Whether undoing `harden` puts the shortest words right, which clears the configuration.

    A network that hardening broke often keeps a counter, so another configuration works by chance.
    """
    if not isinstance(model, WeightsEvaluator) or model.net.kind != "LSTM":
        return False
    soft = harden(model.net, 1 / _HARDENED_BY)
    again = evaluator_for(soft, model.metric.task, model.metric.name, "float64")
    return not _miscounts_at_once(search(again, _SHORTEST))


def _gives_nan(evaluator: FunctionEvaluator, word: Runs) -> bool:
    net, symbols = evaluator.net, evaluator.metric.inputs[expanded(word)]
    return bool(np.isnan(net.call(np.array([net.framed(symbols.tolist())]))).any())


def _gives_probabilities(evaluator: Evaluator) -> bool:
    return (
        isinstance(evaluator, FunctionEvaluator)
        and evaluator.metric.needs_logits
        and evaluator.net.looks_squashed
    )


def _what_changes(evaluator: Evaluator, configuration: Configuration) -> str:
    if "nonlinearity" in configuration:
        return "nonlinearity"
    if configuration.get("measure", "accept") != evaluator.metric.name:
        return "metric"
    net = evaluator.net
    own = {"alphabet": list(net.alphabet), "rule": net.rule, "end": net.acceptance.end}
    if any(configuration.get(part, value) != value for part, value in own.items()):
        return "alphabet order, EOS output or acceptance criterion"
    return "start token" if configuration.get("start") != net.start else "suffix"
