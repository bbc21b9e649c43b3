"""Networks of sat neurons, after Kalinke & Lehmann 1998."""

from rnncount.sat.network import gated

__all__ = ["gated"]
