"""A GRU that counts by contraction. The chapter `other-cells` proves how far."""

import math

import numpy as np

from rnncount.floats.formats import FORMATS, ieee
from rnncount.recurrent.by_hand import Sum, matrix
from rnncount.recurrent.cells import GRULayer
from rnncount.recurrent.network import Network

# In float64 the sigmoid, 1 / (1 + e⁻ˣ), skips the float just below 1.
_FORMATS = [name for name in FORMATS if name != "float64"]


def anbn_gru(fmt: object) -> Network:
    """A stock GRU with six units for aⁿbⁿ. Its weights are made for `fmt`, so run it in `fmt`.

    There it accepts aⁿbⁿ for 1 ≤ n ≤ N, and no other word. N is the number of normal floats
    between 0 and 1: 16,128 in bfloat16, 14,336 in float16, 1,056,964,608 in float32, 48 in
    float8_e4m3fn and 56 in float8_e5m2. Any other format raises a `ValueError`.

    >>> net = rc.anbn_gru("bfloat16")
    >>> [net.accepts("a" * 300 + "b" * m, "bfloat16") for m in (299, 300, 301)]
    [False, True, False]

    It starts from zero, as PyTorch does, and reaches the same N there in both 16-bit formats.
    (PyTorch's float32 sigmoid skips the value that the gates need, so that N does not carry over.)
    A word is accepted if its last logit is above 0::

        gru = net.to_torch().to(torch.bfloat16)
        h, _ = gru(torch.eye(2, dtype=torch.bfloat16)[[0, 0, 1, 1]])  # aabb
        logit = h[-1].double() @ torch.tensor(net.readout[0])
    """
    form = ieee(fmt)
    if str(form) not in _FORMATS:
        raise ValueError(f"anbn_gru has no weights for {form}: as fmt use {', '.join(_FORMATS)}")
    u = float(form.unit)
    fade = math.log(0.8 / u - 1)  # its sigmoid, 1 − 1.25u, is rounded to λ = 1 − u
    gain = 2.0**form.max_exponent  # makes the least gap between two floats visible
    theta = 128 if form.exponent_bits == 8 else 32  # so large that σ(fade − θ) is rounded to 0
    shut, wide = {"bias": -theta}, {"bias": theta}

    # For each unit, the sums behind its reset gate r, its update gate z and its candidate n.
    units: dict[str, tuple[Sum, Sum, Sum]] = {
        # X is 1 after a first a, fades on each a that follows an a, and is wiped by any other a.
        "X": (
            wide,
            {"a": fade, "b": 2 * theta, "A": theta, "bias": -theta},
            {"A": -theta, "B": -theta, "bias": theta},
        ),
        # Y is λ after an a, and fades on each b.
        "Y": (wide, {"a": -theta, "b": fade}, {"a": math.atanh(1 - u)}),
        # A and B say which symbol came last.
        "A": (wide, shut, {"a": theta}),
        "B": (wide, shut, {"b": theta}),
        # P is positive after a b that finds Y below X, and D is 1 for good from the next symbol.
        "P": ({"a": -theta, "b": theta}, shut, {"X": gain, "Y": -gain}),
        "D": (wide, {"P": -gain, "bias": theta}, wide),
    }
    sums = [unit[gate] for gate in range(3) for unit in units.values()]
    U, W, bias = np.split(matrix(sums, ["a", "b", *units, "bias"]), [2, -1], axis=1)
    # As b_hh, a bias cancels against W h before `fade` is added, so that `fade` is not rounded.
    biases = np.vstack([np.zeros(len(sums)), bias.T])
    return Network(
        alphabet=("a", "b"),
        embedding=np.eye(2),
        layers=(GRULayer(U, W, biases, h0=np.zeros(len(units))),),
        readout=matrix([{"P": 1, "D": -2}], [*units]),
        readout_bias=np.zeros(1),
        source=f"rc.anbn_gru({str(form)!r})",
        checked="The network was built by hand, so there is no reading to check.",
    )
