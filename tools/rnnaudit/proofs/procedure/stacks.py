"""Procedure 1 of Kalinke & Lehmann as a program: does this network keep a stack?"""

from dataclasses import dataclass, replace
from itertools import chain, combinations, product

from rnnaudit.proofs.procedure.geometry import Affine, Point, Polytope
from rnnaudit.proofs.procedure.ifs import Piece, pieces
from rnncount.inputs import instance
from rnncount.progress import progress_bar
from rnncount.sat.network import SatNetwork

# Each further neuron multiplies a dense network's work about tenfold. Up to six, a long search
# can end, so it may go on. With more, it is held to the few seconds of `geometry.MAX_WORK`.
FEW_NEURONS, MAX_LONG_WORK = 6, 50_000_000

System = dict[str, list[Piece]]  # each symbol's map


@dataclass(frozen=True, repr=False)
class StackReport:
    """`pushes` lists symbols, `pops` maps a symbol to the pushes that it undoes, and `reasons`
    says why each other symbol does neither. `notes` cover the domain and the start."""

    pushes: tuple[str, ...]
    pops: dict[str, tuple[str, ...]]
    reasons: dict[str, str]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        lines = [f"{s!r} pushes" for s in self.pushes]
        lines += [f"{s!r} pops {' and '.join(map(repr, of))}" for s, of in self.pops.items()]
        lines += [f"{s!r} does neither: {why}" for s, why in self.reasons.items()]
        return "\n".join([*lines, *self.notes])


def find_stack(net: SatNetwork) -> StackReport:
    """Say which symbols push, which pop which, or why none does (§5, Procedure 1).

    It reads the weights alone, and decides in exact arithmetic. A push is an injective Euclidean
    contraction whose range meets no other's (Theorem 3), and a pop undoes one (Theorem 4). It
    looks at the whole cube of states, then at affine pieces that map into themselves. The
    conditions are sufficient: a network that fails them may keep a stack in some other way.

    >>> rc.find_stack(rc.stack_network()).pops
    {'-': ('0', '1')}
    """
    neurons = len(instance(net, "net", SatNetwork, "a SatNetwork").recurrent)
    cube = Polytope.cube(neurons)
    limit = MAX_LONG_WORK if neurons <= FEW_NEURONS else cube.work.limit
    with progress_bar("looking for a stack", "operations"):
        return _search(net, cube.afresh(limit=limit))


def _search(net: SatNetwork, cube: Polytope) -> StackReport:
    whole = {symbol: pieces(net, symbol, cube) for symbol in net.alphabet}
    best = _analyse(net, whole, cube, whole)
    if not best.reasons:
        return best
    for domain in _sub_domains(whole):
        report = _analyse(net, {s: pieces(net, s, domain) for s in whole}, domain, whole)
        if len(report.reasons) < len(best.reasons):
            corners = ", ".join(map(_show, sorted(domain.corners)))
            note = f"This holds on the sub-domain with corners {corners}."
            best = replace(report, notes=(note, *report.notes))
    return best


def _show(point: Point) -> str:
    return str(point[0]) if len(point) == 1 else f"({', '.join(map(str, point))})"


def _keeps(piece: Piece, domain: Polytope) -> bool:
    return all(piece.map(corner) in domain for corner in piece.region.corners)


def _sub_domains(system: System) -> list[Polytope]:
    """Step 3: the contracting pieces that map into themselves, alone and all together."""
    regions = []
    for piece in chain.from_iterable(system.values()):
        if piece.map.contracts() and piece.map.inverse() and _keeps(piece, piece.region):
            regions.append(piece.region)
    if len(regions) > 1:
        common = regions[0]
        for constraint in chain.from_iterable(region.constraints for region in regions[1:]):
            common = common.cut(constraint)
        if common.has_interior:
            regions.append(common)
    return regions


def _collisions(one: Piece, other: Piece) -> list[tuple[Point, Point]]:
    """The corners of {(x, y): one(x) = other(y)}, for an invertible `other`."""
    back = other.map.inverse()
    assert back is not None
    across = back.after(one.map)
    return [(x, across(x)) for x in one.region.mapped_into(other.region, across).corners]


def _why_no_push(parts: list[Piece], domain: Polytope) -> str | None:
    if not all(piece.map.contracts() for piece in parts):
        return "it is no contraction"
    if not all(piece.map.inverse() for piece in parts):
        return "it is not injective, since it flattens a whole region"
    for one, other in combinations(parts, 2):
        if one.map != other.map:
            for x, y in _collisions(one, other):
                if x != y:
                    return f"it is not injective, since {_show(x)} and {_show(y)} have one image"
    return None if all(_keeps(piece, domain) for piece in parts) else "it leaves the domain"


def _undoes(pop: list[Piece], push: list[Piece]) -> bool:
    identity = Affine.identity(len(push[0].map.rows))
    return all(
        g.map.after(f.map) == identity or not f.region.mapped_into(g.region, f.map).has_interior
        for f, g in product(push, pop)
    )


def _reasons_against_pushing(system: System, domain: Polytope) -> dict[str, str]:
    reasons = {}
    for symbol, parts in system.items():
        why = _why_no_push(parts, domain)
        if why:
            reasons[symbol] = why
    for s, t in combinations([s for s in system if s not in reasons], 2):
        for one, other in product(system[s], system[t]):
            met = _collisions(one, other)
            if met:
                where = _show(one.map(met[0][0]))
                reasons.setdefault(s, f"its range overlaps that of {t!r}, at {where}")
                reasons.setdefault(t, f"its range overlaps that of {s!r}, at {where}")
    return reasons


def _analyse(net: SatNetwork, system: System, domain: Polytope, whole: System) -> StackReport:
    reasons = _reasons_against_pushing(system, domain)
    pushes = tuple(s for s in system if s not in reasons)
    pops, neither = {}, {}
    for symbol, why in reasons.items():
        undone = tuple(push for push in pushes if _undoes(whole[symbol], system[push]))
        if undone:
            pops[symbol] = undone
        else:
            neither[symbol] = f"{why}, and it undoes no push"
    pushing = [piece for push in pushes for piece in system[push]]
    note = _start(net, pushing, domain) if pushes else "No stack found."
    return StackReport(pushes, pops, neither, (note,))


def _before(point: Point, pushing: list[Piece]) -> Point | None:
    """The point that a push takes to this one. Ranges are disjoint, so there is at most one."""
    for piece in pushing:
        back = piece.map.inverse()
        if back and back(point) in piece.region:
            return back(point)
    return None


def _start(net: SatNetwork, pushing: list[Piece], domain: Polytope) -> str:
    """Theorem 3 also needs a start to which no pushes lead back."""
    start = tuple(neuron.start for neuron in net.neurons if neuron.name in net.recurrent)
    if start not in domain:
        return "The start lies outside that domain."
    point, seen = start, set()
    for _ in range(200):
        seen.add(point)
        earlier = _before(point, pushing)
        if earlier == start:
            return "Pushes can lead back to the start, so two stacks coincide: start elsewhere."
        if earlier is None or earlier in seen:
            return "No pushes lead back to the start, so every stack has its own state."
        point = earlier
    return "The start lies deep inside the ranges: only one outside them all is sure to be safe."
