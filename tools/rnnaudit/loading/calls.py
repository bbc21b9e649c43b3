"""Call a PyTorch module on a word, in one of the documented ways or through `forward=`.

The documented ways are these. In each, x holds token indices or one-hot rows, and has the batch
first, the time first or no batch.

1. `module(x)`
2. `module(x, lengths)`
3. `module(x, state)`, with the initial state as the module's recurrent layer takes it, or None
4. `logits, state = module(x, state)`, one token at a time
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from rnnaudit.loading.advice import GIVE_FORWARD
from rnnaudit.loading.borrowing import borrowed
from rnnaudit.loading.probes import CannotRun, Forward, Ids, probe_words, tables_with_memory
from rnncount.floats.rounding import Array
from rnncount.inputs import need
from rnncount.recurrent.cells import LSTMLayer
from rnncount.recurrent.network import Network

DTYPES = "float64", "float32", "float16", "bfloat16"  # in which PyTorch has recurrent layers

# The shape of a word, before any one-hot axis: batch first, time first, and with no batch.
_SHAPES = (1, -1), (-1, 1), (-1,)

OwnForward = Callable[[Any, list[int]], Any]  # from a module and token indices to logits
_Extras = Callable[[int], tuple[Any, ...]]  # the arguments after a word of this length


def unwrapped(module: Any) -> Any:
    """The module itself, where calling its wrapper would compile it or wait for other processes."""
    if type(module).__name__ == "OptimizedModule":
        return unwrapped(module._orig_mod)
    if type(module).__name__ in ("DataParallel", "DistributedDataParallel"):
        return unwrapped(module.module)
    return module


@dataclass(frozen=True)
class _Convention:
    one_hot: bool
    shape: tuple[int, ...]
    extras: _Extras
    stepwise: bool


class Caller:
    """Calls a module in a type such as "float32". `net` gives its alphabet and initial state."""

    def __init__(self, module: Any, net: Network, dtype: str) -> None:
        self.torch = need("torch", "torch")
        self.module, self.net = module, net
        self.dtype = getattr(self.torch, dtype)
        self.device = next(module.parameters(), self.torch.zeros(())).device
        # A GPU may multiply float32 matrices with the precision of float16.
        self.precision = "float32" if self.device.type == "cpu" else "float16"
        self.problem = ""  # what the first call that failed raised

    def forwards(self, own: OwnForward | None) -> list[Forward]:
        """The ways to run the module: through `own`, or else each documented one that it takes."""
        calls = self._documented_calls() if own is None else [self._checked(own)]
        starts = [False] if self.net.start is None else [False, True]
        suffixes = [False] if self.net.suffix is None else [False, True]
        return [
            Forward(partial(self._outputs, call), adds_start=start, adds_suffix=suffix)
            for call, start, suffix in product(calls, starts, suffixes)
        ]

    def _checked(self, own: OwnForward) -> OwnForward:
        """A caller who says how to run the module is told if that fails, and nothing is guessed."""
        try:
            self._outputs(own, probe_words(self.net)[0])
        except CannotRun as error:
            raise ValueError(
                f"forward did not run the module ({error}). {GIVE_FORWARD}"
            ) from error.__cause__
        return own

    def _documented_calls(self) -> list[OwnForward]:
        calls = self._simplest_calls(stepwise=False)
        # Token by token, a model that pools over whole words would look like a standard one.
        if not any(map(self._reads_whole_words, calls)):
            calls += self._simplest_calls(stepwise=True)
        if any(np.any(array) for array in self._initial_arrays()):
            # A learned initial state is often passed by the training loop, to an optional argument.
            calls += self._calls_taken(lambda length: (self._initial_state(),), stepwise=False)
        return calls

    def _simplest_calls(self, stepwise: bool) -> list[OwnForward]:
        """The calls that the module takes, with the first of the arguments after x that will do."""
        choices: list[_Extras] = [
            lambda length: (),
            lambda length: (self.torch.tensor([length]),),
            lambda length: (self._initial_state(),),
            lambda length: (None,),
        ]
        for extras in choices:
            if taken := self._calls_taken(extras, stepwise):
                return taken
        return []

    def _calls_taken(self, extras: _Extras, stepwise: bool) -> list[OwnForward]:
        word, taken = probe_words(self.net)[0], []
        for one_hot, shape in product([False, True], _SHAPES):
            call: OwnForward = partial(self._call, _Convention(one_hot, shape, extras, stepwise))
            try:
                self._outputs(call, word)
                taken.append(call)
            except CannotRun as error:
                self.problem = self.problem or str(error)
        return taken

    def _reads_whole_words(self, call: OwnForward) -> bool:
        try:
            return bool(tables_with_memory(Forward(partial(self._outputs, call)), self.net))
        except CannotRun:
            return False

    def _initial_arrays(self) -> list[Array]:
        """Every layer's h₀ end to end, and then any c₀ likewise."""
        arrays = [np.concatenate([layer.h0 for layer in self.net.layers])]
        if cells := [layer.c0 for layer in self.net.layers if isinstance(layer, LSTMLayer)]:
            arrays.append(np.concatenate(cells))
        return arrays

    def _initial_state(self) -> Any:
        """h₀ or (h₀, c₀), shaped for `torch.nn.LSTM` and its kin, or else for their cells."""
        has_layer_axis = any("weight_ih_l" in name for name, _ in self.module.named_parameters())
        cells = self.net.layers[0].cells
        shape = (-1, 1, cells) if has_layer_axis else (-1, cells)
        tensors = [
            self.torch.tensor(array.reshape(shape), dtype=self.dtype, device=self.device)
            for array in self._initial_arrays()
        ]
        return tuple(tensors) if len(tensors) == 2 else tensors[0]

    def _input(self, convention: _Convention, tokens: list[int]) -> Any:
        x = self.torch.tensor(tokens, device=self.device).reshape(convention.shape)
        if convention.one_hot:
            return self.torch.nn.functional.one_hot(x, len(self.net.alphabet)).to(self.dtype)
        return x

    def _call(self, convention: _Convention, module: Any, tokens: list[int]) -> Any:
        module = unwrapped(module)
        if not convention.stepwise:
            return module(self._input(convention, tokens), *convention.extras(len(tokens)))
        outputs, state = [], convention.extras(1)
        for token in tokens:
            result = module(self._input(convention, [token]), *state)
            if isinstance(module, self.torch.nn.RNNCellBase):  # its output is its state
                result = next(self._tensors(result)), result
            if not isinstance(result, tuple):
                raise TypeError("a step gives its output and its state")
            outputs.append(result[0])
            state = result[1:]
        return outputs

    def _outputs(self, call: OwnForward, ids: Ids) -> list[Array]:
        """Each tensor that a call returns. The module is left as it was."""
        try:
            with borrowed(self.module, self.dtype):
                result = call(self.module, list(ids))
                if isinstance(result, list) and len(result) == len(ids):  # an output a step
                    result = self.torch.stack([self.torch.as_tensor(row) for row in result])
                outputs = [tensor.double().cpu().numpy() for tensor in self._tensors(result)]
        except Exception as error:  # the module's own, which may be of any type
            raise CannotRun(f"{type(error).__name__}: {error!s:.120}") from error
        if not outputs:
            raise CannotRun("it returned no tensor")
        return outputs

    def _tensors(self, result: Any) -> Iterator[Any]:
        if isinstance(result, self.torch.Tensor | np.ndarray):
            yield self.torch.as_tensor(result)
        elif isinstance(result, Mapping | tuple | list):
            for part in result.values() if isinstance(result, Mapping) else result:
                yield from self._tensors(part)
        elif hasattr(result, "logits"):
            yield from self._tensors(result.logits)
