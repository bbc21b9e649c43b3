"""`certify` proves no more of all words than is true, and each of its counterexamples is real."""

from dataclasses import replace
from functools import cache
from itertools import product, takewhile

import numpy as np
import pytest
import torch
from predictors import is_member
from support import sources

import rnncount as rc
from rnnaudit.languages.named import LANGUAGES
from rnnaudit.proofs.certificates import certifying, exploration
from rnnaudit.proofs.certificates.abstraction import DEAD, MAX_OFFSET, States
from rnnaudit.proofs.certificates.counts import COUNTS
from rnnaudit.proofs.certificates.verdicts import Verdicts
from rnncount.floats import FORMATS
from rnncount.lstm.trained import TRAINED
from rnncount.recurrent import Cell, wire
from rnncount.recurrent.tokens import TokenChoices

UP_AND_DOWN = {"(": 1, ")": -1}
ALWAYS = {"bias": 1}
NEVER = {"bias": -1}


@cache
def trained(language, seed, factor=1e6):
    path = TRAINED / f"noisy-classifier-{language}-2-{seed:02}.npz"
    return rc.harden(rc.load(path, LANGUAGES[language].letters), factor, output_gate=True)


def brackets(cells=None, accept=None, theta=2000):
    """A right network for Dyck-1, with more cells and more terms in its verdict."""
    broken = Cell(g=ALWAYS, i={")": 1, "count": -3, "broken": 6, "bias": -0.5}, f=NEVER)
    cells = {"count": Cell(g=UP_AND_DOWN), "broken": broken} | (cells or {})
    return wire(cells, {"count": -1, "broken": -4, "bias": 0.5} | (accept or {}), theta, "()")


def three_blocks(second):
    """A right network for aⁿbⁿcⁿ. One cell counts a's less b's, and one `second` less c's."""

    def flag(condition):
        return Cell(g=ALWAYS, i=condition, f=NEVER)

    faults = {
        "late a": flag({"a": 4, "not a": 2, "bias": -5}),
        "late b": flag({"b": 4, "is c": 2, "bias": -5}),
        "more b": flag({"b": 4, "x": -2, "bias": -3}),
        "more c": flag({"c": 4, "y": -2, "bias": -3}),
    }
    broken = dict.fromkeys([*faults, "broken"], 2)
    alive = {"broken": -2, "bias": 1}
    cells = faults | {
        "x": Cell(g={"a": 1, "b": -1}, i={"c": -2, "bias": 1}, f=alive),
        "y": Cell(g={second: 1, "c": -1}, i={second: 2, "c": 2, "bias": -1}, f=alive),
        "not a": flag({"a": -2, "bias": 1}),
        "is c": flag({"c": 2, "bias": -1}),
        "broken": flag(broken | {"bias": -1}),
    }
    accept = {"x": -1, "y": -1, "bias": 0.5} | dict.fromkeys(broken, -9)
    return wire(cells, accept, 2000, "abc")


def nest(depth):
    return "(" * depth + ")" * depth


def answer(proof):
    answers = {
        "proved": proof.every_word,
        "refuted": proof.counterexample is not None,
        "undecided": proof.undecided is not None,
    }
    (given,) = (name for name, is_given in answers.items() if is_given)
    assert given in repr(proof).lower()
    return given


def is_misjudged(net, language, word, fmt="float32"):
    return net.accepts(word, fmt) != is_member(language, word)


@np.errstate(all="ignore")
def has_a_misjudged_word(net, language, fmt, depth):
    """The slow twin: each state that a classifier reaches, beside the language's machine."""
    machine, runner = LANGUAGES[language].machine, net.runner(fmt)
    states, places, seen = runner.start, [machine.start], set()
    while places:
        new_states, new_places = [], []
        for letter in range(len(net.alphabet)):
            after = runner.step(states, np.array([letter]))[0]
            accepted = net.acceptance.says_end(runner.logits(after))
            for state, place, is_accepted in zip(after.T, places, accepted):
                place = None if place is None else machine.step(place, letter)
                key = state.tobytes(), place
                if key in seen or (place is not None and machine.count(place) > depth):
                    continue
                if is_accepted != (place is not None and machine.accepts(place)):
                    return True
                seen.add(key)
                new_states.append(state)
                new_places.append(place)
        states, places = np.array(new_states).T, new_places
    return False


def wandering(language, length, rng):
    """A long word that climbs and falls in stretches, and may go wrong somewhere."""
    if language != "dyck1":
        n = int(rng.integers(1, 60))
        blocks = [[k] * (n + rng.choice([0, 0, 0, 1, -1])) for k in range(len(COUNTS[language][0]))]
        return [*np.concatenate(blocks).astype(int), *rng.integers(len(blocks), size=length // 9)]
    word, depth, wrong_from = [], 0, rng.integers(2 * length)
    while len(word) < length:
        closing = rng.choice([0.15, 0.5, 0.9])
        for closes in rng.random(40) < closing:
            word.append(int(closes and (depth > 0 or len(word) > wrong_from)))
            depth += 1 - 2 * word[-1]
    return word


def counted(language, word):
    """The phase and the counts after each letter, without clipping."""
    rule, phase = COUNTS[language], 0
    counts = np.zeros(len(rule.changes[0]))
    for letter in word:
        counts = counts + rule.changes[letter]
        if phase == DEAD or letter < phase or counts.min() < 0:
            phase, counts = DEAD, 0 * counts
        elif rule.in_order:
            phase = letter
        yield phase, counts


@pytest.mark.parametrize("language", COUNTS)
def test_the_counts_accept_just_the_language(language):
    letters = LANGUAGES[language].letters
    for word in product(range(len(letters)), repeat=8 if len(letters) == 2 else 6):
        for k, (phase, counts) in enumerate(counted(language, word)):
            text = "".join(letters[letter] for letter in word[: k + 1])
            assert (phase != DEAD and not counts.any()) == is_member(language, text)


@pytest.mark.parametrize(
    ("language", "make", "fmt"),
    [
        ("dyck1", lambda: trained("dyck1", 5), "float32"),
        ("dyck1", lambda: trained("dyck1", 0), "bfloat16"),  # in which its cells stall
        ("dyck1", lambda: brackets({"ahead": Cell(g=UP_AND_DOWN, start=2)}), "float16"),
        ("anbn", lambda: trained("anbn", 6), "float32"),
        ("anbncn", lambda: three_blocks("b"), "bfloat16"),
    ],
)
@np.errstate(all="ignore")
def test_every_state_of_a_long_run_lies_in_an_explored_abstract_state(language, make, fmt):
    net, rng = make(), np.random.default_rng(0)
    verdicts, inputs = Verdicts(net, fmt), list(range(len(net.alphabet)))
    search = exploration.Exploration(verdicts, COUNTS[language], inputs, MAX_OFFSET)
    list(search.abstract_counterexamples())
    found = States._make(np.concatenate(parts, axis=-1) for parts in zip(*search.found[1:]))
    box, most, deepest = search.abstraction.box(found), search.abstraction.most, 0
    for _ in range(3):
        word = wandering(language, 600, rng)
        run = net.run(word, fmt)
        for (phase, counts), h, c in zip(counted(language, word), run.h[1:], run.c[1:]):
            deepest, state = max(deepest, *counts), np.append(h, c)[:, None]
            offsets = (abs(c) - counts[:, None])[:, :, None]
            fits = (found.phase == phase) & (np.minimum(counts, most) == found.counts.T).all(axis=1)
            fits &= ((box.low <= state) & (state <= box.high)).all(axis=0)
            fits &= (np.isnan(found.offsets) | (found.offsets == offsets)).all(axis=(0, 1))
            assert fits.any()
    assert 2 * most < deepest < 250


@pytest.mark.parametrize(
    ("language", "seed", "expected"),
    [
        ("dyck1", 5, "proved"),
        ("dyck1", 6, "refuted"),
        ("dyck1", 2, "undecided"),
        ("anbn", 6, "proved"),
        ("anbn", 5, "refuted"),
        ("anbn", 1, "undecided"),
    ],
)
def test_there_are_three_answers(language, seed, expected):
    net = trained(language, seed)
    proof = rc.certify(net, language)
    assert answer(proof) == expected and (proof.states > 0) == proof.every_word
    # For aⁿbⁿ, a proof's truth is about aⁱbʲ.
    assert proof.up_to == (2**24 if language == "anbn" or proof.every_word else None)
    assert (proof.reason is None) == bool(proof)
    assert expected != "refuted" or is_misjudged(net, language, proof.counterexample)


@pytest.mark.parametrize(("language", "seed"), [("dyck1", 0), ("dyck1", 5), ("anbn", 6)])
def test_a_proved_network_is_right_in_pytorch(language, seed):
    net, rng = trained(language, seed), np.random.default_rng(seed)
    assert rc.certify(net, language).every_word
    members = 0
    for _ in range(20):
        word = wandering(language, 600, rng)
        with torch.no_grad():
            h = net.to_torch()(torch.eye(2)[word][:, None])[0][:, 0].numpy()
        truth = [phase != DEAD and not counts.any() for phase, counts in counted(language, word)]
        assert (h @ net.readout.T + net.readout_bias).argmax(axis=1).tolist() == truth
        members += sum(truth)
    assert members > 3


@pytest.mark.parametrize("fmt", FORMATS)
def test_a_hand_built_counter_is_proved_to_the_limit_of_each_format(fmt):
    net = brackets(theta=2000 if fmt in ("float64", "float32", "bfloat16") else 48)
    assert rc.certify(net, "dyck1", fmt).up_to == 2 ** FORMATS[fmt].precision


def flipped(net, rng):
    (layer,) = net.layers
    name = rng.choice(["U", "W", "W", "biases"])
    weights = getattr(layer, name).copy()
    weights.flat[rng.choice(np.flatnonzero(weights))] *= -1
    return replace(net, layers=(replace(layer, **{name: weights}),))


@pytest.mark.parametrize(
    ("language", "seed", "networks"),
    [
        ("dyck1", 5, 8),
        pytest.param("dyck1", 0, 60, marks=pytest.mark.weekly),
        pytest.param("anbn", 6, 100, marks=pytest.mark.weekly),
    ],
)
def test_with_a_weight_flipped_each_answer_agrees_with_all_real_states(language, seed, networks):
    rng, fmt, answers = np.random.default_rng(0), rc.Format(4, 8), set()
    for _ in range(networks):
        net = flipped(trained(language, seed), rng)
        proof = rc.certify(net, language, fmt)
        answers.add(answer(proof))
        if proof.every_word:
            assert not has_a_misjudged_word(net, language, fmt, proof.up_to)
        elif proof.counterexample:
            assert is_misjudged(net, language, proof.counterexample, fmt)
    assert answers >= {"proved", "refuted"}


def with_random_cells(rng):
    """The right network, with two cells of random wiring that together may spoil its verdict."""
    sources = ["(", ")", "count", "broken", "x", "y"]

    def gate(lean):
        """The small bias keeps the pre-activation from being 0."""
        weights = {name: lean for name in "()"} | {"bias": 2**-8}
        for name in rng.choice(sources, 2, replace=False).tolist():
            weights[name] = weights.get(name, 0) + int(rng.integers(-3, 4))
        return weights

    def cell():
        g = UP_AND_DOWN if rng.random() < 0.5 else gate(0)
        return Cell(g, gate(2), gate(3), gate(1), start=int(rng.integers(-7, 8)))

    trigger = {name: rng.choice([-1, 1]) for name in "xy"} | {"bias": -1.25}
    cells = {"x": cell(), "y": cell(), "fault": Cell(g=ALWAYS, i=trigger, f=NEVER)}
    return brackets(cells, {"fault": rng.choice([-4, 9])}, theta=2**20)


@pytest.mark.parametrize("networks", [10, pytest.param(150, marks=pytest.mark.weekly)])
def test_in_a_tiny_format_no_proof_of_a_random_machine_has_a_real_state_against_it(networks):
    rng, fmt, proved = np.random.default_rng(0), rc.Format(4, 8), 0
    for _ in range(networks):
        net = with_random_cells(rng)
        if proof := rc.certify(net, "dyck1", fmt):
            proved += 1
            assert not has_a_misjudged_word(net, "dyck1", fmt, proof.up_to)
    assert networks / 10 < proved < networks * 9 / 10


@pytest.mark.parametrize("ahead", [0, 1, 3])
def test_the_depth_is_exact_for_a_counter_that_starts_ahead(ahead):
    # The cell is back at its start when the word is balanced. If it has stalled, it is lower.
    cells = {"ahead": Cell(g=UP_AND_DOWN, start=ahead)}
    between = (np.tanh(ahead) + np.tanh(ahead - 1)) / 2
    cells["low"] = Cell(g=ALWAYS, i={"ahead": -100, "low": 400, "bias": 100 * between}, f=NEVER)
    net, fmt = brackets(cells, {"low": -4}), rc.Format(9, 8)
    depth = rc.certify(net, "dyck1", fmt).up_to
    assert depth == 512 - ahead
    assert net.accepts(nest(depth) + "()", fmt)
    assert not net.accepts(nest(depth + 1) + "()", fmt)


def with_a_fuse(fuse, is_wired=True):
    """It rejects everything once the cell `fuse`, which starts below 0, has reached 0."""
    blown = Cell(g=ALWAYS, i={"fuse": 1, "blown": 3, "bias": 0.5}, f=NEVER)
    return brackets({"fuse": fuse, "blown": blown}, {"blown": -4 * is_wired})


@pytest.mark.parametrize(
    ("fuse", "right", "wrong", "expected"),
    [
        (Cell(g=UP_AND_DOWN, start=-50), nest(49), nest(50), "refuted"),
        (
            Cell(g=UP_AND_DOWN, start=-400),
            nest(399),
            nest(400),
            "undecided",
        ),
        (Cell(g=ALWAYS, start=-5000), "()" * 2500, "()" * 2501, "undecided"),
    ],
    ids=["at depth 50", "at depth 400", "after 5,000 symbols"],
)
def test_a_fault_that_shows_late_is_not_proved(fuse, right, wrong, expected):
    net = with_a_fuse(fuse)
    assert net.accepts(right) and not net.accepts(wrong)
    assert answer(rc.certify(net, "dyck1")) == expected
    assert rc.certify(with_a_fuse(fuse, is_wired=False), "dyck1").every_word


def test_a_fault_that_needs_a_growing_cell_to_stall_is_not_proved():
    # Two cells grow with the length, one a step ahead. After a bracket too many, both fall. On
    # paper the one ahead never reaches 0 first or with the other, but it does if both have stalled.
    fall = {"broken": -2, "bias": 1}
    cells = {
        "ahead": Cell(g=fall, start=1),
        "behind": Cell(g=fall),
        "spent": Cell(g=ALWAYS, i={"ahead": -1, "bias": 0.4}, f=NEVER),
        "below": Cell(g=ALWAYS, i={"behind": -1, "bias": -0.4}, f=NEVER),
    }
    net = brackets(cells, {"spent": 10, "below": -10})

    def accepts_a_wrong_word(pairs, fmt):
        logits = net.logits("()" * pairs + ")" + "(" * (2 * pairs + 9), fmt)
        return (logits[2 * pairs :] > 0).any()

    assert not accepts_a_wrong_word(100, "bfloat16") and not accepts_a_wrong_word(150, "float32")
    assert accepts_a_wrong_word(150, "bfloat16")
    for fmt in "bfloat16", "float32":
        assert not rc.certify(net, "dyck1", fmt)


def test_the_proof_is_of_the_weights_as_the_format_rounds_them():
    # This gate's pre-activation is −2¹⁰ as written, and +2¹⁰ once its weights have 8 bits.
    gate = {"(": 2**20 - 2**11, ")": 2**20 - 2**11, "bias": -(2**20), "one": 2**10}
    cells = {"one": Cell(g=ALWAYS, start=50), "fault": Cell(g=ALWAYS, i=gate)}
    net = brackets(cells, {"fault": -4}, theta=2**10)
    assert answer(rc.certify(net, "dyck1", "float32")) == "proved"
    assert answer(rc.certify(net, "dyck1", "bfloat16")) == "refuted"


@pytest.mark.parametrize("second", ["b", pytest.param("a", marks=pytest.mark.weekly)])
def test_the_method_carries_over_to_three_blocks(second):
    net = three_blocks(second)
    assert rc.certify(net, "anbncn").up_to == 2**24
    fmt, rng = rc.Format(3, 8), np.random.default_rng(0)
    for changed in net, *(flipped(net, rng) for _ in range(4)):
        proof = rc.certify(changed, "anbncn", fmt)
        if proof:
            assert not has_a_misjudged_word(changed, "anbncn", fmt, proof.up_to)
        elif proof.counterexample:
            assert is_misjudged(changed, "anbncn", proof.counterexample, fmt)


def language_model(rule, may_end_early=False):
    """For aⁿbⁿ, with an embedding, a start token that it needs, and outputs for a, b and EOS."""
    cells = {
        "count": Cell(g={"a": 1, "b": -1, "^": -1}, start=1),
        "late": Cell(g=ALWAYS, i={"b": 2, "bias": -1}, f={"b": -2, "bias": 1}),
        "broken": Cell(g=ALWAYS, i={"a": 4, "late": 2, "bias": -5}),
        "over": Cell(g=ALWAYS, i={"b": 4, "count": -2, "bias": -3}),
    }
    says_end = {"count": -20, "late": 20, "broken": -80, "over": -80, "bias": -8}
    net = wire(cells, says_end | ({"over": 0} if may_end_early else {}), 2000, "ab^")
    (layer,), embedding = net.layers, np.array([[0, 2, 0], [0, 0, 2], [2, 0, 0], [0, 0, 0.0]])
    return replace(
        net,
        alphabet=("a", "b", "<bos>", "<eos>"),
        embedding=embedding,
        layers=(replace(layer, U=layer.U @ embedding[:3] / 4),),
        readout=np.vstack([np.zeros((2, 4)), net.readout]),
        readout_bias=np.array([0, 0, *net.readout_bias]),
        rule=rule,
        start="<bos>",
    )


@pytest.mark.parametrize("rule", ["argmax", "sigmoid", "threshold"])
def test_a_language_model_with_an_embedding_and_a_start_token_is_proved(rule):
    net = language_model(rule)
    assert rc.certify(net).every_word
    words = ("".join(word) for k in range(1, 7) for word in product("ab", repeat=k))
    assert not any(is_misjudged(net, "anbn", word) for word in words)


def test_a_language_model_can_be_right_on_two_blocks_and_wrong_on_another_shape():
    net = language_model("argmax", may_end_early=True)
    proof = rc.certify(net)
    assert proof.up_to == 2**24 and is_misjudged(net, "anbn", proof.counterexample)
    assert "16,777,216" in repr(proof) and repr(proof.counterexample) in repr(proof)


def test_a_language_model_may_predict_eos_after_each_balanced_prefix_and_no_other():
    assert rc.certify(replace(brackets(), rule="sigmoid"), "dyck1").every_word
    early = replace(brackets(accept={"bias": 0.8}), rule="sigmoid")
    assert rc.certify(early, "dyck1").counterexample == "("


@pytest.mark.parametrize("rule", ["classifier", "argmax", "sigmoid", "threshold"])
def test_a_proof_says_so_if_accepts_misjudges_a_word_that_it_covers(rule):
    right, others = brackets(), 1 if rule == "classifier" else 2
    net = replace(
        right,
        readout=np.vstack([np.zeros((others, 2)), 30 * right.readout]),
        readout_bias=np.append(np.zeros(others), 4),
        rule=rule,
    )
    proof = rc.certify(net, "dyck1")
    words = ("".join(word) for k in range(1, 7) for word in product("()", repeat=k))
    wrong = {word for word in words if is_misjudged(net, "dyck1", word)}
    assert proof.every_word and proof.excuses_eos == (rule in ("argmax", "sigmoid"))
    assert wrong == ({"()()", "()()()", "(())()", "()(())"} if proof.excuses_eos else set())
    assert ("net.accepts" in repr(proof)) == proof.excuses_eos


def test_a_proof_says_that_it_leaves_out_the_empty_word():
    proof = rc.certify(trained("dyck1", 5), "dyck1")
    assert proof.every_word and "empty" in repr(proof)


def test_a_proof_names_tokens_that_are_not_the_networks_own():
    choices = TokenChoices({"start": (None, "<bos>")})
    net = language_model("argmax")
    expects_an_a = net.readout_bias + np.array([4, 0, 0])  # which speaks for the start token
    net = replace(net, start=None, choices=choices, readout_bias=expects_an_a)
    proof = rc.certify(net)
    assert proof.every_word and not net.accepts("ab")
    assert "<bos>" in proof.tokens and proof.tokens in repr(proof)
    assert rc.certify(replace(net, start="<bos>")).tokens is None


def test_the_verdict_is_taken_after_an_end_token():
    cells = {
        "count": Cell(g=UP_AND_DOWN, i={"$": -2, "bias": 1}),
        "broken": Cell(g=ALWAYS, i={")": 1, "count": -3, "$": -9, "bias": -0.5}),
        "ended": Cell(g={"$": 0.001}, f=NEVER, i={"$": 2, "bias": -1}),  # which is not saturated
    }
    net = wire(cells, {"count": -1, "broken": -4, "ended": 4, "bias": -2.6}, 2000, "()$")
    assert rc.certify(replace(net, suffix="$"), "dyck1").every_word
    assert rc.certify(net, "dyck1").counterexample == "()"


@pytest.mark.parametrize(("weight", "expected"), [(-3, "proved"), (0, "refuted")])
def test_a_second_layer_is_followed(weight, expected):
    below, g = brackets(), {"c": -1, "x": weight, "bias": 0.5}
    above = wire({"fine": Cell(g=g, f=NEVER)}, {"fine": 1}, 2000, "cx")
    net = replace(above, alphabet=("(", ")"), layers=below.layers + above.layers)
    assert answer(rc.certify(net, "dyck1")) == expected


@pytest.mark.parametrize("start", [0.5, 2.0**30])
def test_a_cell_that_does_not_start_at_a_small_whole_number_is_undecided(start):
    assert "start" in rc.certify(brackets({"x": Cell(ALWAYS, start=start)}), "dyck1").undecided


def test_the_remedy_for_an_unsaturated_gate_works():
    assert "output_gate=True" in rc.certify(rc.anbn_lstm()).undecided
    assert rc.certify(rc.harden(rc.anbn_lstm(), 1e6, output_gate=True)).every_word


def test_past_the_limit_of_states_it_is_undecided(monkeypatch):
    monkeypatch.setattr(exploration, "MAX_STATES", 300)
    assert "300" in rc.certify(trained("dyck1", 5), "dyck1").undecided


def test_many_cells_that_fork_at_once_stop_at_the_limit():
    net = brackets({f"x{k}": Cell(g=ALWAYS, start=-99) for k in range(38)})
    assert "25,000" in rc.certify(net, "dyck1").undecided


def test_up_to_stays_that_of_two_blocks_if_all_words_are_proved_less_deep(monkeypatch):
    shallow = exploration.Outcome(depth=5, states=1)
    monkeypatch.setattr(certifying, "on_every_word", lambda *_: shallow)
    proof = rc.certify(rc.anbn_lstm(), "anbn", "bfloat16")
    assert proof.up_to == 256 and answer(proof) == "undecided"


def test_another_cell_can_be_refuted_but_not_proved():
    net = rc.load(TRAINED / "gru-anbn-00.npz", "ab")
    assert is_misjudged(net, "anbn", rc.certify(net).counterexample)
    assert "GRU" in rc.certify(rc.anbn_gru("bfloat16"), fmt="bfloat16").undecided


def test_a_counterexample_in_longer_symbols_can_be_run():
    net = replace(brackets(accept={"bias": 0.8}), alphabet=("push", "pop"))
    word = rc.certify(net, "dyck1").counterexample
    assert word == ("push",) and net.accepts(word)


def test_a_factor_that_overflows_the_format_is_refused_with_one_that_fits():
    with pytest.raises(ValueError, match="float16") as refusal:
        rc.certify(trained("dyck1", 5), "dyck1", "float16")
    fits = float(str(refusal.value).split()[-1])
    assert rc.certify(trained("dyck1", 5, fits), "dyck1", "float16").up_to == 2048


def test_a_language_without_a_proof_is_refused():
    with pytest.raises(ValueError, match="dyck1"):
        rc.certify(brackets(), "dyck2")


@cache
def chapter_prover():
    """The chapter's own prover: its visible cells up to the first check, as one function."""
    names = {}
    for cell in takewhile(lambda x: "chapter.check" not in x, sources("every-word", "code", True)):
        exec(cell, names)

    @np.errstate(all="ignore")
    def is_proved(net):
        try:
            return not names["doubtful"](net, names["explored"](net)[0])
        except ArithmeticError:
            return False

    return is_proved


def with_another_initial_hidden_state():
    net = brackets()
    return replace(net, layers=(replace(net.layers[0], h0=np.array([0, 1.0])),))


def with_logits_that_round_to_a_tie():
    # The cell x takes 0.24 from a lead of 0.25, and floats of this size are 0.25 apart.
    net = brackets({"x": Cell(g=ALWAYS, start=50)}, {"x": -0.24})
    readout = np.vstack([0 * net.readout, net.readout])
    return replace(net, readout=readout, readout_bias=2.0**21 + np.array([0, 0.25]))


def with_a_cell_that_comes_back_at_a_half():
    # The cell x falls from 20.5 to 0.5, where tanh is 0.46. Whole numbers would stop at 0.
    x = Cell(g=NEVER, i={"x": 1, "bias": -0.6}, start=20.5)
    halted = Cell(g=ALWAYS, i={"x": -1, "bias": 0.6}, f=NEVER)
    fault = Cell(g=ALWAYS, i={"halted": 2, "x": 1, "bias": -1.7})
    return brackets({"x": x, "halted": halted, "fault": fault}, {"fault": -4}, theta=10**4)


def with_a_gate_that_is_nan():
    return brackets({"x": Cell(g=ALWAYS, i={"x": 1e39, "bias": -1})})


@pytest.mark.parametrize(
    ("make", "word"),
    [
        (with_another_initial_hidden_state, "()"),
        (with_logits_that_round_to_a_tie, "()"),
        (with_a_gate_that_is_nan, "()"),
        (with_a_cell_that_comes_back_at_a_half, "()" * 11),
        (lambda: with_a_fuse(Cell(g=UP_AND_DOWN, start=-50)), nest(50)),
    ],
)
def test_neither_the_chapter_nor_the_library_proves_a_wrong_network(make, word):
    net, is_proved = make(), chapter_prover()
    assert is_misjudged(net, "dyck1", word)
    assert is_proved(brackets()) and not is_proved(net)
    assert not rc.certify(net, "dyck1")
