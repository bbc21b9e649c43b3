"""`audit`: search for failures, explain the first, and write the report."""

from dataclasses import replace
from typing import Any

import numpy as np

from rnnaudit.diagnosis.diagnosing import Question, diagnose
from rnnaudit.languages.cases import expanded
from rnnaudit.languages.named import as_task
from rnnaudit.languages.own import Language
from rnnaudit.loading.black_box import BlackBox, refuse_other_arithmetic
from rnnaudit.loading.settling import settled
from rnnaudit.report.findings import Report
from rnnaudit.report.rivals import Rival
from rnnaudit.report.writing import written
from rnnaudit.search.breadth_first import Explored, explore
from rnnaudit.search.functions.evaluator import FunctionEvaluator
from rnnaudit.search.metrics import is_acceptance
from rnnaudit.search.other_shapes import OtherShapes
from rnnaudit.search.results import Results
from rnnaudit.search.searching import (
    Evaluator,
    add_shuffles,
    evaluator_for,
    holds_word_by_word,
    search,
)
from rnnaudit.search.torch_engine import in_torch
from rnnaudit.search.weights.evaluator import WeightsEvaluator
from rnncount.inputs import instance, name_among, whole
from rnncount.progress import describe, progress_bar
from rnncount.recurrent.model import Model

ENGINES = ("torch",)


def audit(
    lstm: Model,
    language: str | Language = "anbn",
    fmt: Any = "float32",
    max_n: int | None = None,
    cell_fmt: Any = None,
    *,
    measure: str = "accept",
    first_only: bool = False,
    progress: bool = True,
    engine: str | None = None,
) -> Report:
    """Test a network's length generalisation: find each n up to `max_n` that fails, and say why.

    `lstm` is any network from `load` or `from_function`, or a hand-built one. `language` is
    "anbn", "anbncn", "anbncndn", "anbn2", "anbmcnm", "dyck1", "dyck2", "parity" or a `Language`.
    `max_n` defaults to 1,000, or 60 for "anbn2" and 200 for a `Language`. `cell_fmt` keeps the
    cell in another format than the gates.

    `measure` is the metric. Under "accept", the network must accept the positive examples for each
    n, and reject the negative ones that count with them: for aⁿbⁿ, every other aⁱbʲ. The report
    names them for each language. Words of another shape, such as ba, are tried too: every short
    one, some long ones, and those that a breadth-first search of the network's states chooses. They
    count at no n, and every summary says how many were misjudged.

    The other metrics check the prediction after each symbol, on positive examples alone. Under
    "next-set", the outputs above ½ after a sigmoid must be exactly the symbols that may follow.
    Under "deterministic", the largest must be right wherever only one symbol can follow.

    The arithmetic is the book's model of rounding. With `engine="torch"` it is PyTorch's own, in
    standard layers on the CPU and in the dtype of `fmt`. In 16 bits the two often differ in n.

    With `first_only` the search stops at the first failure. For "anbmcnm" the last block goes to
    twice the n that is reached, so there a longer search can find an earlier failure.

    An audit that takes over two seconds shows its progress on stderr, unless `progress` is false.
    A `PaperFormat`, or a `Format` of over 25 bits of precision or 9 of exponent other than float64,
    is rounded one value at a time. That can take many minutes at the default `max_n`, and the
    progress bar says so.

    >>> report = rc.audit(rc.anbn_lstm(), "anbn", fmt="bfloat16", max_n=300)
    >>> report.first_rejected, report.first_accepted_short, report.first_accepted_long
    (257, 257, None)
    >>> report.witness
    [('a', 257), ('b', 257)]
    """
    engine = name_among(engine, "engine", (None, *ENGINES))
    _check_network(lstm, fmt, cell_fmt, engine)
    for name, flag in ("first_only", first_only), ("progress", progress):
        instance(flag, name, int | np.bool_ | None, "True or False")
    task = as_task(language)
    top = task.default_n if max_n is None else whole(max_n, f"max_n for {task.name}", 1, task.max_n)
    reads_suffix = is_acceptance(measure)
    model = evaluator_for(settled(lstm, task, reads_suffix), task, measure, fmt, cell_fmt)
    asked = Question(_run_by(model, engine), model, engine, top, first_only, bool(progress))
    with progress_bar(f"{task.name} in {_arithmetic(model, engine)}", "symbols", asked.progress):
        return _answer(asked)


def _answer(asked: Question) -> Report:
    results, other_shapes = _search(asked)
    if word_by_word := _if_rows_look_ahead(asked, results):
        asked = word_by_word
        results, other_shapes = _search(asked)
    found = diagnose(asked, results)
    if results.first and asked.first_only:
        results = results.up_to(results.first.n)
    explored = None
    if asked.model.metric.tries_negatives:
        describe("words of another shape")
        add_shuffles(other_shapes, asked.evaluator, results.top)
        explored = _explore(asked, results, other_shapes)
    return written(asked, results, other_shapes, explored, found, _rivals(asked))


def _run_by(model: Evaluator, engine: str | None) -> Evaluator:
    return in_torch(model) if engine and isinstance(model, WeightsEvaluator) else model


def _search(asked: Question) -> tuple[Results, OtherShapes]:
    others = OtherShapes()
    results = search(asked.evaluator, asked.top, asked.first_only, other_shapes=others)
    return results, others


def _if_rows_look_ahead(asked: Question, results: Results) -> Question | None:
    """The question with a call for each word, if a function's rows do not belong to prefixes."""
    model = asked.model
    if not isinstance(model, FunctionEvaluator) or model.thin or holds_word_by_word(model, results):
        return None
    model = FunctionEvaluator(replace(model.net, every_prefix=False), model.metric)
    # A call for each prefix of each word is too slow to go on past the first failure.
    first_only = asked.first_only or model.metric.checks_every_step
    return replace(asked, evaluator=model, model=model, first_only=first_only)


def _explore(asked: Question, results: Results, others: OtherShapes) -> Explored | None:
    """The breadth-first search, unless no state can be seen or a short word is already wrong."""
    task, first = asked.model.metric.task, results.first
    if not isinstance(asked.model, WeightsEvaluator) or task.machine is None:
        return None
    is_short = first is not None and len(expanded(first.word)) <= task.short_length
    if others.short or others.rejected or is_short:
        return None
    describe("breadth-first search")
    return explore(asked.model, asked.evaluator, first.n - 1 if first else results.top)


def _rivals(asked: Question) -> list[Rival]:
    """Where the model first fails with each other choice of tokens that could be its own."""
    model, metric, rivals = asked.model, asked.model.metric, []
    for arguments in model.net.choices.rivals:
        net = replace(model.net, **arguments)
        rival = evaluator_for(net, metric.task, metric.name, model.fmt, model.cell_fmt)
        describe("with other tokens")
        first = asked.search_with(_run_by(rival, asked.engine), asked.top).first
        rivals.append(Rival(arguments, first.n if first else None))
    return rivals


def _arithmetic(model: Evaluator, engine: str | None) -> str:
    if not isinstance(model, WeightsEvaluator):
        return "your function"
    if engine:
        return f"PyTorch's {model.fmt}"
    if model.runner.fl.is_slow:
        return f"{model.fmt} (a slow format: try a lower max_n)"
    return str(model.fmt)


def _check_network(net: object, fmt: Any, cell_fmt: Any, engine: str | None) -> None:
    if not isinstance(net, Model):
        raise ValueError(
            f"audit takes a network as lstm, not {type(net).__name__}: "
            "pass it through rc.load or rc.from_function"
        )
    if isinstance(net, BlackBox):
        refuse_other_arithmetic(fmt, cell_fmt, engine)
