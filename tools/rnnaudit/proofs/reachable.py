"""Find every state that a network can reach in a format, breadth first and within a limit."""

import math
from typing import NamedTuple

import numpy as np

from rnncount.floats.formats import AnyFormat, Format
from rnncount.floats.rounding import Array
from rnncount.recurrent.arithmetic import Arithmetic
from rnncount.recurrent.network import Network
from rnncount.recurrent.rules import Flags
from rnncount.recurrent.runner import Runner
from rnncount.sat.network import SatNetwork

MAX_STATES = 100_000  # that a search may reach, before equal ones are merged
# A unit of work is about a microsecond. It is counted from the network's size and never timed, so
# that every machine refuses the same networks. It bounds the memory too.
MAX_WORK = 4_000_000

_TRANSITION = 4  # the work of storing one transition, and of minimising it later
_BATCH = 2**18  # numbers in the states and logits of one batch
_DEAD = 1  # the state of a word that the acceptance criterion has already rejected


class Reached(NamedTuple):
    """An automaton that starts in state 0, and how many of the network's states it holds."""

    transitions: list[list[int]]
    accepts: list[bool]
    states: int


class _Budget:
    def __init__(self, fmt: AnyFormat) -> None:
        self.fmt, self.spent = fmt, 0.0

    def spend(self, work: float, states: int) -> None:
        """Refuse to go on, if the states found so far or the work about to be done are too much."""
        self.spent += work
        if states > MAX_STATES:
            reason = f"net reaches more than the limit of {MAX_STATES:,} states in {self.fmt}"
        elif self.spent > MAX_WORK:
            reason = (
                f"the search of net in {self.fmt} passed its limit of work at state {states:,} "
                f"(the limit of {MAX_STATES:,} states is lower for a large network or alphabet, "
                "a slow format or a long chain of states)"
            )
        else:
            return
        raise ValueError(f"{reason}: use a narrower fmt such as float8_e5m2, or a smaller network")


def sat_states(net: SatNetwork, fmt: AnyFormat) -> Reached:
    """A sat network's states, over its whole alphabet."""
    budget, letters = _Budget(fmt), range(len(net.alphabet))
    size = sum(1 + len(neuron.weights) for neuron in net.neurons)
    transition = _TRANSITION + size * _work_of_a_term(fmt)
    budget.spend(8 * size * (len(letters) + 2), 1)  # the weights are sorted out once a letter
    machine = net.machine(fmt)
    states, number, transitions = [machine.start], {machine.start: 0}, []
    for state in states:  # the list grows as new states are met
        budget.spend(transition * (len(letters) + 1), len(states))
        row = []
        for letter in letters:
            # NaN differs from itself, but a tuple finds the one object math.nan by identity.
            after = tuple(x if x == x else math.nan for x in machine.advance(state, letter))
            if after not in number:
                number[after] = len(states)
                states.append(after)
            row.append(number[after])
        transitions.append(row)
    return Reached(transitions, [machine.accepted(state) for state in states], len(states))


def _work_of_a_term(fmt: AnyFormat) -> float:
    """A sat neuron's sum is taken in fractions if it does not fit a float64, which is slow."""
    if not isinstance(fmt, Format) or fmt.precision > 26 or fmt.exponent_bits > 9:
        return 10  # always
    if fmt.precision > 11 or fmt.exponent_bits > 5:
        return 4  # sometimes
    return 0.7


@np.errstate(all="ignore")
def recurrent_states(net: Network, fmt: AnyFormat, cell_fmt: AnyFormat) -> Reached:
    """A recurrent network's states, over its letters, with what its criterion must remember.

    That is two things. A word that was rejected on the way goes to a dead state. And the initial
    state, where an early EOS is excused, is kept apart from any later state with the same values.
    """
    budget, work = _Budget(fmt), _work_of(net, fmt, cell_fmt)
    budget.spend(work.setup, 1)
    runner, place = net.runner(fmt, cell_fmt), {s: k for k, s in enumerate(net.alphabet)}
    letters = np.array([place[letter] for letter in net.letters], np.intp)
    width = max(1, _BATCH // (len(runner.start) + net.outputs))
    states = [*_packed(runner.start), b""]
    accepts = [bool(_may_end(net, runner, runner.start)[0]), False]
    number: dict[bytes, int] = {}
    targets: list[int] = []  # the transition table, row after row
    while len(targets) < len(states) * len(letters):
        if len(targets) // len(letters) == _DEAD:
            targets += [_DEAD] * len(letters)
            continue
        known = len(states) if len(targets) >= len(letters) else 1  # the start goes by itself
        batch = np.arange(len(targets), min(len(targets) + width, known * len(letters)))
        budget.spend(work.batch + work.transition * len(batch), len(states) - 1)
        sources, symbols = batch // len(letters), letters[batch % len(letters)]
        before = _unpacked([states[source] for source in sources.tolist()], runner)
        allowed = net.acceptance.allows(runner.logits(before), symbols, first=sources == 0)
        after, _ = runner.step(before, symbols)
        ends = _may_end(net, runner, after)
        for state, is_allowed, may_end in zip(_packed(after), allowed.tolist(), ends.tolist()):
            if is_allowed and state not in number:
                number[state] = len(states)
                states.append(state)
                accepts.append(may_end)
            targets.append(number[state] if is_allowed else _DEAD)
    transitions = np.array(targets, np.intp).reshape(len(states), len(letters))
    return Reached(transitions.tolist(), accepts, len(states) - 1)


def _may_end(net: Network, runner: Runner, state: Array) -> Flags:
    for token in net.indices(net.suffix):
        state, _ = runner.step(state, np.array([token]))
    return net.acceptance.says_end(runner.logits(state))


def _packed(state: Array) -> list[bytes]:
    """Each column as bytes. No cell tells −0 from 0 or one NaN from another, so nor do these."""
    plain = np.where(np.isnan(state), np.nan, state + 0.0).astype(float)
    return [column.tobytes() for column in plain.T]


def _unpacked(states: list[bytes], runner: Runner) -> Array:
    rows = np.frombuffer(b"".join(states)).reshape(len(states), -1)
    return rows.T.astype(runner.start.dtype, order="C")


class _Work(NamedTuple):
    setup: float  # to round the weights
    batch: float  # for a batch of transitions, however small
    transition: float  # for each transition in it


def _work_of(net: Network, fmt: AnyFormat, cell_fmt: AnyFormat) -> _Work:
    weights = net.readout.size + sum(layer.U.size + layer.W.size for layer in net.layers)
    multiplied = weights - net.layers[0].U.size  # the first layer looks its input up
    sums = net.outputs + sum((layer.blocks + 1) * layer.cells for layer in net.layers)
    rounding = 30 if Arithmetic(fmt, cell_fmt).is_slow else 0.02
    steps = 1 if net.suffix is None else 2
    return _Work(
        setup=rounding * (weights + net.embedding.size),
        batch=steps * (100 + 150 * len(net.layers) + multiplied / 1000),
        transition=_TRANSITION + steps * (4 * rounding * sums + multiplied / 10_000),
    )
