import random
from fractions import Fraction

import pytest

import rnncount as rc


@pytest.mark.parametrize("case", [("1/2", "1/2", 0), ("-2/3", "5/6", 1), ("9/10", 0, "1/2")])
def test_the_counter_follows_an_integer(case):
    (a, b, start), rng = map(Fraction, case), random.Random(0)
    word, counts = "", [0]
    for _ in range(300):
        step = rng.choice([1, -1]) if counts[-1] else 1
        word += "+" if step == 1 else "-"
        counts.append(counts[-1] + step)
    net, fixed = rc.counter_network(*case), b / (1 - a)
    assert net.run(word).state == [fixed + a**k * (start - fixed) for k in counts]
    assert net.accepts(word + "-" * counts[-1]) and not net.accepts(word + "+")


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ((1, 0, 0), "no contraction"),
        ((-2, 1, 0), "no contraction"),
        ((0, 0.5, 0), "no inverse"),
        ((0.5, 0.75, 0), "Eq. 6"),
        ((0.5, 0.5, 1), "fixed point"),
        ((0.5, 0.5, 2), r"\[0, 1\]"),
        ((float("nan"), 0, 1), "NaN"),
    ],
)
def test_what_cannot_count_is_refused_with_the_reason(case, reason):
    with pytest.raises(ValueError, match=reason):
        rc.counter_network(*case)
