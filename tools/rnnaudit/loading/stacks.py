"""Find recurrent layers and their initial states among named tensors, by PyTorch's suffixes."""

import re
from collections.abc import Sequence
from itertools import pairwise, permutations

import numpy as np

from rnnaudit.loading.advice import BLACK_BOX
from rnnaudit.loading.parts import Nonlinearity, make_layer
from rnnaudit.loading.tensors import Tensors
from rnncount.floats.rounding import Array
from rnncount.recurrent.cells import Layer

Modules = dict[str, list[Tensors]]  # each recurrent module's layers, by the module's prefix
Starts = dict[str, tuple[str, Array]]  # the name and value of "h" and of "c"

_RECURRENT = re.compile(r"(.*?)((?:weight|bias)_(?:ih|hh|hr))(?:_l(\d+))?(_reverse)?")
_RAW = re.compile(r"(.*?)(raw_)?((?:weight|bias)_(?:ih|hh)(?:_l\d+)?(?:_reverse)?)(?(2)|_raw)")
_START_WORDS = {"0", "init", "initial", "start", "state", "learned"}
_SPELLINGS = {"h": "h", "hx": "h", "hidden": "h", "c": "c", "cx": "c", "cell": "c"}
_MOST_MODULES = 6  # whose orders are all tried


def undo_weight_dropout(rest: Tensors) -> list[str]:
    """Give each raw weight in `rest` the name under which its layer uses it, and list them.

    Weight dropout, as in AWD-LSTM, stores weight_hh_l0_raw in the layer or in a wrapper around it.
    At test time that is the weight. Any weight_hh_l0 beside it is a copy from an earlier pass.
    """
    raws = {name: match for name in rest if (match := _RAW.fullmatch(name))}
    others = [_RECURRENT.fullmatch(name) for name in rest if name not in raws]
    modules = {match[1] for match in others if match}
    for name, match in raws.items():
        holder, _, part = match.groups()
        wrapped = [module for module in modules if module.startswith(holder)]
        module = wrapped[0] if len(wrapped) == 1 else holder
        rest[module + part] = rest.pop(name)
    return list(raws)


def take_modules(rest: Tensors) -> Modules:
    """Take the recurrent tensors out of `rest`."""
    found: dict[str, dict[int, Tensors]] = {}
    for name in list(rest):
        if match := _RECURRENT.fullmatch(name):
            module, part, depth, reverse = match.groups()
            if reverse:
                raise ValueError(f"cannot run a bidirectional layer ({name}). {BLACK_BOX}")
            if part == "weight_hr":
                raise ValueError(f"cannot run an LSTM with projections ({name}). {BLACK_BOX}")
            found.setdefault(module, {}).setdefault(int(depth or 0), {})[part] = rest.pop(name)
    if not found:
        raise no_network(list(rest))
    modules = {}
    for module, by_depth in found.items():
        modules[module] = [by_depth.get(depth, {}) for depth in range(len(by_depth))]
        below = None
        for depth, layer in enumerate(modules[module]):
            for name in f"{module}bias_l{depth}", f"{module}bias":  # a cell with a single bias
                if name in rest and "bias_ih" not in layer:
                    layer["bias_ih"] = rest.pop(name)
            _check_layer(f"layer {depth} of {label(module)}", layer, below)
            below = cells_of(layer)
    return modules


def missing_biases(tensors: Tensors) -> list[str]:
    """The absent twins of lone biases. PyTorch gives a layer both or neither."""
    twins = {"bias_ih": "bias_hh", "bias_hh": "bias_ih"}
    missing = []
    for name in tensors:
        if (match := _RECURRENT.fullmatch(name)) and match[2] in twins:
            twin = match[1] + twins[match[2]] + name[match.end(2) :]
            if twin not in tensors:
                missing.append(twin)
    return missing


def no_network(names: Sequence[str]) -> ValueError:
    return ValueError(
        f"found no LSTM, GRU or RNN: no tensor has PyTorch's suffix weight_hh, among {names[:8]}. "
        f"If the cell is a standard one, name its tensors as PyTorch does. {BLACK_BOX}"
    )


def label(module: str) -> str:
    return module.rstrip("._") or "the recurrent module"


def cells_of(layer: Tensors) -> int:
    return layer["weight_hh"].shape[1]


def inputs_of(layer: Tensors) -> int:
    return layer["weight_ih"].shape[1]


def is_plain(layer: Tensors) -> bool:
    return len(layer["weight_hh"]) == cells_of(layer)


def _check_layer(where: str, layer: Tensors, below: int | None) -> None:
    for part in "weight_ih", "weight_hh":
        if part not in layer:
            raise ValueError(
                f"{where} has no {part}. If it was left out of the state dict, put it back. If the "
                f"model computes it as it runs, that code is needed. {BLACK_BOX}"
            )
        if layer[part].ndim != 2 or not layer[part].size:
            raise _misshapen(where, part, layer)
    rows, cells = layer["weight_hh"].shape
    if rows not in (cells, 3 * cells, 4 * cells):
        raise _misshapen(where, "weight_hh", layer)
    shapes = {"weight_ih": (rows, below or inputs_of(layer)), "weight_hh": (rows, cells)}
    for part, tensor in layer.items():
        if tensor.shape != shapes.get(part, (rows,)):
            raise _misshapen(where, part, layer)


def _misshapen(where: str, part: str, layer: Tensors) -> ValueError:
    return ValueError(
        f"cannot place {part} of {where}: no LSTM, GRU or RNN has its shape "
        f"{layer[part].shape}. {BLACK_BOX}"
    )


def orders(modules: Modules) -> list[tuple[str, ...]]:
    """The orders in which each module's output fits the next one's input."""
    # A wrapper for weight dropout calls the layer that it holds "module".
    numbered = len({re.sub(r"\d+\.(module\.)?$", "", name) for name in modules}) == 1
    if numbered:
        tried = [tuple(sorted(modules, key=lambda name: (len(name), name)))]
    else:
        tried = list(permutations(modules)) if len(modules) <= _MOST_MODULES else []

    def fits(lower: str, upper: str) -> bool:
        return cells_of(modules[lower][-1]) == inputs_of(modules[upper][0])

    fitting = [order for order in tried if all(fits(*pair) for pair in pairwise(order))]
    if not fitting:
        raise ValueError(
            f"cannot place {', '.join(map(label, modules))}: they do not form one stack. If they "
            f"are separate networks, pass the tensors of one. {BLACK_BOX}"
        )
    return fitting


def start_role(name: str) -> str | None:
    """Whether a name says "h" or "c". They have one shape, so nothing else can tell."""
    words = set(re.findall(r"[a-z]+|\d+", name.rpartition(".")[2].lower())) - _START_WORDS
    return _SPELLINGS.get(words.pop()) if len(words) == 1 else None


def take_starts(rest: Tensors, modules: Modules) -> Starts:
    """Take h₀ and c₀ out of `rest`. Each has the states of its layers, as rows or end to end."""
    layers = [layer for module in modules.values() for layer in module]
    starts: Starts = {}
    for name in list(rest):
        role = start_role(name)
        if role is None or role in starts:
            continue
        sizes = [cells_of(layer) for layer in layers if role in _roles(layer)]
        tensor = rest[name]
        is_laid_out = tensor.ndim == 1 or (tensor.ndim > 1 and tensor.shape[-1] in sizes)
        if is_laid_out and tensor.size == sum(sizes):
            starts[role] = name, rest.pop(name)
    return starts


def _roles(layer: Tensors) -> str:
    is_lstm = len(layer["weight_hh"]) == 4 * cells_of(layer)
    return "hc" if is_lstm else "h"


def build(layers: list[Tensors], starts: Starts, nonlinearity: Nonlinearity | None) -> list[Layer]:
    """The layers of a stack, from the input up."""
    unused = {role: tensor.ravel() for role, (_, tensor) in starts.items()}
    built = []
    for layer in layers:
        start = {}
        for role in unused.keys() & set(_roles(layer)):
            start[role], unused[role] = np.split(unused[role], [cells_of(layer)])
        U, W = layer["weight_ih"], layer["weight_hh"]
        biases = [layer[part] for part in ("bias_ih", "bias_hh") if part in layer]
        if "bias_hh" in layer and "bias_ih" not in layer:  # a GRU tells the two apart
            biases.insert(0, np.zeros(len(W)))
        built.append(make_layer(U, W, biases, nonlinearity, start.get("h"), start.get("c")))
    return built
