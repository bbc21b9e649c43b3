"""Write a network's weights under the names of the reader's own module, and check the result."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from rnnaudit.exporting.placing import Misfit, Place, places, same
from rnnaudit.exporting.standard import cast
from rnnaudit.loading.borrowing import borrowed, named_tensors
from rnnaudit.loading.calls import Caller
from rnnaudit.loading.probes import Forward, first_agreement
from rnnaudit.loading.state_dict import StateDict
from rnnaudit.loading.tensors import Tensors, as_floats, holds_floats, is_tensor
from rnncount.inputs import refusal
from rnncount.recurrent.cells import RNNLayer
from rnncount.recurrent.hardening import harden
from rnncount.recurrent.network import Network

_REMEDY = "Pass a model of the network's own architecture, or put weights() into standard layers"

State = Mapping[str, Any]  # a model's state dict


class Edit(NamedTuple):
    """One way to put the network into the model."""

    changes: Tensors  # the new values, by the names in the model's state dict
    unplaced: list[str]  # the model's tensors that are then no part of the network
    recognised: int  # how many of its tensors, zeros apart, have the network's values already
    forget_bias: float  # what the model's code is taken to add to its forget gates


def state_dict(net: Network, model: Any) -> dict[str, Any]:
    """See `Network.state_dict`."""
    module = model if hasattr(model, "named_modules") else None
    has_state = hasattr(model, "state_dict") and not isinstance(model, Network)
    given = model.state_dict() if has_state else model
    if not isinstance(given, Mapping):
        raise refusal(model, "model", "a torch module or its state dict")
    if nested := [key for key, value in given.items() if _is_a_state_dict(value)]:
        raise ValueError(f"model is a whole checkpoint: pass checkpoint[{nested[0]!r}]")
    try:
        forwards = [] if module is None else _forwards(net, module)
        if forwards:
            forget_biases = _forget_biases(net, module, given, forwards)
            edit = _checked_edit(net, module, given, forwards, forget_biases)
        else:
            edit = _unchecked_edit(net, module, given)
    except Misfit as misfit:
        raise ValueError(f"model {misfit}. {_REMEDY}") from None
    return dict(given) | _as_stored(edit.changes, given)


def _is_a_state_dict(value: Any) -> bool:
    return isinstance(value, Mapping) and any("weight_hh" in str(name) for name in value)


def _as_stored(changes: Tensors, state: State) -> dict[str, Any]:
    return {
        name: cast(name, new.reshape(state[name].shape), state[name])
        for name, new in changes.items()
    }


def _forwards(net: Network, module: Any) -> list[Forward]:
    """The ways to run the module, which are those of `load`."""
    caller = Caller(module, net, "float32")
    own = []
    if net.forward is not None:
        with suppress(ValueError):  # it was written for another module
            own = caller.forwards(net.forward)
    return own + caller.forwards(None)


def _forget_biases(net: Network, module: Any, given: State, forwards: list[Forward]) -> set[float]:
    """What the module may add to its forget gates: what `load` was told, or else nothing.

    A saturated gate hides the difference, so we ask it of the network with its gates scaled down.
    """
    both = {net.forget_bias, 0}
    if net.forget_bias:
        weights = [x for layer in net.layers for x in (layer.U, layer.W, layer.biases)]
        unsaturated = harden(net, 1 / max(abs(x).max(initial=1) for x in weights))
        with suppress(Misfit):  # as when a pruned weight cannot be scaled
            return {_checked_edit(unsaturated, module, given, forwards, both).forget_bias}
    return both


def _checked_edit(
    net: Network, module: Any, given: State, forwards: list[Forward], forget_biases: set[float]
) -> Edit:
    """The first edit after which the module agrees with the network on the probe words."""
    caller = Caller(module, net, "float32")
    for edit in _edits(net, module, given, forget_biases, will_be_run=True):
        _as_stored(edit.changes, given)  # an overflow says more than the mismatch that it causes
        with borrowed(module, caller.dtype):
            state = module.state_dict()
            module.load_state_dict(state | _as_stored(edit.changes, state))
            if first_agreement([net], forwards, caller.precision):
                return edit
    raise Misfit(
        "has tensors of the right shapes, but with the network's weights its forward gives other "
        "logits. So it does something more, or has another nonlinearity. If it must only be "
        "called in another way, pass model.state_dict(), which is not run"
    )


def _unchecked_edit(net: Network, module: Any, given: State) -> Edit:
    """Without a forward pass, the names, shapes and values must leave no doubt."""
    needed = {layer.nonlinearity for layer in net.layers if isinstance(layer, RNNLayer)}
    parts = [] if module is None else module.modules()
    stated = {part.nonlinearity for part in parts if hasattr(part, "nonlinearity")}
    if stated and needed and stated != needed:
        raise Misfit(f"has another nonlinearity than the network, which is a {net.kind}")
    best, *rivals = _edits(net, module, given, {net.forget_bias}, will_be_run=False)
    # If the network came from this model, then `load` has seen that it does without them.
    if best.unplaced and not best.recognised:
        raise Misfit(f"has tensors that the network lacks: {', '.join(best.unplaced)}")
    for rival in rivals:
        if _rank(rival) == _rank(best) and not _are_alike(rival.changes, best.changes):
            raise Misfit(
                "can take the weights in several ways, which only a forward pass can tell apart: "
                "pass the live module"
            )
    return best


def _are_alike(first: Tensors, second: Tensors) -> bool:
    return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)


def _rank(edit: Edit) -> tuple[int, int]:
    return len(edit.unplaced), -edit.recognised


def _edits(
    net: Network, module: Any, given: State, forget_biases: set[float], will_be_run: bool
) -> list[Edit]:
    """Each edit that fits, the likeliest first. If none does, the likeliest one's misfit."""
    floats = {name: x for name, x in given.items() if is_tensor(x) and holds_floats(x)}
    try:
        tensors = {name: as_floats(name, x) for name, x in floats.items()}
        wired = StateDict(tensors, len(net.alphabet))
        wirings = list(wired.wirings())
    except ValueError as error:
        raise Misfit(f"cannot be read as standard layers ({error})") from None
    wirings.sort(key=lambda wiring: (len(wired.unplaced(wiring)), wired.rank(wiring)))
    if not will_be_run:
        fewest = len(wired.unplaced(wirings[0]))
        wirings = [wiring for wiring in wirings if len(wired.unplaced(wiring)) == fewest]

    edits, misfits = [], []
    for wiring, forget_bias in product(wirings, forget_biases):
        try:
            found = places(net, wired, wiring, forget_bias)
            found = [place for place in found if not _is_held_unsaved(place, module)]
            changes = _changes(found, tensors, floats)
        except Misfit as misfit:
            misfits.append(misfit)
            continue
        recognised = sum(bool(place.is_kept and place.new.any()) for place in found)
        edits.append(Edit(changes, wired.unplaced(wiring), recognised, forget_bias))
    if not edits:
        raise misfits[0]
    return sorted(edits, key=_rank)


def _is_held_unsaved(place: Place, module: Any) -> bool:
    """Whether the module has these values outside its state dict, as it may an initial state."""
    if place.old is not None or module is None:
        return False
    held = (x.detach().cpu().double().numpy() for x in named_tensors(module).values())
    return any(same(values, place.new) for values in held)


def _changes(found: list[Place], tensors: Tensors, stored: State) -> Tensors:
    """The values that differ from the model's, by the names under which it stores them."""
    # `StateDict` hands on the very arrays that it was given, unless it had to compute a weight.
    names = {id(array): name for name, array in tensors.items()}
    changes = {}
    for place in found:
        if place.is_kept:
            continue
        if place.old is None:
            raise Misfit(f"has no tensor for {place.part}, which the network needs")
        if id(place.old) not in names:
            raise Misfit(
                f"computes {place.part} from other tensors, as a pruned or weight-normed layer "
                "does, which would change the new values"
            )
        changes[names[id(place.old)]] = place.new
    for place in found:
        if id(place.old) not in names:
            continue
        own = stored[names[id(place.old)]]
        for name, new in changes.items():
            if _are_tied(stored[name], own) and not same(new, place.new):
                raise Misfit(f"ties {name} to {place.part}, and in the network they differ")
    return changes


def _are_tied(first: Any, second: Any) -> bool:
    are_torch = hasattr(first, "is_set_to") and hasattr(second, "is_set_to")
    return first.is_set_to(second) if are_torch else first is second
