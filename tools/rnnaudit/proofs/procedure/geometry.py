"""Affine maps and convex polytopes in exact rationals, in any dimension."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, product
from typing import Any

from rnnaudit.proofs.work import Work
from rnncount.inputs import bits, within

MAX_DIMENSION = 8
MAX_WORK = 2_000_000  # products of rationals, in one polytope and all that is cut from it

Point = tuple[Fraction, ...]
Row = tuple[Fraction, ...]  # an affine function: its coefficients, then its constant


def at(row: Row, point: Point) -> Fraction:
    return sum((a * x for a, x in zip(row, point) if a), row[-1])


def constant(value: Fraction | int, dimension: int) -> Row:
    return (Fraction(0),) * dimension + (Fraction(value),)


def combine(terms: Iterable[tuple[Fraction | int, Row]], start: Row) -> Row:
    """start + Σ weight · row."""
    for weight, row in terms:
        start = tuple(a + weight * b for a, b in zip(start, row))
    return start


def _eliminate(matrix: Iterable[Row], columns: int) -> list[Row]:
    """Gauss–Jordan on the first columns. There is one row for each pivot."""
    rows = list(matrix)
    done = 0
    for column in range(columns):
        pivot = next((k for k in range(done, len(rows)) if rows[k][column]), None)
        if pivot is not None:
            lead = rows.pop(pivot)
            lead = tuple(x / lead[column] for x in lead)
            rows = [combine([(-row[column], lead)], row) for row in rows]
            rows.insert(done, lead)
            done += 1
    return rows[:done]


@dataclass(frozen=True)
class Affine:
    """x ↦ Ax + b, as one row for each coordinate."""

    rows: tuple[Row, ...]

    @staticmethod
    def identity(dimension: int) -> "Affine":
        zero = constant(0, dimension)
        return Affine(tuple((*zero[:i], Fraction(1), *zero[i + 1 :]) for i in range(dimension)))

    def __call__(self, point: Point) -> Point:
        return tuple(at(row, point) for row in self.rows)

    def pullback(self, row: Row) -> Row:
        """The function row ∘ self."""
        return combine(zip(row, self.rows), constant(row[-1], len(self.rows)))

    def after(self, first: "Affine") -> "Affine":
        return Affine(tuple(first.pullback(row) for row in self.rows))

    def inverse(self) -> "Affine | None":
        d = len(self.rows)
        units = Affine.identity(d).rows
        rows = _eliminate([(*r[:d], *unit[:d], -r[d]) for r, unit in zip(self.rows, units)], d)
        return Affine(tuple(row[d:] for row in rows)) if len(rows) == d else None

    def contracts(self) -> bool:
        """Whether every singular value of A is below 1: I − AᵀA is positive definite."""
        d = len(self.rows)
        rest = []
        for i, unit in enumerate(Affine.identity(d).rows):
            rest.append(combine([(-row[i], row) for row in self.rows], unit))
        # Gaussian elimination meets only positive pivots exactly when the matrix is so.
        for k in range(d):
            lead = rest.pop(0)
            if lead[k] <= 0:
                return False
            rest = [combine([(-row[k] / lead[k], lead)], row) for row in rest]
        return True


@dataclass(frozen=True)
class Polytope:
    """The points at which every constraint is ≥ 0. It is empty if it has no corners."""

    constraints: tuple[Row, ...]
    corners: tuple[Point, ...]
    work: Work = field(compare=False, repr=False)

    @staticmethod
    def cube(dimension: int) -> "Polytope":
        within(dimension, MAX_DIMENSION, "neurons of net that are fed back", "use a smaller one")
        axes = Affine.identity(dimension).rows
        constraints = (*axes, *(combine([(-1, axis)], constant(1, dimension)) for axis in axes))
        corners = tuple(product((Fraction(0), Fraction(1)), repeat=dimension))
        work = Work(MAX_WORK, "use a net with fewer neurons or digits")
        return Polytope(constraints, corners, work)

    def afresh(self, **changes: Any) -> "Polytope":
        """The same points, with none of the work spent. `changes` are to fields of `Work`."""
        return replace(self, work=replace(self.work, done=0, **changes))

    def __contains__(self, point: Point) -> bool:
        return all(at(constraint, point) >= 0 for constraint in self.constraints)

    @property
    def has_interior(self) -> bool:
        if not self.corners:
            return False
        first = self.corners[0]
        edges = [combine([(-1, first)], corner) for corner in self.corners]
        return len(_eliminate(edges, len(first))) == len(first)

    def cut(self, constraint: Row) -> "Polytope":
        """The part where constraint ≥ 0: one step of the double description method."""
        length = max(map(bits, chain(constraint, *self.corners)))
        self.work.add(len(constraint) * (len(self.corners) + 2 * len(constraint)), length)
        height = {corner: at(constraint, corner) for corner in self.corners}
        kept = [corner for corner in self.corners if height[corner] >= 0]
        if len(kept) == len(self.corners):
            return self
        pairs = len(self.corners) * (len(self.constraints) + len(kept))
        self.work.add(len(constraint) * pairs, length)
        active = {corner: self._active_at(corner) for corner in self.corners}
        for inside, outside in product(tuple(kept), self.corners):
            if height[inside] > 0 > height[outside]:
                shared = active[inside] & active[outside]
                # Two corners span an edge if no third has all the active constraints they share.
                if sum(shared <= others for others in active.values()) == 2:
                    t = height[inside] / (height[inside] - height[outside])
                    kept.append(tuple(a + t * (b - a) for a, b in zip(inside, outside)))
        return Polytope((*self.constraints, constraint), tuple(kept), self.work)

    def _active_at(self, point: Point) -> set[int]:
        return {k for k, row in enumerate(self.constraints) if at(row, point) == 0}

    def mapped_into(self, other: "Polytope", by: Affine) -> "Polytope":
        """The part that `by` maps into `other`."""
        part = self
        for constraint in other.constraints:
            part = part.cut(by.pullback(constraint))
        return part
