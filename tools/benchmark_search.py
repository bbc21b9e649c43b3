"""Time the audit's search with and without each of its optimisations, and on brackets."""

import timeit
from dataclasses import replace
from typing import Any

import numpy as np

import rnncount as rc
from rnnaudit.languages.named import LANGUAGES
from rnnaudit.search.evaluator import ALL, Optimisations
from rnnaudit.search.other_shapes import OtherShapes
from rnnaudit.search.searching import evaluator_for, search

LEAST_GAIN = 1.5  # below which an optimisation is not worth its code


def _seconds(model: Any, top: int, optimisations: Optimisations) -> float:
    evaluator = evaluator_for(model, LANGUAGES["anbn"], "accept", "float32", None, optimisations)

    def as_in_an_audit() -> None:
        search(evaluator, top, other_shapes=OtherShapes())

    return min(timeit.repeat(as_in_an_audit, number=1, repeat=3))


def audit_brackets(language: str, top: int) -> Any:
    """Audit 8 seeded cells as a classifier, the slow case: it reads each word to its end."""
    rng, letters, cells = np.random.default_rng(0), LANGUAGES[language].letters, 8
    shapes = {
        "lstm.weight_ih_l0": (4 * cells, len(letters)),
        "lstm.weight_hh_l0": (4 * cells, cells),
        "lstm.bias_ih_l0": (4 * cells,),
        "lstm.bias_hh_l0": (4 * cells,),
        "fc.weight": (1, cells),
        "fc.bias": (1,),
    }
    weights = {name: rng.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    weights["lstm.bias_ih_l0"][cells : 2 * cells] += 4  # open forget gates, so that it remembers
    return rc.audit(rc.load(weights, letters), language, max_n=top, progress=False)


def bracket_symbols(language: str, top: int) -> int:
    """The symbols in the words for each n, apart from the sweeps."""
    task, ns = LANGUAGES[language], range(1, top + 1)
    groups = task.cases(ns, near_misses=True), *task.further(ns, thin=False)
    return sum(int(cases.longest.sum()) for cases in groups)


def gains(trained: Any, function: Any) -> list[dict[str, Any]]:
    """For each optimisation, how many times slower a search on aⁿbⁿ is without it."""
    lstm = "a trained 10-cell LSTM"
    jobs = [
        ("shared_prefixes", "sharing work between words", lstm, trained, 30),
        ("shared_prefixes", "sharing work between words", "that LSTM as a function", function, 30),
        ("runs", "taking a run of letters at a time", lstm, trained, 1000),
        ("runs", "taking a run of letters at a time", "that LSTM as a function", function, 100),
        (
            "jumps",
            "jumping to a state that was met before",
            "the paper's LSTM",
            rc.anbn_lstm(),
            4000,
        ),
        ("shared_gates", "sharing the gates of saturated cells", lstm, trained, 4000),
    ]
    rows = []
    for switch, name, subject, model, top in jobs:
        slower = _seconds(model, top, replace(ALL, **{switch: False})) / _seconds(model, top, ALL)
        work = f"{subject}, to n = {top:,}"
        rows.append({"without": name, "work": work, "slower": slower, "target": LEAST_GAIN})
    return rows
