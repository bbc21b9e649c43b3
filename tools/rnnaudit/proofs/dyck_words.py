"""The pushdown parser for Dyck words, and the shortest words on which a network differs from it."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from rnncount.inputs import whole, within
from rnncount.sat.machine import State
from rnncount.sat.network import SatNetwork

MAX_SEARCH = 2_000_000  # pairs of a state and a stack

Stack = tuple[int, ...] | None  # None after a wrong closing bracket


def parse(symbols: Iterable[int], stack: Stack = ()) -> Stack:
    """The pairs still open after these symbols (Kalinke & Lehmann, Algorithm 1).

    Index 2i opens pair i, and 2i + 1 closes it. The word is balanced if the result is `()`.

    >>> parse([0, 2, 3]), parse([0, 1]), parse([0, 3])
    ((0,), (), None)
    """
    if stack is None:
        return None
    waiting = list(stack)
    for symbol in symbols:
        pair, closes = divmod(symbol, 2)
        if not closes:
            waiting.append(pair)
        elif not waiting or waiting.pop() != pair:
            return None
    return tuple(waiting)


class Errors(NamedTuple):
    """The shortest words on which a network and the parser differ, or None."""

    false_reject: str | None
    false_accept: str | None


def shortest_errors(net: SatNetwork, fmt: object, max_length: int) -> Errors:
    """Search all words up to a length, breadth first, beside the parser.

    Words that leave both the network and the parser in the same state have the same future, so
    only the first is followed.

    >>> shortest_errors(rc.dyck_network(2), "bfloat16", max_length=4)
    Errors(false_reject='([])', false_accept=None)
    """
    machine = net.machine(fmt)
    accepted = cache(machine.accepted)
    frontier: dict[tuple[State, Stack], str] = {(machine.start, ()): ""}
    seen = set(frontier)
    false_reject = false_accept = None
    for symbols_left in range(whole(max_length, "max_length", 0, 1000), -1, -1):
        for (state, stack), word in frontier.items():
            balanced = stack == ()
            if false_reject is None and balanced and not accepted(state):
                false_reject = word
            if false_accept is None and not balanced and accepted(state):
                false_accept = word
        if symbols_left == 0 or (false_reject is not None and false_accept is not None):
            break
        following = {}
        for (state, stack), word in frontier.items():
            for k, symbol in enumerate(net.alphabet):
                after = parse([k], stack)
                if after is not None and len(after) >= symbols_left:
                    after = None  # too deep to empty in time, so as good as failed
                key = machine.advance(state, k), after
                if key not in seen:
                    seen.add(key)
                    following[key] = word + symbol
            within(len(seen), MAX_SEARCH, "states in the search", "lower max_length")
        frontier = following
    return Errors(false_reject, false_accept)
