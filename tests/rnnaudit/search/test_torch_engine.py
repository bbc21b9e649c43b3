from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from support import printed_by
from torch_models import Model

import rnncount as rc
from rnnaudit.confirm import accepted_by
from rnnaudit.torch_export import TorchNetwork
from rnncount.lstm.trained import TRAINED


def trained(name, **options):
    return rc.load(TRAINED / f"{name}.npz", "ab", **options)


@torch.inference_mode()
def first_failure_word_by_word(net, dtype, top):
    """Under the rule argmax, in stock PyTorch and with no batch."""
    model = TorchNetwork(net).to(getattr(torch, dtype)).eval()
    for n in range(1, top + 1):
        ends = model(torch.tensor([0] * n + [1] * n)).argmax(dim=1) == 2
        if ends.nonzero().flatten().tolist() != [2 * n - 1]:
            return n


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
@pytest.mark.parametrize("name", ["anbn-00", "anbn-01", "gru-anbn-01"])
def test_the_engine_fails_where_pytorch_does_word_by_word(name, dtype):
    net = trained(name)
    report = rc.audit(net, fmt=dtype, max_n=64, engine="torch")
    assert report.first_failure == first_failure_word_by_word(net, dtype, 64)
    assert torch.__version__ in report.arithmetic and "run by PyTorch" in report.title
    assert (report.engine, report.fmt) == ("torch", dtype) and "--engine" not in str(report)


def test_the_report_names_the_version_the_mode_and_the_device():
    report = rc.audit(rc.anbn_lstm(), max_n=2, engine="torch")
    for text in " ".join(str(report).split()), report.to_dict()["arithmetic"]:
        assert all(part in text for part in (torch.__version__, "inference mode", "CPU"))


def test_the_witness_is_confirmed_in_16_bits():
    report = rc.audit(trained("anbn-01"), fmt="bfloat16", engine="torch", first_only=True)
    assert printed_by(report.pytorch).split()[-1] == report.pytorch.split()[-1]


@pytest.mark.parametrize(
    ("rule", "suffix"), list(product(["argmax", "threshold"], [None, "?"])), ids=str
)
@pytest.mark.parametrize("start", [None, "^"])
def test_in_float64_it_agrees_with_our_model_on_any_reading(rule, start, suffix):
    model = Model(4, 5, embed=3, layers=2, starts=True, seed=3)
    model.head.weight.data *= 30
    net = rc.load(model, "ab^?", rule, start=start, suffix=suffix, threshold=0.001)
    ours, theirs = (rc.audit(net, fmt="f64", max_n=5, engine=e) for e in (None, "torch"))
    assert (ours.failures, ours.wrongly_accepted) == (theirs.failures, theirs.wrongly_accepted)
    tables = ([[*row.values()] for row in report.rows()] for report in (ours, theirs))
    np.testing.assert_allclose(*(np.array(table, float) for table in tables), rtol=1e-4)


def test_our_model_explains_the_engine_s_failure_only_if_it_fails_there_too(monkeypatch):
    net = trained("anbn-00")
    assert rc.audit(net, max_n=60, engine="torch").mechanism == rc.audit(net, max_n=60).mechanism

    def another_engine(_):
        return TorchNetwork(replace(net, layers=trained("anbn-00", forget_bias=-1).layers))

    monkeypatch.setattr("rnnaudit.torch_export.TorchNetwork", another_engine)
    report = rc.audit(net, max_n=60, engine="torch")
    assert report.first_failure < 55 and (report.mechanism, report.budget) == (None, None)
    assert "cannot explain" in report.no_counter


def test_a_report_in_16_bits_points_to_the_engine():
    for fmt, points in ("float16", True), ("bfloat16", True), ("float32", False):
        row = dict(rc.audit(rc.anbn_lstm(), fmt=fmt, max_n=3).findings())["arithmetic"]
        assert ("engine='torch'" in row) == points


@pytest.mark.parametrize(
    ("net", "options", "reason"),
    [
        (rc.anbn_lstm(), {"engine": "jax"}, "engine must be"),
        (rc.anbn_lstm(), {"engine": "torch", "fmt": "e4m3"}, "leave the engine out"),
        (rc.anbn_lstm(), {"engine": "torch", "cell_fmt": "f64"}, "from_function"),
        (rc.from_function(lambda _: [1], "ab"), {"engine": "torch"}, "its own arithmetic"),
    ],
)
def test_what_pytorch_cannot_run_is_refused(net, options, reason):
    with pytest.raises(ValueError, match=reason):
        rc.audit(net, **options)


def test_a_rebuild_still_takes_one_word():
    assert accepted_by(TorchNetwork(rc.anbn_lstm()), rc.anbn_lstm(), "aabb")


CALLERS = {
    "gradients on": torch.enable_grad,
    "gradients off": torch.no_grad,
    "inference": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu"),
    "another device": lambda: torch.device("meta"),
}


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_the_engine_runs_as_inference_does_whatever_the_caller_has_set(caller, dtype, monkeypatch):
    # Only some processors have kernels that differ by mode, so the mode itself is watched too.
    net, modes, forward = trained("anbn-04"), set(), torch.nn.LSTM.forward
    right = first_failure_word_by_word(net, dtype, 100)

    def watched(layer, x, state):
        is_inference = torch.is_inference_mode_enabled() and not layer.training
        modes.add((is_inference, torch.is_autocast_enabled("cpu"), x.device.type, x.dtype))
        return forward(layer, x, state)

    monkeypatch.setattr(torch.nn.LSTM, "forward", watched)
    with CALLERS[caller]():
        had_gradients = torch.is_grad_enabled()
        report = rc.audit(net, fmt=dtype, max_n=100, engine="torch", first_only=True)
        assert torch.is_grad_enabled() == had_gradients
    assert report.first_failure == right
    assert modes == {(True, False, "cpu", getattr(torch, dtype))}
