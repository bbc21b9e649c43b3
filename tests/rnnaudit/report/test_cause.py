from dataclasses import replace
from itertools import product

import pytest

import rnncount as rc
from rnnaudit.diagnosis.cause import Evidence, Float64, Inside, cause_of
from rnnaudit.diagnosis.counter import Counter
from rnnaudit.diagnosis.drift import Budget
from rnnaudit.languages.cases import FAR
from rnnaudit.report.explanation import BLAMES, explained
from rnncount.lstm.trained import TRAINED
from rnncount.recurrent import Cell, wire
from rnncount.recurrent.tokens import TokenChoices


def audit(name, fmt, **options):
    net = rc.load(TRAINED / f"{name}.npz", "ab")
    return rc.audit(net, fmt=fmt, max_n=300, first_only=True, **options)


def test_rounding_that_first_helps_and_then_miscounts_is_blamed_on_the_format():
    report = audit("anbn-04", "float16")
    assert (report.float64_failure, report.first_failure) == (81, 294)
    assert (report.blame, report.mechanism) == ("format", "rounding in the cell")
    assert "rc.mend" not in str(report)


def test_a_leak_that_rounding_only_slows_is_still_blamed_on_the_weights():
    report = audit("anbn-08", "float16")
    assert report.float64_failure < report.first_failure
    assert (report.blame, report.mechanism) == ("weights", "leak")


def test_steps_that_rounding_has_made_more_unequal_are_blamed_on_the_format():
    report = audit("anbn-00", "bfloat16")
    assert (report.blame, report.mechanism) == ("format", "unequal steps")


@pytest.mark.parametrize(
    ("name", "alphabet"), [("anbn-00", "ab"), ("ordinary-anbn-0-01", "<pad>,<bos>,<eos>,a,b")]
)
def test_a_network_that_hardening_broke_is_not_said_to_be_in_a_wrong_configuration(name, alphabet):
    weights = rc.harden(rc.load(TRAINED / f"{name}.npz", alphabet)).weights()
    report = rc.audit(rc.load(weights, alphabet), max_n=5)
    assert report.first_failure <= 3 and "rc.harden" in report.explanation
    assert (report.blame, report.other_readings) == ("weights", None)


def test_a_hardened_network_in_a_wrong_configuration_is_still_said_to_be_so():
    report = rc.audit(rc.harden(rc.load(TRAINED / "noisy-anbn-2-00.npz", "ba")), max_n=5)
    assert report.blame == "reading" and report.other_readings[0]["alphabet"] == ["a", "b"]


COUNTER = Counter(0, 0, 1, 6, 6, 1, -1, 1, 1, 0, 10)
CONTROLS = [Float64(n, 1000) for n in (None, 50, 99, 100, 101, 200)] + [Float64(100, 100, True)]
BUDGETS = [Budget(*sources) for sources in product([-0.3, 0, 0.2, 1], repeat=3)]


@pytest.mark.parametrize("control", CONTROLS, ids=str)
def test_the_blame_the_mechanism_and_the_sentence_tell_one_story(control):
    for budget, stalled, overflows in product(BUDGETS, [False, True], [False, True]):
        seen = Evidence(100, float64=control, inside=Inside(budget, stalled), overflows=overflows)
        blame, mechanism, _, counter_is_right, _ = cause = cause_of(seen)
        assert f"is {BLAMES[blame]}" in explained(seen, cause, COUNTER)
        if mechanism in ("rounding in the cell", "stall", "overflow"):
            assert blame == "format"
        if control == Float64(100, 1000):
            assert blame == "weights"
        if counter_is_right:
            assert abs(sum(budget)) < 0.5


def test_a_stall_on_a_later_word_is_not_blamed_for_an_earlier_failure_of_another_kind():
    seen = Evidence(81, FAR, Float64(70, 70), Inside(stalled=True))
    assert cause_of(seen).blame == cause_of(Evidence(81, FAR, Float64(70, 70))).blame == "weights"


def test_the_blame_does_not_depend_on_how_far_past_the_failure_the_search_went():
    nets = (rc.load(TRAINED / f"anbn-{seed:02}.npz", "ab") for seed in range(20))
    for net in nets:
        far = rc.audit(net, fmt="float16", max_n=200, first_only=True)
        if far.first_failure and far.float64_failure == far.first_failure + 1:
            break
    else:
        pytest.fail("no stored network fails in float16 just before it does in float64")
    assert rc.audit(net, fmt="float16", max_n=far.first_failure).blame == far.blame == "weights"


def with_a_fault_after_many_cs():
    """It leaks, and so miscounts at some n. It also accepts any word with over 300 c's."""
    steps, leaky = {"a": 1, "b": 1, "c": -1}, {"bias": 0.4}
    cells = {
        "above": Cell(g=steps, f=leaky, start=0.5),
        "below": Cell(g=steps, f=leaky, start=-0.5),
        "late": Cell(g={"c": 1}, start=-300),
    }
    return wire(cells, {"above": 1, "below": -1, "late": 2, "bias": 1.3}, 20, "abc")


@pytest.mark.parametrize("first_only", [False, True])
def test_float64_is_given_the_same_words_where_a_long_one_counts_at_a_small_n(first_only):
    report = rc.audit(with_a_fault_after_many_cs(), "anbmcnm", max_n=200, first_only=first_only)
    assert (report.first_failure == 1) != first_only  # which stops before it tries 300 c's
    assert (report.float64_failure, report.blame) == (report.first_failure, "weights")


def test_so_is_a_rival_configuration():
    net = replace(with_a_fault_after_many_cs(), choices=TokenChoices({"end": (0, -1)}))
    report = rc.audit(net, "anbmcnm", max_n=200)
    assert [rival.first_failure for rival in report.rivals] == [1] and not report.is_guess
