"""Put an audit's findings into a `Report`, in the network's own symbols."""

import numpy as np

from rnnaudit.diagnosis.diagnosing import Diagnosis, Question
from rnnaudit.languages.blocks import Blocks
from rnnaudit.languages.cases import (
    FAR,
    LONG,
    OTHER,
    OTHER_POSITIVE,
    POSITIVE,
    SHORT,
    Letters,
    runs_of,
)
from rnnaudit.languages.own import Language
from rnnaudit.report.explanation import explained, joined, outcome
from rnnaudit.report.findings import MENDABLE, Report
from rnnaudit.report.misjudged import Misjudged, in_a_sentence
from rnnaudit.report.record import WRONG_STEP, Assumed, BreadthFirst
from rnnaudit.report.rivals import Rival, doubt
from rnnaudit.report.rows import Rows
from rnnaudit.report.witness import in_runs, lines_for, named
from rnnaudit.search.breadth_first import Explored
from rnnaudit.search.evaluator import Evaluator
from rnnaudit.search.metrics import Metric, Prediction
from rnnaudit.search.other_shapes import LONGEST_SHUFFLE, OtherShapes
from rnnaudit.search.results import Results
from rnnaudit.search.searching import loss_by_n
from rnnaudit.search.torch_engine import torch_setting
from rnnaudit.search.weights.evaluator import WeightsEvaluator
from rnncount.floats.formats import FORMATS
from rnncount.floats.rounding import Array
from rnncount.progress import progress_bar

_LONGEST_LIST = 80  # characters, for the default report's list of the words that were tried


def written(
    asked: Question,
    results: Results,
    other_shapes: OtherShapes,
    explored: Explored | None,
    found: Diagnosis,
    rivals: list[Rival],
) -> Report:
    model, metric, failure = asked.model, asked.model.metric, results.first
    errors = _errors(metric)
    error_of = {kind: name for name, kinds in errors.items() for kind in kinds}
    misjudged = _misjudged(model, other_shapes, explored, results.top)
    evidence, cause, readings, n = found.evidence, found.cause, found.readings, found.evidence.n
    word = failure.word if failure else metric.task.plain(asked.top)
    is_accepted = not failure or failure.kind not in (POSITIVE, OTHER_POSITIVE)
    guess = None if cause.blame == "reading" else doubt(rivals, n)
    explanation = explained(evidence, cause, found.cells.counter)
    scope = "" if n or metric.tries_negatives else ", on positive examples alone"
    verdict = joined(f"It {outcome(n, results.top, bool(misjudged))}{scope}.", explanation, guess)
    headline, short_headline = _headlines(asked.evaluator, results)
    return Report(
        language=metric.task.name,
        language_title=metric.task.title if isinstance(metric.task, Blocks) else metric.task.name,
        language_sample=repr(metric.task) if isinstance(metric.task, Language) else "",
        measure=metric.name,
        fmt=str(model.fmt),
        cell_fmt=str(model.cell_fmt),
        engine=asked.engine,
        arithmetic=_arithmetic(model, asked.engine),
        max_n=asked.top,
        searched_to=results.top,
        configuration=_configuration(model),
        checked=model.net.checked,
        assumptions=_assumptions(model),
        tokens=model.net.choices.line(model.net),
        rivals=rivals,
        is_guess=guess is not None,
        headline=headline,
        short_headline=short_headline,
        searched=_searched(asked.evaluator, results.top, asked.top, explored),
        breadth_first=_breadth_first(model, explored),
        failures={name: results.ranges(kinds) for name, kinds in errors.items()},
        first_by_shape={name: results.first_in(k) for k, name in enumerate(metric.task.shapes)},
        witness=named(model, word) if failure else None,
        witness_kind=error_of[failure.kind] if failure else None,
        wrong_step=found.wrong_step,
        wrongly_accepted=[_text(model, word) for word in other_shapes.short],
        misjudged=misjudged,
        other_readings=readings.found if readings else None,
        readings_right_up_to=readings.right_up_to if readings else [],
        readings_tried=readings.tried if readings else 0,
        readings_cut_short=readings.cut_short if readings else False,
        counter=found.cells.counter,
        no_counter=found.cells.no_counter,
        group=evidence.inside.group,
        no_group=found.cells.no_group,
        group_trace=found.cells.trace,
        budget=evidence.inside.budget,
        pace=evidence.inside.pace,
        float64_failure=evidence.float64.n if evidence.float64 else None,
        float64_searched_to=evidence.float64.top if evidence.float64 else None,
        explanation=explanation,
        verdict=verdict,
        cause=joined(verdict, in_a_sentence([misjudged])),
        blame=cause.blame,
        mechanism=cause.mechanism,
        pytorch=lines_for(asked.evaluator, model, word, is_accepted, found.wrong_step),
        predicts=metric.outputs is not None,
        is_certifiable=not asked.engine and _is_certifiable(model),
        is_mendable=metric.task.name in MENDABLE,
        by_n=_rows(asked, results),
    )


def _is_certifiable(model: Evaluator) -> bool:
    question = model.net.kind, model.metric.task.name, model.metric.name
    has_one_named_format = model.fmt == model.cell_fmt and str(model.fmt) in FORMATS
    return question == ("LSTM", "anbn", "accept") and has_one_named_format


def _rows(asked: Question, results: Results) -> Rows:
    evaluator = asked.evaluator
    if not isinstance(evaluator, WeightsEvaluator):  # it has scored the logits that it had anyway
        return Rows(results)

    def totals() -> Array:
        with progress_bar("loss and accuracy", "symbols", asked.progress):
            return loss_by_n(evaluator, results.top)

    return Rows(results, totals)


def _errors(metric: Metric) -> dict[str, list[int]]:
    """The name of each error that can be made, with its kinds of word."""
    if not metric.tries_negatives:
        return {WRONG_STEP: [POSITIVE]}
    errors = {
        "rejected": [POSITIVE],
        "accepted_short": [SHORT],
        "accepted_long": [LONG],
        "accepted_other": [FAR, OTHER],
    }
    if metric.task.has_other_positives:
        errors["rejected_other"] = [OTHER_POSITIVE]
    return errors


def _text(evaluator: Evaluator, word: Letters) -> str:
    symbols = [evaluator.net.alphabet[k] for k in evaluator.metric.inputs]
    joint = "" if all(len(symbol) == 1 for symbol in symbols) else " "
    return joint.join(symbols[letter] for letter in word.tolist())


def _in_full(evaluator: Evaluator, word: Letters) -> str:
    """Letter by letter, or in runs if that is shorter."""
    return min(
        _text(evaluator, word), in_runs(named(evaluator, runs_of(word)), most=len(word)), key=len
    )


def _misjudged(
    evaluator: Evaluator, other_shapes: OtherShapes, explored: Explored | None, top: int
) -> Misjudged:
    def shortest(words: list[Letters]) -> str | None:
        return _text(evaluator, words[0]) if words else None

    short, long, rejected = other_shapes.short, other_shapes.long(top), other_shapes.rejected
    shortest_long = in_runs(named(evaluator, runs_of(long[0]))) if long else None
    long_rejected = []
    if explored and explored.word is not None:
        if explored.is_member:
            long_rejected = [explored.word]
        elif not any(np.array_equal(explored.word, word) for word in long):
            if not long or len(explored.word) <= len(long[0]):
                shortest_long = _in_full(evaluator, explored.word)
            long.append(explored.word)
    return Misjudged(
        short=len(short),
        long=len(long),
        rejected=len(rejected),
        shortest=shortest(short),
        shortest_long=shortest_long,
        shortest_rejected=shortest(rejected),
        long_rejected=_in_full(evaluator, long_rejected[0]) if long_rejected else None,
        accepted_length=min(map(len, short + long), default=0),
        rejected_length=min(map(len, rejected + long_rejected), default=0),
        short_length=evaluator.metric.task.short_length,
    )


def _breadth_first(evaluator: Evaluator, explored: Explored | None) -> BreadthFirst | None:
    if explored is None:
        return None
    word = None if explored.word is None else _text(evaluator, explored.word)
    return BreadthFirst(explored.words, explored.length, word)


def _arithmetic(model: Evaluator, engine: str | None) -> str:
    if not isinstance(model, WeightsEvaluator):
        return "your function's own"
    if engine:
        return f"that of {torch_setting()}, in standard layers with these weights"
    return "the book's model of rounding"


def _configuration(evaluator: Evaluator) -> Assumed:
    net, metric, rule = evaluator.net, evaluator.metric, evaluator.net.acceptance
    inputs = {net.alphabet[k]: int(k) for k in metric.inputs}
    end_token = None
    if (
        metric.uses_end
        and rule.outputs == len(net.alphabet) > 2
        and net.alphabet[rule.end] not in inputs
    ):
        end_token = net.alphabet[rule.end]
    return Assumed(
        model=evaluator.net.kind if isinstance(evaluator, WeightsEvaluator) else "function",
        inputs=inputs,
        letters=list(metric.task.letters),
        outputs=rule.outputs,
        rule=rule.name,
        threshold=rule.threshold,
        start=net.start,
        suffix=net.suffix if metric.tries_negatives else None,
        end=rule.end if metric.uses_end else None,
        end_token=end_token,
    )


def _assumptions(evaluator: Evaluator) -> list[str]:
    net, metric = evaluator.net, evaluator.metric
    lines = net.assumptions()
    if isinstance(metric, Prediction):  # these metrics use no acceptance criterion
        lines = [line for line in lines if line not in net.rule_assumptions()]
    lines += metric.describe()
    used = [net.alphabet[k] for k in metric.inputs]
    if used != list(metric.task.letters):
        roles = [f"{symbol!r} plays {role!r}" for symbol, role in zip(used, metric.task.letters)]
        lines.append(f"letters: {', '.join(roles)}")
    if spare := [repr(letter) for letter in net.letters if letter not in used]:
        lines.append(f"language: {metric.task.name}, which never uses {', '.join(spare)}")
    if net.checked is not None:
        lines.append(net.checked)
    return lines


def _tried(evaluator: Evaluator, top: int) -> str:
    metric = evaluator.metric
    if metric.tries_negatives:
        return metric.task.describe_all(top, evaluator.thin)
    tried = f"{metric.task.describe_words(top)}, step by step under the metric {metric.name}"
    if not metric.checks_the_end:
        tried += ", which cannot judge where a word ends, since no output is EOS"
    return tried


def _headlines(evaluator: Evaluator, results: Results) -> tuple[str, str]:
    """On which words it is right: in full, and as a smaller claim if the list is long."""
    metric, first, miscount = evaluator.metric, results.first, results.first_up_to_kind(FAR)
    right_to = first.n - 1 if first else results.top
    counts_to = miscount.n - 1 if miscount else results.top
    full = short = "It is not right even for n = 1."
    if right_to:
        tried = _tried(evaluator, right_to)
        full = short = f"It is right on {tried}."
        if len(tried) > _LONGEST_LIST and metric.tries_negatives:
            words = metric.task.describe_words(right_to)
            short = f"It is right on {words}, and on the negative examples that the details list."
    further = None
    if counts_to > right_to + 1:
        further = f"If only the last block is changed, it is right up to n = {counts_to:,}."
    return joined(full, further), joined(short, further)


def _searched(evaluator: Evaluator, reached: int, top: int, explored: Explored | None) -> str:
    sentences = [f"The audit tried {_tried(evaluator, reached)}."]
    if evaluator.metric.tries_negatives:
        longest = evaluator.metric.task.short_length
        sentences.append(
            f"Of any shape, it tried every word of length 1 to {longest}, each letter alone up to "
            f"{max(reached, longest):,}, and seeded shuffles and joins of positive examples of up "
            f"to {LONGEST_SHUFFLE:,} symbols."
        )
    if explored:
        sentences.append(
            f"A breadth-first search of the network's states chose {explored.words:,} words more, "
            f"of up to {explored.length} symbols."
        )
    if reached < top:
        sentences.append("The search stopped at the first failure.")
    return joined(*sentences, "The report says nothing of any other word.")
