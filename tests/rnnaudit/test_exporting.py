"""`weights` and `state_dict`: a network goes into a file or a module, and computes the same."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune
from torch_models import CELLS, WORD, Opened, Stock, X, arrays, nonlinearity, with_forward

import rnncount as rc
from rnncount.lstm.trained import TRAINED


def scrambled(model):
    """A copy with other weights, so that each one has to be written."""
    other = copy.deepcopy(model)
    for weight in other.parameters():
        nn.init.uniform_(weight, -1, 1)
    return other


def assert_takes(model, net, given=None, word=WORD):
    """The model is unchanged until it loads the result, and then gives the network's logits."""
    before = copy.deepcopy(model.state_dict())
    state = net.state_dict(model if given is None else given)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    model.load_state_dict(state)
    logits = model.eval()(torch.tensor([word])).detach()[0]
    np.testing.assert_allclose(logits, net.logits(word), atol=1e-4)


class Cells(nn.Module):
    """Two LSTMCells of one size, which are saved in the opposite order to their use."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.out, self.upper, self.lower = nn.Linear(5, 3), nn.LSTMCell(5, 5), nn.LSTMCell(5, 5)
        self.table = nn.Embedding(3, 5)

    def forward(self, ids):
        below = above = None
        rows = []
        for x in self.table(ids).unbind(1):
            below = self.lower(x, below)
            above = self.upper(below[0], above)
            rows.append(self.out(above[0]))
        return torch.stack(rows, 1)


def tied():
    model = Stock(width=5)
    model.head.weight = model.emb.weight
    return model


def tied_in_the_forward():
    model = with_forward(lambda self, ids: self.states(ids) @ self.emb.weight.T, width=5)
    del model.head
    return model


def with_a_linear_input():
    def forward(self, ids):
        return self.head(self.rnn(self.emb(nn.functional.one_hot(ids, 3).float()))[0])

    model = with_forward(forward)
    model.emb = nn.Linear(3, 4)
    return model


def with_an_output_layer_shaped_like_the_embedding():
    model = Stock(width=5)
    model.head = nn.Linear(5, 3, bias=False)
    return model


def with_a_spare_layer():
    model = Stock()
    model.spare = nn.Linear(7, 2)
    return model


MODELS = {
    "an embedding": Stock,
    "one-hot input": lambda: Stock(width=0),
    "three layers": lambda: Stock(layers=3, dropout=0.5),
    "no biases": lambda: Stock(bias=False),
    "a learned start": lambda: Stock(layers=2, starts=True),
    "cells": Cells,
    "tied": tied,
    "tied in the forward": tied_in_the_forward,
    "a Linear as input": with_a_linear_input,
    "two matrices of one shape": with_an_output_layer_shaped_like_the_embedding,
    "a spare layer": with_a_spare_layer,
    "DataParallel": lambda: nn.DataParallel(Stock()),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_hardened_network_goes_into_its_model_whatever_that_holds_now(name):
    model = MODELS[name]()
    assert_takes(scrambled(model), rc.harden(rc.load(model, "abc"), 3))


@pytest.mark.parametrize("name", [name for name in MODELS if name != "cells"])
def test_the_state_dict_of_the_model_that_was_loaded_will_do(name):
    model = MODELS[name]()
    assert_takes(model, rc.harden(rc.load(model, "abc"), 3), given=model.state_dict())


def test_a_state_dict_that_leaves_the_order_of_its_layers_open_is_refused():
    model = Cells()
    with pytest.raises(ValueError, match="pass the live module"):
        rc.harden(rc.load(model, "abc")).state_dict(model.state_dict())


@pytest.mark.parametrize("width", [0, 4])
@pytest.mark.parametrize("cell", CELLS)
def test_each_cell_type_goes_through_a_file_and_into_another_model(cell, width, tmp_path):
    model = Stock(cell, width, layers=2, starts=True)
    net = rc.load(model, "abc")
    np.savez(tmp_path / "net.npz", **net.weights())
    again = rc.load(tmp_path / "net.npz", "abc", **nonlinearity(cell))
    np.testing.assert_array_equal(again.logits(WORD), net.logits(WORD))
    assert_takes(scrambled(model), again)


@pytest.mark.parametrize(("cell", "name"), [("lstm", "lstm"), ("gru", "gru"), ("tanh", "rnn")])
def test_the_weights_fit_standard_layers(cell, name):
    parts = {"embedding": nn.Embedding(3, 4), name: CELLS[cell](4, 5), "readout": nn.Linear(5, 3)}
    weights = rc.load(Stock(cell), "abc").weights()
    described = {k: (x.shape, x.dtype) for k, x in arrays(nn.ModuleDict(parts)).items()}
    assert {k: (x.shape, x.dtype) for k, x in weights.items()} == described


def test_layers_of_two_types_keep_their_initial_state_in_a_file():
    lstm, gru = (rc.load(Stock(cell, 5, starts=True), "abc") for cell in ("lstm", "gru"))
    net = replace(lstm, layers=lstm.layers + gru.layers)
    np.testing.assert_array_equal(rc.load(net.weights(), "abc").logits(WORD), net.logits(WORD))


def test_layers_of_two_sizes_keep_their_initial_state_in_a_file():
    rng = np.random.default_rng(0)
    layers = nn.ModuleList([nn.LSTM(3, 4), nn.LSTM(4, 2)])
    net = rc.load(layers.state_dict(), "abc")
    started = [replace(x, h0=rng.random(x.cells), c0=rng.random(x.cells)) for x in net.layers]
    loaded = rc.load(replace(net, layers=tuple(started)).weights(), "abc")
    for ours, theirs in zip(started, loaded.layers, strict=True):
        np.testing.assert_allclose([theirs.h0, theirs.c0], [ours.h0, ours.c0], rtol=1e-6)


def test_a_network_without_an_output_layer_goes_into_a_bare_layer():
    first, second = nn.GRU(3, 5), nn.GRU(3, 5)
    net = rc.load(first, "abc")
    second.load_state_dict(net.state_dict(second))
    torch.testing.assert_close(second.state_dict(), first.state_dict())
    assert net.weights().keys() == {f"gru.{name}" for name in first.state_dict()}


@pytest.mark.filterwarnings("ignore")
def test_a_network_from_onnx_goes_into_a_module(tmp_path):
    model = Stock()
    axes = {"input_names": ["ids"], "dynamic_axes": {"ids": {1: "length"}}}
    torch.onnx.export(model, (X,), tmp_path / "net.onnx", dynamo=False, **axes)
    assert_takes(scrambled(model), rc.harden(rc.load(tmp_path / "net.onnx", "abc"), 3))


class Plain(nn.Module):
    """A model with the sizes of a network of one layer."""

    def __init__(self, net, width=0):
        super().__init__()
        symbols, (layer,) = len(net.alphabet), net.layers
        self.emb = nn.Embedding(symbols, width) if width else lambda ids: torch.eye(symbols)[ids]
        self.core = getattr(nn, layer.kind)(width or symbols, layer.cells, batch_first=True)
        self.last = nn.Linear(layer.cells, net.outputs)

    def forward(self, ids):
        return self.last(self.core(self.emb(ids))[0])


@pytest.mark.parametrize("width", [0, 2, 6])
@pytest.mark.parametrize("net", [rc.anbn_lstm(), rc.square_lstm(), rc.anbn_gru("bfloat16")])
def test_a_hand_built_network_goes_into_a_new_model(net, width):
    assert_takes(Plain(net, width), net, word=[0, 0, 1, 1, 1, 1])


def test_an_embedding_is_folded_into_a_model_with_one_hot_input():
    assert_takes(Stock(width=0), rc.load(Stock(width=4), "abc"))


def test_a_forget_bias_is_counted_once_whether_or_not_the_model_adds_it():
    adds_it = Opened(dict(np.load(TRAINED / "anbn-00.npz")), extra=1)
    net, word = rc.harden(rc.load(adds_it, "ab", forget_bias=1), 3), [0, 0, 0, 1, 1]
    assert_takes(Plain(net), net, word=word)
    for given in adds_it, adds_it.state_dict():
        model = scrambled(adds_it)
        model.load_state_dict(net.state_dict(given))
        np.testing.assert_allclose(model(word).detach(), net.logits(word), atol=1e-4)


@pytest.mark.parametrize("extra", [1, 0])
def test_saturated_gates_do_not_hide_whether_the_model_adds_the_forget_bias(extra):
    weights = dict(np.load(TRAINED / "noisy-anbn-2-00.npz"))
    net = rc.harden(rc.load(weights, "ab", forget_bias=1))
    written = net.state_dict(Opened(weights, extra))["lstm.bias_hh_l0"]
    assert written[4:8].tolist() == [1000 - extra] * 4


def test_the_weights_of_a_transposed_matrix_go_through_safetensors():
    net = rc.load(Stock(), "abc")
    weights = replace(net, readout=np.asfortranarray(net.readout)).weights()
    stored = safetensors.numpy.load(safetensors.numpy.save(weights))
    np.testing.assert_array_equal(stored["readout.weight"], net.readout)


def test_a_model_is_checked_through_the_forward_that_load_was_given():
    def forward(module, tokens):
        return module(torch.tensor([tokens]), "a", "b")

    model = with_forward(lambda self, ids, a, b: Stock.forward(self, ids))
    other = with_forward(lambda self, ids, a, b: self.head(self.states(ids).relu()))
    net = rc.load(model, "abc", forward=forward)
    assert_takes(scrambled(Stock()), net)
    with pytest.raises(ValueError, match="other logits"):
        net.state_dict(other)


def test_an_initial_state_that_the_model_does_not_save_may_stay_as_it_is():
    model = Stock()
    del model.h0, model.c0
    model.h0, model.c0 = torch.randn(2, 1, 1, 5)
    assert_takes(model, rc.harden(rc.load(model, "abc"), 3))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_a_model_of_another_type_gets_that_type_and_counts(dtype):
    net = rc.harden(rc.load(TRAINED / "noisy-anbn-2-00.npz", "ab"))
    model = Plain(net, width=2).to(dtype)
    state = net.state_dict(model)
    assert {tensor.dtype for tensor in state.values()} == {dtype}
    model.load_state_dict(state)
    likeliest = model(torch.tensor([[0] * 200 + [1] * 200]))[0].argmax(1)
    assert torch.where(likeliest == 2)[0].tolist() == [399]


def test_weights_that_overflow_are_refused_and_a_wider_model_takes_them():
    net = rc.load(Stock(), "abc")
    hardened, model = rc.harden(net, 1e6), Stock().half()
    for given in model, model.state_dict(), arrays(model):
        with pytest.raises(ValueError, match=r"float16.*model\.float\(\)"):
            hardened.state_dict(given)
    assert_takes(model.float(), hardened)
    with pytest.raises(ValueError, match="smaller factor"):
        rc.harden(net, 1e60).weights()


def test_only_a_weight_that_must_change_is_refused_for_being_computed():
    model = Stock()
    parametrizations.weight_norm(model.head)
    assert_takes(model, rc.harden(rc.load(model, "abc"), 3))
    prune.l1_unstructured(model.rnn, "weight_hh_l0", 0.3)
    with pytest.raises(ValueError, match=r"pruned.*weights\(\)"):
        rc.harden(rc.load(model, "abc")).state_dict(model)


def test_under_weight_dropout_the_raw_weight_is_written():
    stored = Stock().state_dict()
    stored["rnn.weight_hh_l0_raw"] = stored.pop("rnn.weight_hh_l0")
    net = rc.harden(rc.load(stored, "abc"), 3)
    state = net.state_dict(stored)
    assert state.keys() == stored.keys()
    np.testing.assert_allclose(rc.load(state, "abc").logits(WORD), net.logits(WORD), atol=1e-5)


def with_a_norm():
    model = with_forward(lambda self, ids: self.head(self.norm(self.states(ids))))
    model.norm = nn.LayerNorm(5)
    return model


MISFITS = {
    "another cell type": (Stock, lambda: Stock("gru")),
    "more layers": (Stock, lambda: Stock(layers=2)),
    "more outputs": (Stock, lambda: Stock(outputs=4)),
    "a narrower embedding": (Stock, lambda: Stock(width=2)),
    "no biases": (Stock, lambda: Stock(bias=False)),
    "no initial state": (lambda: Stock(starts=True), Stock),
    "no output layer": (lambda: Stock(width=0), lambda: nn.LSTM(3, 5)),
    "no recurrent layer": (Stock, lambda: nn.Linear(3, 3)),
    "two directions": (Stock, lambda: Stock(bidirectional=True)),
    "tied weights": (lambda: Stock(width=5), tied),
    "a norm": (Stock, with_a_norm),
}


@pytest.mark.parametrize("name", MISFITS)
def test_a_model_that_does_not_fit_is_refused_with_a_remedy(name):
    source, model = (make() for make in MISFITS[name])
    net = rc.load(scrambled(source), "abc")
    for given in model, model.state_dict():
        with pytest.raises(ValueError, match=r"^model .*weights\(\)"):
            net.state_dict(given)


def test_a_whole_checkpoint_is_refused_with_the_key_to_pass():
    model = Stock()
    optimiser = torch.optim.Adam(model.parameters())
    checkpoint = {"epoch": 3, "optimiser": optimiser.state_dict(), "net": model.state_dict()}
    net = rc.harden(rc.load(checkpoint, "abc"), 3)
    with pytest.raises(ValueError, match=r"checkpoint\['net'\]"):
        net.state_dict(checkpoint)
    assert_takes(model, net, given=checkpoint["net"])


def test_a_model_with_another_nonlinearity_is_refused():
    net, relu = rc.load(Stock("tanh"), "abc"), Stock("relu")
    for model in relu, nn.ModuleDict(dict(relu.named_children())):
        with pytest.raises(ValueError, match="nonlinearity"):
            net.state_dict(model)


def test_a_network_is_neither_a_model_nor_something_to_load():
    net = rc.anbn_lstm()
    with pytest.raises(ValueError, match="torch module"):
        net.state_dict(net)
    with pytest.raises(ValueError, match="torch module"):
        rc.load(net, "ab")
