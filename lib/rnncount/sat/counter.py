"""The counter of Kalinke & Lehmann, §3."""

from fractions import Fraction

from rnncount.inputs import Number, intended
from rnncount.sat.network import Neuron, SatNetwork, gated


def counter_network(a: Number = "1/2", b: Number = "1/2", start: Number = 0) -> SatNetwork:
    """Three neurons that count: "+" applies x ↦ ax + b, and "-" its inverse (§3).

    The map must be an invertible contraction of [0, 1], and `start`, which stands for zero, must
    not be its fixed point. The network accepts when it is back at `start`. Below zero the count
    goes on only until sat clips it.

    >>> rc.counter_network(0.5, 0.5, start=0).run("++-", fmt="float32").state
    [0.0, 0.5, 0.75, 0.5]
    """
    slope, offset, zero = intended(a, "a"), intended(b, "b"), intended(start, "start")
    if abs(slope) >= 1:
        raise ValueError(f"a = {a} is no contraction, so it cannot count in [0, 1]: use |a| < 1")
    if slope == 0:
        raise ValueError("a = 0 has no inverse, so nothing could decrement: use 0 < |a| < 1")
    low, high = max(-slope, Fraction(0)), min(1 - slope, Fraction(1))
    if not low <= offset <= high:
        raise ValueError(f"b = {b} takes the count out of [0, 1] (Eq. 6): use {low} ≤ b ≤ {high}")
    if slope * zero + offset == zero:
        raise ValueError(f"start = {start} is the fixed point of ax + b, for this a and b: move it")
    neurons = [
        gated("inc", 1, "+", "S", slope, offset),
        gated("dec", 1, "-", "S", 1 / slope, -offset / slope),
        Neuron("S", 2, {"inc": 1, "dec": 1}, start=zero),
    ]
    return SatNetwork("+-", neurons, state="S")
