"""Load a live PyTorch module, and check the result against the module's own forward pass."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from rnnaudit.loading import stacks
from rnnaudit.loading.advice import BLACK_BOX, GIVE_FORWARD, ONLY, QUANTISED
from rnnaudit.loading.borrowing import borrowed, named_tensors
from rnnaudit.loading.calls import Caller, OwnForward, unwrapped
from rnnaudit.loading.parts import Nonlinearity, Options, Undecided
from rnnaudit.loading.probes import first_agreement
from rnnaudit.loading.state_dict import Rank, StateDict, Wiring
from rnnaudit.loading.tensors import Tensors, as_floats, holds_floats
from rnncount.inputs import need
from rnncount.recurrent.network import Network

_MOST_WIRINGS = 12
_FEW_WEIGHTS = 1_000_000  # up to which a very long probe word takes only seconds
# Parts without weights that leave the logits alone at test time, or only squash them at the end.
_HARMLESS = re.compile(r".*Dropout.*|Identity|Flatten|.*Loss|Module(List|Dict)|Sequential")
_SQUASHES = {"Softmax", "LogSoftmax", "Sigmoid"}


def read(given: Any, options: Options, forward: OwnForward | None) -> Network:
    """The first network with the module's weights that agrees with it on the probe words."""
    module = unwrapped(given)
    _refuse_by_name(module)
    tensors = _weights(module)
    candidates = list(_candidates(module, tensors, options))
    if not candidates:
        return _by_shape(module, tensors, options)  # which says why nothing fits
    caller = Caller(given, candidates[0], "float32")
    forwards = caller.forwards(forward)
    if not forwards:
        return _unchecked(module, tensors, options, caller.problem)

    is_small = sum(tensor.size for tensor in tensors.values()) <= _FEW_WEIGHTS
    if found := first_agreement(candidates, forwards, caller.precision, far=is_small):
        net, agreement = found
        if agreement.adds_suffix:  # the module appends it, so there is nothing to choose
            allowed = {**net.choices.allowed, "suffix": (net.suffix,)}
            net = replace(net, choices=replace(net.choices, allowed=allowed))
        return replace(net, checked=agreement.sentence("the module's own forward"))
    # A tensor without a place, or a short alphabet, says more than a mismatch does.
    with suppress(Undecided):
        _by_shape(module, tensors, options)
    raise _mismatch(module)


def _unchecked(module: Any, tensors: Tensors, options: Options, problem: str) -> Network:
    """A module that cannot be called is loaded as its file would be, with a warning."""
    note = f"the module cannot be called in any of the documented ways ({problem})"
    if odd := _odd_parts(module):
        raise ValueError(
            f"{note}, so what {odd[0]} does to its logits is unknown. {GIVE_FORWARD}. {ONLY}. "
            f"{BLACK_BOX}"
        )
    net = _by_shape(module, tensors, options)
    warnings.warn(
        f"{note}, so its weights are taken to be standard layers, unchecked. Whatever else it "
        "does, such as an activation before the output layer, is left out of any audit. "
        f"{GIVE_FORWARD}",
        stacklevel=6,  # past `load` and its decorator
    )
    return replace(net, notes=(*net.notes, f"{note}: pass forward= to have it checked"))


def _by_shape(module: Any, tensors: Tensors, options: Options) -> Network:
    """The network that a file would get, in which every saved tensor must have a place."""
    unsaved = named_tensors(module).keys() - module.state_dict().keys()
    left_out = [name for name in tensors if name in unsaved and not stacks.start_role(name)]
    kept = {name: tensor for name, tensor in tensors.items() if name not in left_out}
    weights = StateDict(kept, len(options.alphabet))
    possible = _nonlinearities(module, options)
    parts = weights.parts(weights.best(), possible[0] if len(possible) == 1 else None)
    if left_out:
        note = f"left out, as no part of the network: {', '.join(left_out)}"
        parts = replace(parts, notes=[*parts.notes, note])
    return options.network(parts)


def _refuse_by_name(module: Any) -> None:
    for name, part in module.named_modules():
        if re.search(r"\bquantiz", type(part).__module__):
            raise ValueError(QUANTISED)
        if getattr(part, "max_norm", None) is not None and hasattr(part, "num_embeddings"):
            raise ValueError(
                f"cannot run {name}: max_norm rescales the embedding as it runs. {BLACK_BOX}"
            )


def _weights(module: Any) -> Tensors:
    """Every tensor that could be a weight, with each parametrisation worked out."""
    torch = need("torch", "torch")
    parameters = dict(module.named_parameters(remove_duplicate=False))
    tensors = {}
    for name, tensor in named_tensors(module).items():
        if torch.nn.parameter.is_lazy(tensor):
            raise ValueError(f"{name} has no values yet: run the module once")
        is_weight = name in parameters or (holds_floats(tensor) and tensor.isfinite().all())
        if is_weight and "parametrizations." not in name:
            tensors[name] = as_floats(name, tensor)
    for prefix, part in module.named_modules():
        prefix = f"{prefix}.".lstrip(".")
        for name in getattr(part, "parametrizations", ()):
            with borrowed(part, next(part.parameters()).dtype):
                tensors[prefix + name] = as_floats(prefix + name, getattr(part, name))
        if isinstance(part, torch.nn.Linear) and part.bias is None:
            tensors[prefix + "bias"] = np.zeros(part.out_features)  # so it is no embedding
    return tensors


def _nonlinearities(module: Any, options: Options) -> list[Nonlinearity]:
    stated = [getattr(part, "nonlinearity", None) for part in module.modules()]
    both: list[Nonlinearity] = ["tanh", "relu"]
    if known := [name for name in both if name in stated]:
        return known
    return [options.nonlinearity] if options.nonlinearity else both


def _candidates(module: Any, tensors: Tensors, options: Options) -> Iterator[Network]:
    """The networks that the module could be, the likeliest first."""
    weights = StateDict(tensors, len(options.alphabet))
    nonlinearities = _nonlinearities(module, options)
    if not any(stacks.is_plain(layer) for stack in weights.modules.values() for layer in stack):
        nonlinearities = nonlinearities[:1]
    variants = [weights]
    if weights.starts:
        variants.append(weights.without_starts())
        # A tensor that is not saved may only be the state that the last batch left behind.
        if any(name not in module.state_dict() for name, _ in weights.starts.values()):
            variants.reverse()
    for wiring, nonlinearity, variant in product(_wirings(weights), nonlinearities, variants):
        parts = variant.parts(wiring, nonlinearity)
        notes = list(parts.notes)
        if unused := variant.unplaced(wiring):
            notes.append(f"left out, since the forward agrees without them: {', '.join(unused)}")
        with suppress(ValueError):  # the options do not fit this wiring
            yield options.network(replace(parts, notes=notes, doubts=()))


def _wirings(weights: StateDict) -> list[Wiring]:
    def forgets_readout(wiring: Wiring) -> bool:
        """A module that also returns its states would agree with such a network."""
        unplaced = weights.unplaced(wiring)
        return wiring.readout is None and any(name.endswith("weight") for name in unplaced)

    def rank(wiring: Wiring) -> tuple[bool, int, Rank]:
        as_a_file = weights.rank(wiring)
        return as_a_file.misses_alphabet, len(weights.unplaced(wiring)), as_a_file

    wirings = [wiring for wiring in weights.wirings() if not forgets_readout(wiring)]
    return sorted(wirings, key=rank)[:_MOST_WIRINGS]


def _odd_parts(module: Any) -> list[str]:
    """The parts without weights that may change what the network computes."""
    leaves = [(name, part) for name, part in module.named_modules() if not list(part.children())]
    kinds = [type(part).__name__ for _, part in leaves]
    odd = []
    for place, ((name, part), kind) in enumerate(zip(leaves, kinds)):
        squashes_logits = kind in _SQUASHES and "Linear" not in kinds[place:]
        does_nothing = _HARMLESS.fullmatch(kind) or "parametrizations" in name
        if not (list(part.parameters()) or does_nothing or squashes_logits):
            odd.append(f"{name} ({kind})")
    return odd


def _mismatch(module: Any) -> ValueError:
    odd = _odd_parts(module)
    suspects = ", ".join(odd) or "an activation, a scale, a clip, a pooling or a changed gate"
    return ValueError(
        "on probe words, the module's own forward gives other outputs than standard layers with "
        f"its weights do. So it does something more, such as {suspects}. {BLACK_BOX}. If it only "
        "adds a token to each word or a number to its forget gates, say so with start=, suffix= "
        "or forget_bias=. If it skips padding, call that '<pad>'. If it needs other arguments, "
        "say how to call it with forward="
    )
