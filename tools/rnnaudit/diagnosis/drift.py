"""Say how the state went wrong on a long word: by leak, unequal steps, rounding or a stall."""

from typing import NamedTuple

import numpy as np

from rnnaudit.diagnosis.cell_paths import CellPath, all_cells, follow
from rnnaudit.diagnosis.counter import Counter
from rnnaudit.search.weights.evaluator import WeightsEvaluator
from rnncount.floats.rounding import Array, round_to
from rnncount.progress import advance
from rnncount.recurrent.cells import LSTMLayer, RNNLayer

LEAST_DRIFT = 0.1  # in steps
LONG_BLOCK = 20_000  # symbols


class Budget(NamedTuple):
    """How far a count has drifted, by source, in units of its own step. Too high is positive."""

    steps: float  # from steps up and down of unequal size
    leak: float
    rounding: float

    @property
    def pulls_both_ways(self) -> bool:
        """Whether the steps and the leak are opposed, and the lesser undoes a fair share."""
        lesser, greater = sorted([abs(self.steps), abs(self.leak)])
        return self.steps * self.leak < 0 and lesser >= max(LEAST_DRIFT, greater / 4)


def stalls(path: CellPath, step: Array) -> bool:
    """Whether a cell lost a whole step, though it kept all that it had."""
    unmoved = (path.after == path.before) & (path.keeps == 1)
    return bool((unmoved & (abs(path.adds) > abs(step) / 2)).any())


def _sources(path: CellPath) -> Array:
    """Split each cell's c_end − c₀ into Σ adds, −Σ (1 − keeps)·c and rounding."""
    added, leaked = path.adds.sum(axis=0), ((path.keeps - 1) * path.before).sum(axis=0)
    return np.array([added, leaked, path.after[-1] - path.before[0] - added - leaked])


def budget(wrong: CellPath, right: CellPath, step: Array) -> Budget:
    """Split the distance between the ends of two paths, along the step that these cells take."""
    drift = (_sources(wrong) - _sources(right)) @ (step / (step @ step))
    return Budget(*np.nan_to_num(drift).tolist())


@np.errstate(all="ignore")
def counter_budget(
    evaluator: WeightsEvaluator, counter: Counter, n: int
) -> tuple[Budget | None, bool]:
    """The counter's drift on word n, less that on a word that is right, and whether it stalled.

    A very long word gets no budget if a stall before its last block already explains it.
    """
    task, start = evaluator.metric.task, evaluator.runner.start
    cell = [all_cells(evaluator).index((counter.layer, counter.cell))]
    word, step = task.plain(n), np.array([counter.gamma])
    if word[-1][1] > LONG_BLOCK:
        head, _ = follow(evaluator, start, word[:-1], cell)
        if stalls(head, step):
            return None, True
    right, _ = follow(evaluator, start, task.plain(min(10, n // 2)), cell)
    wrong, _ = follow(evaluator, start, word, cell)
    if isinstance(evaluator.net.layers[counter.layer], RNNLayer):
        # A ReLU cuts the last step off at zero, which would hide the drift.
        right, wrong = right.part(slice(-1)), wrong.part(slice(-1))
    values = wrong.after[:, 0]
    sign = np.sign(values[np.abs(np.nan_to_num(values)).argmax()])
    return budget(wrong, right, sign * step), stalls(wrong, step)


@np.errstate(all="ignore")
def pace(evaluator: WeightsEvaluator, n: int) -> float | None:
    """How far the state moves on the last symbol of word n's first block, divided by an early one.

    A GRU or a plain RNN often spreads its count over many units, so this looks at them all. It
    is None for an LSTM, and for a block that is too short.
    """
    block = evaluator.metric.task.plain(n)[0]
    if block[1] < 6 or any(isinstance(layer, LSTMLayer) for layer in evaluator.net.layers):
        return None
    state, symbol = evaluator.runner.start, evaluator.metric.inputs[[block[0]]]
    distances = []
    for _ in range(block[1]):
        before, (state, _) = state, evaluator.runner.step(state, symbol)
        distances.append(np.linalg.norm(state - before))
        advance()
    ratio = distances[-1] / distances[min(10, block[1] // 3)]
    return float(ratio) if np.isfinite(ratio) else None


def weights_overflow(evaluator: WeightsEvaluator) -> bool:
    net = evaluator.net
    weights = [net.embedding, net.readout, net.readout_bias]
    for layer in net.layers:
        weights += [layer.U, layer.W, layer.biases]
    return not all(np.isfinite(round_to(part, evaluator.fmt)).all() for part in weights)
