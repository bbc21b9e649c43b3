"""What the default report must keep, however it is worded: printed, drawn, and by the command."""

import html
import re
from dataclasses import replace

import pytest
from torch_models import Model

import rnncount as rc
from rnnaudit.report import brief, printing
from rnnaudit.report.drawing import drawn
from rnnaudit.report.rivals import Rival
from rnnaudit.report.witness import in_powers
from rnncount.lstm.trained import TRAINED


def stored(name="anbn-00", alphabet="ab"):
    return rc.load(TRAINED / f"{name}.npz", alphabet)


def accounts(report):
    """Each default report on one network, with its white space evened out."""
    before_the_folds = drawn(report).scene.markup.partition("<details>")[0]
    texts = [
        str(report),
        html.unescape(re.sub("<.*?>", " ", before_the_folds)),
        printing.account([report]),
        printing.account([report, replace(report, fmt="float64", cell_fmt="float64")]),
    ]
    return [" ".join(text.split()) for text in texts]


def summaries(report):
    """Those, and the table of several files."""
    results = [printing.Result(name, [report]) for name in ("one.pt", "two.pt")]
    return [*accounts(report), " ".join(printing.table(results).split())]


def test_a_dozen_lines_give_the_n_the_word_the_cause_the_coverage_and_the_next_step():
    report = rc.audit(stored(), max_n=60)
    lines = [line for line in str(report).splitlines() if line]
    assert len(lines) <= 14 and max(map(len, lines)) <= 100
    for text in accounts(report):
        for fact in "n = 55", "a⁵⁵b⁵⁵", report.explanation[1:], "1 to 54", ".mend(net, 'anbn')":
            assert fact in text


def test_an_unchecked_configuration_is_said_to_be_so_and_a_checked_one_is_not():
    assert all(brief.UNCHECKED in text for text in summaries(rc.audit(stored(), max_n=5)))
    for net in rc.anbn_lstm(), rc.load(Model(), "ab"):
        report = rc.audit(net, max_n=5)
        assert not any(brief.UNCHECKED in text for text in summaries(report))
        assert all(report.checked in text for text in accounts(report))


def test_the_tokens_that_were_taken_are_named():
    alphabet = "<pad>,<bos>,<eos>,a,b"
    report = rc.audit(rc.load(Model(symbols=5, outputs=5), alphabet), max_n=2)
    taken = report.configuration
    assert (taken.start, taken.end, taken.end_token) == ("<bos>", 2, "<eos>")
    assert taken.inputs == {"a": 3, "b": 4}
    assert all("'<bos>'" in text and "'<eos>'" in text for text in summaries(report))


def test_a_guess_comes_with_the_other_result_and_the_flag_that_settles_it():
    sure = rc.audit(stored(), max_n=60)
    guess = replace(sure, is_guess=True, rivals=[Rival({"start": None}, 37)])
    assert not any("guess" in text for text in summaries(sure))
    for text in summaries(guess):
        assert "guess" in text and "n = 37" in text and "--start" in text


@pytest.mark.parametrize("by_breadth_first", [False, True])
def test_a_misjudged_word_is_in_every_summary_and_rules_out_no_failure(by_breadth_first):
    if by_breadth_first:
        net = rc.harden(stored("noisy-classifier-dyck1-2-06", "()"))
        report = rc.audit(net, "dyck1", max_n=20)
        word = report.breadth_first.word
    else:
        report, word = rc.audit(stored(), max_n=20), "b"
    assert report.first_failure is None
    for text in *summaries(report), report.cause, " ".join(report.details().split()):
        assert repr(word) in text and "no failure" not in text.lower()


def test_a_word_that_one_format_misjudges_rules_out_no_failure_for_all():
    clean = rc.audit(rc.anbn_lstm(), max_n=20)
    flawed = rc.audit(stored(), fmt="float16", max_n=20)
    assert "no failure" in printing.account([clean])
    text = printing.account([clean, flawed])
    assert "no failure" not in text and "'b')" in text


def test_if_float32_passes_the_format_that_fails_is_explained():
    reports = [rc.audit(rc.anbn_lstm(), fmt=fmt, max_n=260) for fmt in ("float32", "bfloat16")]
    assert reports[1].explanation[1:] in printing.account(reports)


@pytest.mark.parametrize(
    ("word", "written"),
    [
        ([("a", 81), ("b", 1)], "a⁸¹b"),
        ([("1", 2), ("0", 1)], "'1'×2 '0'×1"),
        ([("up", 2), ("down", 1)], "up×2 down×1"),
        ([(" ", 2), ("b", 1)], " ×2 b×1"),
    ],
)
def test_a_word_has_powers_only_where_they_cannot_mislead(word, written):
    assert in_powers(word) == written


def test_a_token_stays_text_in_the_drawing():
    report = rc.audit(stored(alphabet=["x<b>", "{y}"]), max_n=60)
    assert "<b>" not in drawn(report).scene.markup and "x&lt;b&gt;" in drawn(report).scene.markup
