"""`mend`: try a few repairs, and return the first that passes its audit."""

from collections.abc import Iterator
from dataclasses import fields, replace

from rnnaudit.auditor import audit
from rnnaudit.languages.blocks import Blocks
from rnnaudit.languages.cases import FAR, OTHER
from rnnaudit.languages.named import as_task
from rnnaudit.loading.settling import settled
from rnnaudit.mending.mended import Mended
from rnnaudit.mending.pinning import CannotPin, Pin, followers, pinned
from rnnaudit.mending.refitting import cross_entropy, refitted
from rnnaudit.mending.short_words import SHORT
from rnnaudit.report.findings import MENDABLE
from rnnaudit.report.witness import in_runs, named
from rnnaudit.search.evaluator import Evaluator
from rnnaudit.search.metrics import is_acceptance
from rnnaudit.search.other_shapes import OtherShapes
from rnnaudit.search.searching import evaluator_for, search
from rnncount.inputs import instance, one_of, refusal, whole
from rnncount.progress import progress_bar
from rnncount.recurrent.cells import LSTMLayer
from rnncount.recurrent.network import Network
from rnncount.recurrent.tokens import TokenChoices

_MOST_OUTPUTS, _MOST_WEIGHTS = 16, 2048  # of an output layer that is fitted by Newton's method
_CORRELATIONS = 0.9, 0.7, 0.5  # how well a cell must follow a count, in the order tried


def mend(
    net: Network,
    language: str = "anbn",
    *,
    measure: str = "accept",
    max_n: int = 1000,
    progress: bool = True,
) -> Mended:
    """Repair a trained LSTM so that it counts exactly. `net` is left as it was.

    The cells whose state follows a count, such as #a − #b, have their gates pinned at 0 or 1, so
    that they add exactly 1 or −1 and forget nothing. That puts in a hand-made counter. Then the
    output layer is fitted again. Both steps see only words with n ≤ 30, and use no random numbers.

    The result is returned only if `audit` finds no failure up to `max_n` in float32, under the
    metric `measure`: for aⁿbⁿ, on every aⁱbʲ. A language model must pass the metric
    "deterministic" too. If the first repair fails, a few wider ones are tried, and if all fail,
    `ValueError` says why.

    `language` is "anbn" or "anbncn". For the second, a network whose acceptance criterion looks
    only at EOS will need `measure="deterministic"`. Print the result to see what was changed, what
    that cost in cross-entropy, and its audit. That is a search and no proof, and words of other
    shapes may still be accepted.

    >>> from rnncount.lstm.trained import TRAINED
    >>> net = rc.load(TRAINED / "anbn-00.npz", alphabet="ab")
    >>> mended, word = rc.mend(net, "anbn"), "a" * 500 + "b" * 500
    >>> net.accepts(word), mended.accepts(word), mended.report.first_failure
    (False, True, None)
    """
    task = _checked(net, language)
    one_of(progress, "progress", (True, False))
    top = whole(max_n, f"max_n for {task.name}", 1, task.max_n)
    net = settled(net, task, has_suffix=is_acceptance(measure))
    evaluator = evaluator_for(net, task, measure, "float32")
    measure = evaluator.metric.name
    inputs, metrics = evaluator.metric.inputs, _metrics(net, task, measure)
    if all(search(evaluator_for(net, task, m, "float32"), 3).first_miscount for m in metrics):
        raise ValueError(
            "cannot repair a network that miscounts by n = 3: its assumed configuration is wrong, "
            f"or it was not trained for {task.title}. rc.audit looks for a configuration that works"
        )

    failures = []
    for pins, open_output in _plans(followers(net, inputs)):
        try:
            edited = refitted(pinned(net, pins, inputs, open_output), net, task, inputs, measure)
        except CannotPin as error:
            failures.append((0, str(error)))
            continue
        with progress_bar("trying a repair", "symbols", progress):
            failure = _first_failure(edited, task, metrics, top)
        if failure:
            failures.append(failure)
            continue
        edited = _detached(edited)
        report = audit(edited, task.name, max_n=top, measure=measure, progress=progress)
        changes = [*_changes(pins, open_output), _cost(net, edited, task, measure)]
        if net.choices.rivals:
            changes.append(f"it is repaired for these tokens: {net.choices.line(net)}")
        if report.misjudged:
            changes.append(
                f"word order is not repaired: it {report.misjudged}, where it accepted "
                f"{_short_words_accepted(evaluator):,} short ones"
            )
        parts = {field.name: getattr(edited, field.name) for field in fields(Network)}
        return Mended(**parts, changes=tuple(changes), report=report, before=net)
    if not failures:
        raise ValueError(
            "cannot repair this network: no cell state follows a count with a correlation above "
            f"{_CORRELATIONS[-1]}"
        )
    raise ValueError(f"cannot repair this network: in the best attempt, {max(failures)[1]}")


def _checked(net: Network, language: str) -> Blocks:
    """The language, once it and the network are known to be of a kind that can be repaired."""
    instance(net, "net", Network, "a network from rc.load, whose weights mend can edit")
    if not isinstance(language, str) or language.lower() not in MENDABLE:
        raise refusal(language, "language", " or ".join(MENDABLE))
    if not any(isinstance(layer, LSTMLayer) for layer in net.layers):
        raise ValueError(f"cannot repair a {net.kind}: net has no LSTM cell, so no gates to pin")
    if net.readout.size > _MOST_WEIGHTS or net.outputs > _MOST_OUTPUTS:
        raise ValueError(
            f"cannot repair an output layer of shape {net.readout.shape}: net may have at most "
            f"{_MOST_OUTPUTS} outputs, with {_MOST_WEIGHTS:,} weights in all"
        )
    task = as_task(language)
    assert isinstance(task, Blocks)
    return task


def _metrics(net: Network, task: Blocks, measure: str) -> list[str]:
    """The metric asked for, and "deterministic" too for a language model."""
    if measure != "accept" or net.rule == "classifier":
        return [measure]
    try:
        evaluator_for(net, task, "deterministic", "float32")
    except ValueError as error:
        raise ValueError(
            f"cannot repair net under the criterion {net.rule}, since its outputs are not one for "
            "each symbol and one for EOS. If it is a classifier, load it with rule='classifier'"
        ) from error
    return [measure, "deterministic"]


def _plans(candidates: list[Pin]) -> Iterator[tuple[list[Pin], bool]]:
    """The cells to pin, and whether to open their output gates too. Smaller edits come first."""
    tried = []
    for open_output in False, True:
        for least in _CORRELATIONS:
            best: dict[tuple[int, int], Pin] = {}
            for pin in candidates:
                if pin.correlation > least:
                    best.setdefault((pin.layer, pin.cell), pin)
            plan = sorted(best.values()), open_output
            if best and plan not in tried:
                tried.append(plan)
                yield plan


def _first_failure(
    net: Network, task: Blocks, metrics: list[str], top: int
) -> tuple[int, str] | None:
    """The n at which an edited network fails, with a clause that says so, or None."""
    for metric in metrics:
        evaluator = evaluator_for(net, task, metric, "float32")
        failure = search(evaluator, top, first_only=True).first
        if failure is None:
            continue
        clause = f"it fails at n = {failure.n:,} under the metric {metric}"
        if failure.kind in (FAR, OTHER):
            clause += f", as it accepts {in_runs(named(evaluator, failure.word))}"
        if failure.kind == OTHER and len(metrics) > 1:
            clause += ". Pass measure='deterministic' to repair it on positive examples alone"
        return failure.n, clause
    return None


def _cost(before: Network, after: Network, task: Blocks, measure: str) -> str:
    old, new = (cross_entropy(net, task, measure) for net in (before, after))
    return f"its cross-entropy on those words goes from {old:.3g} to {new:.3g} nats a decision"


def _short_words_accepted(evaluator: Evaluator) -> int:
    other_shapes = OtherShapes()
    search(evaluator, 1, other_shapes=other_shapes)
    return len(other_shapes.short)


def _detached(net: Network) -> Network:
    """The network without its ties to the file or module that holds the old weights."""
    checked = net.checked and f"Before it was repaired: {net.checked}"
    notes = (*net.notes, "repaired: its counters' gates are pinned, and its output layer refitted")
    choices = TokenChoices()  # it is fitted with these tokens, so they are no longer open
    return replace(net, source=None, original=None, checked=checked, notes=notes, choices=choices)


def _changes(pins: list[Pin], open_output: bool) -> list[str]:
    gates = "i, f, g and o" if open_output else "i, f and g"
    lines = [
        f"cell {pin.cell} of layer {pin.layer} (|r| = {pin.correlation:.3f}) has {gates} pinned: "
        f"from 0, it adds 1 on {pin.up!r} and −1 on {pin.down!r}"
        for pin in pins
    ]
    return [*lines, f"the output layer is fitted again, on words with n ≤ {SHORT}"]
