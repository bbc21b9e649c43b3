"""`certify`: the proof for every word, and for aⁿbⁿ also the induction on aⁱbʲ."""

from typing import Any

import numpy as np

from rnnaudit.languages.cases import OTHER_POSITIVE, OTHER_SHAPE, single
from rnnaudit.languages.named import LANGUAGES
from rnnaudit.languages.task import Task
from rnnaudit.loading.settling import settled
from rnnaudit.proofs.certificates.counts import COUNTS
from rnnaudit.proofs.certificates.exploration import Outcome, on_every_word
from rnnaudit.proofs.certificates.induction import on_two_blocks
from rnnaudit.proofs.certificates.letters import Letters
from rnnaudit.proofs.certificates.proof import Proof
from rnnaudit.proofs.certificates.verdicts import Verdicts
from rnnaudit.search.breadth_first import explore
from rnnaudit.search.searching import evaluator_for, misjudged
from rnnaudit.search.weights.evaluator import WeightsEvaluator
from rnncount.floats.formats import Format, as_format
from rnncount.inputs import instance, refusal
from rnncount.recurrent.cells import LSTMLayer
from rnncount.recurrent.hardening import need_room
from rnncount.recurrent.network import Network


def certify(net: Network, language: str = "anbn", fmt: Any = "float32") -> Proof:
    """Prove that an LSTM is right on a language, up to a depth of about 2ᵖ in a format of p bits.

    `language` is "anbn", "dyck1" or "anbncn". There are two proofs.

    **On every word** but the empty one, of any length. This needs all four gates saturated, as by
    `harden(net, 1e6, output_gate=True)`. It explores finitely many abstract states, and stops at
    100,000 of them, or at 1,000,000 / cells if that is less. A word's *depth* is the number of a's
    that it begins with, or the most brackets that are open at once before one closes too many.
    Without a proof, the audit's breadth-first search looks for a counterexample. Words are judged
    as `audit` judges them, so in a balanced word a language model may predict EOS after each
    balanced prefix. `net.accepts` does not excuse that, and the proof then says so. A network that
    was hardened by too much for `fmt` raises a `ValueError`.

    **On every aⁱbʲ**, for "anbn" alone. This is an induction with interval bounds. It needs only a
    cell that adds exactly 1 on an a and takes it away on a b, as from `harden` or `mend`. If it
    fails, `reason` says at which step. It is printed in the network's own letters.

    Both hold for the network's assumed configuration, with its weights rounded to `fmt`, and for
    the book's model of rounding, not for a real engine. They assume that float64 follows IEEE 754,
    and that NumPy's exp and tanh have at least 45 correct bits, and reach their limits but never
    pass them. A weighted sum may be taken in any order. Tokens that were left at "auto" are chosen
    for the language, as in `audit`, and the proof names them if they are not the network's own.

    >>> rc.certify(rc.anbn_lstm(), "anbn", "float32").up_to
    16777216
    >>> from rnncount.lstm.trained import TRAINED
    >>> proof = rc.certify(rc.load(TRAINED / "anbn-00.npz", "ab"))
    >>> proof.reason
    "step 1, the small n: it may accept a wrong number of b's at n = 55"
    >>> net = rc.load(TRAINED / "noisy-classifier-dyck1-2-00.npz", "()")
    >>> rc.certify(rc.harden(net, 1e6, output_gate=True), "dyck1").every_word
    True
    """
    instance(net, "net", Network, "a network with weights, as from rc.load")
    if not isinstance(language, str) or language.lower() not in COUNTS:
        raise refusal(language, "language", f"one that certify knows: {', '.join(COUNTS)}")
    task, form = LANGUAGES[language.lower()], _format(fmt)
    net.need_readout()
    need_room(net, form)
    inputs = task.inputs(net.alphabet, net.letters)
    symbols = [net.alphabet[index] for index in inputs]
    letters = Letters(*symbols[:2])
    given, net = net, settled(net, task)
    has_other_tokens = (net.start, net.end, net.suffix) != (given.start, given.end, given.suffix)
    up_to: int | None
    reason: str | None

    with np.errstate(all="ignore"):
        is_lstm = all(isinstance(layer, LSTMLayer) for layer in net.layers)
        verdicts = Verdicts(net, form) if is_lstm else None
        outcome = _on_all_words(net, task, form, verdicts, inputs)
        if task.name != "anbn":
            up_to, reason = None, outcome.undecided or "there is a counterexample"
        elif verdicts is None:
            up_to, reason = None, f"its start: it is for LSTM layers alone, not a {net.kind}"
        else:
            up_to, reason = on_two_blocks(verdicts, inputs, letters)

    if outcome.depth is not None and up_to is None:
        up_to, reason = outcome.depth, None
    elif outcome.depth is not None and up_to is not None and outcome.depth < up_to:
        # One `up_to` must be true of both proofs.
        outcome = Outcome(undecided=f"it is proved right only to a depth of {outcome.depth:,}")
    return Proof(
        up_to,
        reason,
        str(form),
        letters,
        tokens=net.choices.line(net) if net.choices.rivals or has_other_tokens else None,
        language=task.name,
        every_word=outcome.depth is not None,
        counterexample=_written(outcome.counterexample, symbols),
        undecided=outcome.undecided,
        states=outcome.states,
        excuses_eos=net.acceptance.forbids_early_end and not task.prefix_free,
    )


def _format(fmt: Any) -> Format:
    form = as_format(fmt)
    if not (isinstance(form, Format) and form.rounds_once_from_float64):
        raise refusal(fmt, "fmt", "float64, or a format of at most 25 bits and 9 of exponent")
    if form.largest < 2**form.precision or form.smallest > 1:
        raise refusal(fmt, "fmt", "a format that holds every whole number up to 2ᵖ")
    return form


def _on_all_words(
    net: Network, task: Task, form: Format, verdicts: Verdicts | None, inputs: list[int]
) -> Outcome:
    evaluator = evaluator_for(net, task, "accept", form, None)
    assert isinstance(evaluator, WeightsEvaluator)

    def is_misjudged(word: list[int]) -> bool:
        kind = OTHER_POSITIVE if task.contains(word) else OTHER_SHAPE
        return bool(misjudged(evaluator, single([np.array(word, np.int8)], 0, kind)))

    if verdicts is None:
        outcome = Outcome(undecided=f"the proof is for LSTM layers alone, not a {net.kind}")
    else:
        outcome = on_every_word(verdicts, COUNTS[task.name], inputs, is_misjudged)
    if outcome.undecided:
        found = explore(evaluator, evaluator, most=2**form.precision).word
        if found is not None:
            return Outcome(counterexample=found.tolist())
    return outcome


def _written(word: list[int] | None, symbols: list[str]) -> str | tuple[str, ...] | None:
    if word is None:
        return None
    named = tuple(symbols[letter] for letter in word)
    return "".join(named) if all(len(symbol) == 1 for symbol in symbols) else named
