"""Decide why a network fails: learned error, rounding error or a wrong configuration, and how."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from rnnaudit.diagnosis.drift import LEAST_DRIFT, Budget
from rnnaudit.diagnosis.group import Group
from rnnaudit.languages.cases import FAR, LONG, OTHER, OTHER_POSITIVE, POSITIVE

# Learned error, rounding error, or an assumed configuration that is not the model's own. These are
# the values in a report's JSON. A mechanism such as a leak can go with either of the first two.
Blame = Literal["weights", "format", "reading"]
Mechanism = Literal[
    "unequal steps",
    "leak",
    "rounding in the cell",
    "stall",
    "overflow",
    "contraction",
    "runaway",
    "fixed point",
    "other near miss",
    "other word",
]
# The observation that the blame rests on.
Ground = Literal[
    "gives NaN",
    "gives probabilities",
    "works unhardened",
    "another configuration works",
    "rejects the first word",
    "has no control",
    "is float64",
    "float64 agrees",
    "float64 gets further",
    "float64 fails sooner",
]

_SLOW, _FAST = 0.5, 2  # paces


class Float64(NamedTuple):
    """The same search in float64, as a control."""

    n: int | None  # its first failure
    top: int  # how far it went
    is_the_audit: bool = False  # whether the audit itself ran in float64
    gates_in_float64: bool = False  # in the audit too, so that only the cell state can differ


class Inside(NamedTuple):
    """What the state did at the first failure on a positive example or its last block one off."""

    budget: Budget | None = None  # the counter's, as is the stall
    stalled: bool = False
    pace: float | None = None  # how far the state moves on a late symbol, divided by an early one
    group: Group | None = None


@dataclass(frozen=True)
class Evidence:
    """What an audit learnt about its first failure, at `n`, on a word of this kind."""

    n: int | None
    kind: int = POSITIVE
    float64: Float64 | None = None  # None for a function, which has only its own arithmetic
    inside: Inside = Inside()  # noqa: RUF009  (a tuple, so it cannot change)
    overflows: bool = False
    gives_nan: bool = False  # whether a function does, on the counterexample
    works_unhardened: bool = False  # it miscounts at once, but not with `harden` undone
    # Three signs of a wrong configuration.
    rejects_first_word: bool = False  # in float64 too, and the configuration is unchecked
    mended_by: str | None = None  # what a configuration that works would change
    squashed: bool = False  # whether a function that fails at once seems to give probabilities


class Cause(NamedTuple):
    """The diagnosis of a first failure. Each part is None where there is nothing to tell."""

    blame: Blame | None = None
    mechanism: Mechanism | None = None
    ground: Ground | None = None
    counter_is_right: bool = False  # a counter was followed, and has not drifted
    group: Group | None = None  # if the mechanism is that of a group, and not of the counter


def cause_of(seen: Evidence) -> Cause:
    """Rule out NaN and a wrong configuration. Then compare the failure with that of float64."""
    if seen.n is None:
        return Cause()
    if seen.gives_nan:
        return Cause(ground="gives NaN")
    if seen.works_unhardened:
        return Cause("weights", ground="works unhardened")
    if sign := _sign_of_a_wrong_configuration(seen):
        return Cause("reading", ground=sign)
    if seen.float64 is None:
        return Cause(ground="has no control")

    # For any other kind, the state was followed on a later failure, and is no evidence here.
    inside = seen.inside if seen.kind <= LONG else Inside()
    counter_is_right = inside.budget is not None and not _has_drifted(inside.budget)
    counter_explains = inside.stalled or (inside.budget is not None and not counter_is_right)
    group = None if counter_explains else inside.group
    if group and group.budget:
        inside = Inside(group.budget, group.stalled)
    ground = _beside_float64(seen.n, seen.float64, inside.stalled)
    blame, mechanism = _blame_and_mechanism(replace(seen, inside=inside), ground)
    return Cause(blame, mechanism, ground, counter_is_right, group)


def _sign_of_a_wrong_configuration(seen: Evidence) -> Ground | None:
    if seen.squashed:
        return "gives probabilities"
    if seen.mended_by:
        return "another configuration works"
    if seen.rejects_first_word:
        return "rejects the first word"
    return None


def _beside_float64(n: int, control: Float64, stalled: bool) -> Ground:
    if control.is_the_audit:
        return "is float64"
    if control.n is None:
        return "float64 gets further"
    # A stall is rounding for certain, so it is not excused by a failure of float64 close by.
    if control.n == n or (abs(control.n - n) <= tolerance(n) and not stalled):
        return "float64 agrees"
    return "float64 fails sooner" if control.n < n else "float64 gets further"


def _blame_and_mechanism(seen: Evidence, ground: Ground) -> tuple[Blame, Mechanism | None]:
    """The two are settled together, so that the weights are never blamed for what rounding did."""
    if ground == "float64 agrees":
        # It fails here without the rounding too, so that is not what explains it.
        return "weights", _mechanism(seen, but_for_rounding=True)
    mechanism = _mechanism(seen)
    if ground == "float64 gets further":
        return "format", "overflow" if seen.overflows else mechanism
    # No wider run does better, so only the state itself can show that rounding stopped it.
    is_rounding = seen.inside.stalled or mechanism == "rounding in the cell"
    return "format" if is_rounding else "weights", mechanism


def tolerance(n: int) -> int:
    """How far from a failure at n that of float64 may be, and still count as the same."""
    return max(1, n // 50)


def _has_drifted(budget: Budget) -> bool:
    return abs(sum(budget)) >= LEAST_DRIFT


def _mechanism(seen: Evidence, but_for_rounding: bool = False) -> Mechanism | None:
    budget, stalled, pace, _ = seen.inside
    if seen.kind in (FAR, OTHER):
        return "other near miss"
    if seen.kind == OTHER_POSITIVE:
        return "other word"
    if stalled and not but_for_rounding:
        return "stall"
    if pace == 0:
        return "fixed point"
    if pace is not None and not _SLOW <= pace <= _FAST:
        return "contraction" if pace < _SLOW else "runaway"
    if budget is None or not _has_drifted(budget):
        return None
    # Steps and leak often cancel in part. The one that pulls the way the cell went is to blame.
    drift = sum(budget)
    pulls: dict[Mechanism, float] = {
        "unequal steps": budget.steps * drift,
        "leak": budget.leak * drift,
    }
    if not but_for_rounding:
        pulls["rounding in the cell"] = budget.rounding * drift
    strongest = max(pulls, key=pulls.__getitem__)
    return strongest if pulls[strongest] > 0 else None
