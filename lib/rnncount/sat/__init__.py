"""Networks of sat neurons, after Kalinke & Lehmann 1998."""

from rnncount.sat.counter import capacity
from rnncount.sat.network import gated

__all__ = ["capacity", "gated"]
