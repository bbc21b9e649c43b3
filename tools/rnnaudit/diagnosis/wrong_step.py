"""Find the step at which a positive example went wrong."""

from dataclasses import dataclass

import numpy as np

from rnnaudit.languages.cases import Ints, Runs, expanded
from rnnaudit.search.evaluator import Evaluator
from rnnaudit.search.metrics import Prediction
from rnncount.floats.rounding import Array


@dataclass(frozen=True)
class WrongStep:
    """After this many symbols of the counterexample, one set of symbols was wrongly predicted."""

    after: int
    predicted: list[str]
    expected: list[str]


@np.errstate(all="ignore")
def _first_fault(evaluator: Evaluator, word: Runs) -> tuple[int, Array, Ints] | None:
    """The first position after a symbol with a negative margin, and its logits and target."""
    letters = expanded(word)
    logits, targets = evaluator.logits(letters)[0], evaluator.metric.targets(letters, True)
    margins = evaluator.metric.step_margins(logits, np.concatenate([letters, [0]]), targets)
    faults = 1 + np.flatnonzero(margins[1:] < 0)
    return (int(faults[0]), logits[:, faults[:1]], targets[faults[:1]]) if len(faults) else None


def wrong_step(evaluator: Evaluator, metric: Prediction, word: Runs) -> WrongStep | None:
    """The first wrong prediction along a word. A function may round otherwise, and have none."""
    fault = _first_fault(evaluator, word)
    if fault is None:
        return None
    after, logits, target = fault
    labels = np.array(metric.outputs.labels)
    predicted, expected = metric.predicted(logits)[:, 0], metric.outputs.among(target)[:, 0]
    return WrongStep(after, labels[predicted].tolist(), labels[expected].tolist())


def unexcused_end(evaluator: Evaluator, word: Runs) -> int | None:
    """After how many symbols of a positive example EOS is first predicted where it cannot end."""
    fault = _first_fault(evaluator, word)
    return fault[0] if fault and fault[0] < len(expanded(word)) else None
