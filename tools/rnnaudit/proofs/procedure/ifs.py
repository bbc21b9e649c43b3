"""A layered sat network as an iterated function system (Kalinke & Lehmann, §5)."""

from itertools import groupby
from typing import NamedTuple

from rnnaudit.proofs.procedure.geometry import Affine, Polytope, Row, at, combine, constant
from rnncount.inputs import bits, instance, one_of
from rnncount.sat.network import SatNetwork


class Piece(NamedTuple):
    """A region of the state space, and the affine map that the network applies there."""

    region: Polytope
    map: Affine


def pieces(net: SatNetwork, symbol: str, domain: Polytope | None = None) -> list[Piece]:
    """The map that one symbol applies to the state, in affine pieces, from the weights alone.

    The state is the values of `net.recurrent`, in the unit cube unless `domain` is given. Each
    piece has a `region` with its `corners`, and a `map` that takes a point to the next state.

    >>> clipped, linear = pieces(rc.counter_network(), "-")
    >>> linear.map((1,)), sorted(linear.region.corners)
    ((Fraction(1, 1),), [(Fraction(1, 2),), (Fraction(1, 1),)])
    """
    d = len(instance(net, "net", SatNetwork, "a SatNetwork").recurrent)
    one_of(symbol, "symbol", net.alphabet)
    domain = instance(domain, "domain", Polytope | None, "a piece's region") or Polytope.cube(d)
    values = {s: constant(1 if s == symbol else 0, d) for s in net.alphabet}
    values.update(zip(net.recurrent, Affine.identity(d).rows))
    regions = [(domain.afresh(), values)]  # the limit of work holds for each symbol
    last = max(neuron.layer for neuron in net.neurons if neuron.name in net.recurrent)
    for _, layer in groupby((n for n in net.neurons if n.layer <= last), key=lambda n: n.layer):
        # A layer's neurons all read the values from before it.
        parts = [(region, before, dict(before)) for region, before in regions]
        for neuron in layer:
            finer = []
            for region, before, after in parts:
                terms = [(w, before[source]) for source, w in neuron.weights.items()]
                total = combine(terms, constant(neuron.threshold, d))
                products = len(terms) + len(region.corners) + len(after) // 100
                region.work.add(2 * (d + 1) * products, max(map(bits, total)))
                for part, value in _saturate(region, total):
                    finer.append((part, before, after | {neuron.name: value}))
            parts = finer
        regions = [(region, after) for region, _, after in parts]
    return [Piece(region, Affine(tuple(v[s] for s in net.recurrent))) for region, v in regions]


def _saturate(region: Polytope, total: Row) -> list[tuple[Polytope, Row]]:
    """sat(total) on a region, as affine functions on at most three parts. Each has an interior."""
    zero, one = constant(0, len(total) - 1), constant(1, len(total) - 1)
    values = [at(total, corner) for corner in region.corners]
    low, high = min(values), max(values)
    if high <= 0:
        return [(region, zero)]
    if low >= 1:
        return [(region, one)]
    parts = [(region.cut(total).cut(combine([(-1, total)], one)), total)]
    if low < 0:
        parts.insert(0, (region.cut(combine([(-1, total)], zero)), zero))
    if high > 1:
        parts.append((region.cut(combine([(-1, one)], total)), one))
    return parts
