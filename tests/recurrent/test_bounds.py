import math

import pytest

import rnncount as rc


def test_the_papers_bound_is_65_ln_2():
    assert rc.increment_bound() == pytest.approx(65 * math.log(2), rel=1e-15)


def test_the_bound_follows_eq_2():
    expected = (math.atanh(math.sqrt(1 - 1e-3 / 0.25)) + 2) / 0.25
    assert rc.increment_bound(0.25, -2, 1e-3) == pytest.approx(expected)
    with pytest.raises(ValueError, match="epsilon ≤ gamma"):
        rc.increment_bound(0.25, 0, 1)
