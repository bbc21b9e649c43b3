"""Two bounds that enclose Γ. The chapter `best-step` proves them."""

import math
from fractions import Fraction

from rnncount.floats.activations import precisely
from rnncount.floats.formats import as_format
from rnncount.inputs import Number, brief
from rnncount.recurrent.bounds import threshold
from rnncount.recurrent.increments import rounded_start


def increment_bracket(fmt: object, gamma: Number = 1, c0: Number = 0) -> tuple[int, int]:
    """Proved bounds (low, high) on `distinguishable_increments`.

    With u = 2⁻ᵖ and c* = artanh √(1 − u/γ), it needs γ ≥ 4u/3, `|c₀| ≤ c*`, and exact additions
    up to step high + 1. Otherwise it raises a `ValueError` that names the condition that fails.

    >>> rc.increment_bracket("float32")
    (9, 11)
    """
    fmt = as_format(fmt)
    step, start = rounded_start(fmt, gamma, c0)
    u = fmt.unit

    def outside(condition: str) -> ValueError:
        return ValueError(
            f"the bracket needs {condition}. "
            "distinguishable_increments gives Γ itself, without conditions"
        )

    if fmt.smallest > u / 2:
        raise outside(f"floats down to u/2, and {fmt} has too few exponents for that")
    if step < 4 * u / 3:
        least = float(4 * u / 3)
        raise outside(f"gamma ≥ 4u/3 = {least:.3g} in {fmt}, and gamma is {brief(gamma)}")
    edge = threshold(step, Fraction(0), u) * step
    if abs(start) > edge:
        raise outside(f"|c0| ≤ c* = {float(edge):.4g}, and c0 is {brief(c0)}")
    steps = (edge - start) / step
    tail = precisely(lambda mp, u, g: 0.5 + mp.sqrt(0.25 + 1 / (mp.sqrt(1 - u / g) * g)), u, step)
    low, high = math.floor(steps), math.ceil(steps) + math.floor(tail)
    # Of two neighbours one has the finest last digit, and the ends are largest: check the ends.
    for k in 1, high, high + 1:
        if fmt.round(start + k * step) != start + k * step:
            raise outside(f"exact additions, and c0 + {k}·gamma is rounded in {fmt}")
    return low, high
