"""A network's weights as arrays, under the names of PyTorch's standard layers."""

from typing import Any

import numpy as np

from rnnaudit.loading.parts import is_identity, is_large_one_hot
from rnncount.floats.rounding import Array
from rnncount.recurrent.cells import LSTMLayer
from rnncount.recurrent.network import Network
from rnncount.recurrent.torch_layers import fit_one_module, torch_weights


def weights(net: Network) -> dict[str, Array]:
    """See `Network.weights`."""
    named = {}
    if is_identity(net.embedding) or is_large_one_hot(net):
        layers = net.one_hot_layers()
    else:
        layers, named["embedding.weight"] = list(net.layers), net.embedding
    if fit_one_module(layers):
        modules = {layers[0].kind.lower(): layers}
    else:
        modules = {f"layers.{depth}": [layer] for depth, layer in enumerate(layers)}
    for module, stack in modules.items():
        named |= {f"{module}.{name}": values for name, values in torch_weights(stack).items()}
    if net.outputs:
        named |= {"readout.weight": net.readout, "readout.bias": net.readout_bias}
    named |= {f"{role}0": start for role, start in initial_state(net).items() if start.any()}
    return {name: cast(name, values, np.zeros(0, np.float32)) for name, values in named.items()}


def initial_state(net: Network) -> dict[str, Array]:
    """The starts of "h" and "c", with a row for each layer, or end to end if their sizes differ."""
    starts = {"h": [layer.h0 for layer in net.layers]}
    starts["c"] = [layer.c0 for layer in net.layers if isinstance(layer, LSTMLayer)]
    return {
        role: np.concatenate(rows) if len(set(map(len, rows))) > 1 else np.array(rows)
        for role, rows in starts.items()
    }


def cast(name: str, values: Array, like: Any) -> Any:
    """The values in the type of the array or tensor `like`. An overflow is refused."""
    if isinstance(like, np.ndarray):
        with np.errstate(over="ignore"):
            rounded = values.astype(like.dtype, order="C")  # safetensors would misread any other
    else:
        rounded = like.new_tensor(np.ascontiguousarray(values))
    if not (abs(rounded) < np.inf).all():
        raise ValueError(
            f"{name} reaches {abs(values).max():.3g}, which overflows {like.dtype}. Harden with a "
            "smaller factor, or give state_dict a 16-bit model as model.float()"
        )
    return rounded
