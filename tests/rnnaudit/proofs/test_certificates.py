"""`certify` never certifies a wrong network."""

import re
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
import torch
from predictors import first_failure
from torch_models import Model

import rnncount as rc
from rnnaudit.proofs.certificates.boxes import Box, BoxedLSTM, weighted
from rnnaudit.proofs.certificates.induction import Induction, Unproved
from rnnaudit.proofs.certificates.verdicts import Verdicts
from rnncount.floats import FORMATS
from rnncount.lstm.trained import TRAINED
from rnncount.recurrent import Cell, wire


@pytest.mark.parametrize("fmt", FORMATS)
def test_the_hand_built_lstm_is_certified_to_the_limit_of_each_format(fmt):
    assert rc.certify(rc.anbn_lstm(), "anbn", fmt).up_to == 2 ** FORMATS[fmt].precision


@pytest.mark.parametrize("fmt", FORMATS)
def test_a_step_from_any_state_of_a_box_lands_in_the_box_after_it(fmt):
    net, rng = rc.load(Model(2, 3, embed=3, layers=2, starts=True), "ab"), np.random.default_rng(0)
    lstm, runner = BoxedLSTM(net, fmt), net.runner(fmt)
    for scale in 1e-3, 0.1, 1, 30:
        middle = rng.normal(size=(len(runner.start), 1))
        states = rc.round_to(middle + scale * rng.normal(size=(len(middle), 200)), fmt)
        box = Box(states.min(axis=1, keepdims=True), states.max(axis=1, keepdims=True))
        for symbol in 0, 1:
            after, _ = runner.step(states.astype(runner.start.dtype), np.array([symbol]))
            assert lstm.step(box, symbol).box.holds(Box(after, after)).all()


@cache
def exact_counter(kind, seed):
    if kind == "mended":
        return rc.mend(rc.load(TRAINED / f"anbn-{seed:02}.npz", "ab"), max_n=40)
    if kind == "by hand":
        return rc.anbn_lstm()
    if kind == "classifier":
        return rc.harden(rc.load(TRAINED / f"noisy-classifier-anbn-2-{seed:02}.npz", "ab"), 8)
    return rc.harden(rc.load(TRAINED / f"noisy-anbn-2-{seed:02}.npz", "ab", kind), 8)


def disturbed(rng):
    """An exact counter, with noise on some of its weights and some of its gates weakened."""
    kind = rng.choice(["mended", "by hand", "classifier", "argmax", "threshold", "sigmoid"])
    net = exact_counter(str(kind), int(rng.integers(3)))
    size = 10 ** rng.uniform(-2, 1)

    def shaken(weights):
        return weights + size * rng.normal(size=weights.shape) * (rng.random(weights.shape) < 0.2)

    (layer,) = net.layers
    rows = np.where(rng.random(len(layer.U)) < 0.1, rng.random(len(layer.U)), 1)
    U, W = (rows[:, None] * shaken(weights) for weights in (layer.U, layer.W))
    layer = replace(layer, U=U, W=W, biases=rows * shaken(layer.biases))
    return replace(net, layers=(layer,), readout=shaken(net.readout))


def proved_from(small, net, fmt):
    """With few small n, the induction has work to do even in a short format."""
    try:
        with np.errstate(all="ignore"):
            return Induction(Verdicts(net, fmt), [0, 1], small).prove()
    except Unproved:
        return None


@pytest.mark.parametrize(
    ("fmt", "small", "networks"),
    [
        ("float8_e4m3fn", None, 60),
        ("float8_e5m2", None, 60),
        ("float8_e4m3fn", 8, 100),
        ("bfloat16", 16, 100),
        pytest.param("bfloat16", None, 300, marks=pytest.mark.weekly),
        pytest.param("float16", None, 100, marks=pytest.mark.weekly),
    ],
)
def test_a_search_finds_no_failure_below_what_is_proved(fmt, small, networks):
    rng, proved = np.random.default_rng(0), 0
    for _ in range(networks):
        net = disturbed(rng)
        up_to = proved_from(small, net, fmt) if small else rc.certify(net, "anbn", fmt).up_to
        if up_to:
            proved += 1
            assert first_failure(net, fmt, up_to) is None
    assert networks / 10 < proved < networks * 9 / 10


def with_a_creeping_cell(step, on, harms):
    """A counter beside a cell that gains a tiny step on a symbol, and in the end does harm."""
    harm = {name: {"creep": -4} if name == harms else {} for name in ("f", "i", "o", "verdict")}
    gates = {name: {"bias": 2} | harm[name] for name in "fio"}
    cells = {
        "count": Cell(g={"a": 1, "b": -1}, **gates),
        "creep": Cell(g={on: step / 40}),
        "seen": Cell(g={"bias": 1}, i={"b": 1, "a": -1}, f={"a": 1, "b": -1}),
        "past": Cell(g={"bias": 1}, i={"b": 1, "a": -1, "count": -3}),
    }
    accept = {"seen": 1, "count": -1, "past": -3, "bias": -0.4}
    return wire(cells, accept | ({"creep": -1} if harms == "verdict" else {}), theta=40)


def right_in_pytorch(net, n):
    with torch.no_grad():
        h = net.to_torch()(torch.eye(2).repeat_interleave(n, dim=0)[:, None])[0][n:, 0].numpy()
    return np.flatnonzero(h @ net.readout[0] + net.readout_bias[0] > 0).tolist() == [n - 1]


def test_the_planted_faults_are_all_that_is_wrong():
    assert rc.certify(with_a_creeping_cell(2**-17, "a", harms=None)).up_to == 2**24


FAULTS = list(product("ab", ["f", "i", "o", "verdict"]))


@pytest.mark.parametrize(("on", "harms"), FAULTS)
@pytest.mark.parametrize("step", [2**-17, 2**-22])
def test_a_fault_that_shows_late_gets_no_certificate(step, on, harms):
    assert not rc.certify(with_a_creeping_cell(step, on, harms))


@pytest.mark.parametrize(("on", "harms"), FAULTS)
@pytest.mark.parametrize(
    ("step", "hidden_to", "shows_at"),
    [(2**-17, 10_000, 100_000), pytest.param(2**-22, 10**6, 3 * 10**6, marks=pytest.mark.weekly)],
)
def test_those_faults_do_show_late(step, hidden_to, shows_at, on, harms):
    net = with_a_creeping_cell(step, on, harms)
    assert right_in_pytorch(net, hidden_to) and not right_in_pytorch(net, shows_at)


@cache
def reason_with_a_cell_that_creeps_on(letter):
    net = with_a_creeping_cell(2**-22, letter, "f")
    return rc.certify(replace(net, alphabet=("(", ")"))).reason


def test_a_failed_proof_names_its_step():
    assert "step 1" in rc.certify(rc.load(TRAINED / "anbn-01.npz", "ab")).reason
    assert "step 2" in reason_with_a_cell_that_creeps_on("a")
    assert "step 3" in reason_with_a_cell_that_creeps_on("b")
    assert "LSTM" in rc.certify(rc.anbn_gru("float32")).reason


def test_a_report_points_to_certify_just_where_that_can_help():
    def advice(net, **options):
        """The call of `certify` that the report suggests, if any."""
        return re.search(r"rc\.certify\(.*?\)", str(rc.audit(net, max_n=9, **options)))

    line = advice(rc.anbn_lstm(), fmt="bf16")[0]
    assert eval(line, {"rc": rc, "net": rc.anbn_lstm()}).up_to == 256
    assert not advice(rc.anbn_gru("float32"))
    assert not advice(rc.anbn_lstm(), engine="torch")
    assert not advice(rc.anbn_lstm(), fmt="bf16", cell_fmt="fp32")
    assert not advice(rc.anbn_lstm(), fmt="float8_e5m2")


def under_a_second_layer(weight):
    """A counter, and a cell that is 0 though its box holds more. A second layer weighs that one."""
    creeping = Cell(g={"a": 2.0**-30})
    cells = {
        "count": Cell(g={"a": 1, "b": -1}),
        "one": creeping,
        "twin": creeping,
        "zero": Cell(g={"one": 1, "twin": -1}, f={"bias": -1}),
        "b": Cell(g={"b": 1}, f={"bias": -1}),
    }
    below = wire(cells, {}, theta=40)
    cells = {
        "size": Cell(g={"c": 1 / 40}, f={"bias": -1}),
        "is b": Cell(g={"b": 1 / 40}, f={"bias": -1}),
        "minus": Cell(g={"c": -1 / 40}, i={"c": -4, "bias": -1}, f={"bias": -1}),
        "idle": Cell(g={"z": weight / 40}, f={"bias": -1}),
    }
    accept = {"is b": 1, "size": -1, "minus": -3, "bias": -0.3}
    above = wire(cells, accept, theta=40, alphabet="cxyzb")
    layers = below.layers + above.layers
    return replace(below, layers=layers, readout=above.readout, readout_bias=above.readout_bias)


def test_a_box_in_which_zero_may_meet_an_infinite_weight_proves_nothing():
    assert rc.certify(under_a_second_layer(1))
    wrong = under_a_second_layer(1e39)
    assert not wrong.accepts("ab") and not rc.certify(wrong)
    around_zero = Box(-np.ones((1, 1)), np.ones((1, 1)))
    with np.errstate(all="ignore"):
        assert np.isnan(weighted(np.array([[np.inf]]), around_zero, np.zeros((1, 1)))).all()


@pytest.mark.parametrize(("start", "fmt"), [(1e5, "float16"), (-(2.0**53) + 29, "float64")])
def test_a_cell_that_is_too_large_to_reckon_with_is_no_counter(start, fmt):
    net = wire({"far": Cell(g={"a": 1, "b": -1}, start=start)}, {}, theta=40)
    with np.errstate(all="ignore"), pytest.raises(Unproved, match="step 2"):
        verdicts = Verdicts(net, fmt)
        Induction(verdicts, [0, 1], 32)._counters(verdicts.lstm.start)


@pytest.mark.parametrize(
    ("alphabet", "words", "closers"),
    [
        ("ab", "aⁱbʲ", "b's"),
        ("ba", "aⁱbʲ", "b's"),
        ("xy", "xⁱyʲ", "y's"),
        ("()", "'('ⁱ')'ʲ", "')' symbols"),
        ("{}", "'{'ⁱ'}'ʲ", "'}' symbols"),
        (["push", "pop"], "'push'ⁱ'pop'ʲ", "'pop' symbols"),
    ],
)
def test_a_proof_speaks_in_the_networks_own_letters(alphabet, words, closers):
    def renamed(net):
        embedding = net.embedding[::-1] if alphabet == "ba" else net.embedding
        return replace(net, alphabet=tuple(alphabet), embedding=embedding)

    assert f"every {words} with" in repr(rc.certify(renamed(rc.anbn_lstm())))
    unproved = rc.certify(renamed(rc.load(TRAINED / "anbn-00.npz", "ab")))
    assert unproved.reason.endswith(f"a wrong number of {closers} at n = 55")


def test_no_reason_names_a_letter_that_the_network_lacks():
    nets = [rc.load(TRAINED / f"anbn-0{seed}.npz", "ab") for seed in range(3)]
    reasons = {rc.certify(replace(net, alphabet=("(", ")"))).reason for net in nets}
    reasons |= {reason_with_a_cell_that_creeps_on(letter) for letter in "ab"}
    assert {reason[:6] for reason in reasons} >= {"step 1", "step 2", "step 3"}
    assert not any(re.search(r"\bb\b|a's|an a\b|aⁿ|[{}]", reason) for reason in reasons)
