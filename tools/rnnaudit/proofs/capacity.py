"""Search for how far a counter of sat neurons counts in a format."""

from rnnaudit.proofs.work import Work
from rnncount.inputs import instance, whole
from rnncount.sat.network import SatNetwork

MAX_WORK = 1_250_000  # a step counts one operation for each weight


def capacity(counter: SatNetwork, fmt: object, most: int = 100_000) -> int:
    """The largest n, up to `most`, for which n increments and n decrements retrace every state.

    The network's first symbol increments and its second decrements, as in `counter_network`.
    The states on the way up must all differ.

    >>> capacity(rc.counter_network("1/2", "1/2", start=0), "float32")
    24
    """
    machine = instance(counter, "counter", SatNetwork, "a SatNetwork").machine(fmt)
    most, work = whole(most, "most", 0, 10**9), Work(MAX_WORK, "lower most")
    weights = sum(len(neuron.weights) for neuron in counter.neurons)
    state, seen = machine.start, {machine.start}
    for n in range(most):
        work.add(2 * weights, machine.bits(state))
        after = machine.advance(state, 0)
        if after in seen or machine.advance(after, 1) != state:
            return n
        seen.add(after)
        state = after
    return most
