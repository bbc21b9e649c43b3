"""The bound on Γ of Mitarchuk & Eyraud, Eq. 2."""

from fractions import Fraction

from rnncount.floats.activations import precisely
from rnncount.floats.formats import as_format
from rnncount.inputs import Number, exact, positive


def threshold(gamma: Fraction, c0: Fraction, gap: Fraction) -> Fraction:
    """(artanh √(1 − gap/γ) − c₀) / γ, in a form that does not cancel when the gap is tiny."""
    c = precisely(lambda mp, r: mp.log(1 + mp.sqrt(1 - r)) - mp.log(r) / 2, gap / gamma)
    return (c - c0) / gamma


def increment_bound(gamma: Number = 1, c0: Number = 0, epsilon: Number = 2**-128) -> float:
    """The threshold of Eq. 2: after that many increments, a step in h is below `epsilon`.

    >>> round(rc.increment_bound(), 4)
    45.0546
    """
    step, gap = positive(gamma, "gamma"), positive(epsilon, "epsilon")
    if gap > step:
        raise ValueError("Eq. 2 needs epsilon ≤ gamma: a smaller gamma has no step above epsilon")
    return float(as_format("float64").round(threshold(step, exact(c0, "c0"), gap)))
