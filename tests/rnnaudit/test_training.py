import random
import re
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest
import torch
from support import sources
from torch_models import nonlinearity

import rnncount as rc
from rnnaudit.training import noisy, ordinary, train
from rnncount.lstm.trained import TRAINED

FEW_STEPS = 3
ONE_OF_EACH = ["anbn-03", "gru-anbn-01", "noisy-anbn-2-07", "ordinary-anbn-2-01"]


def test_training_is_seeded_and_makes_files_like_the_committed_ones():
    first, again, other = (train("anbn", seed, steps=5) for seed in (0, 0, 1))
    assert all(np.array_equal(first[k], again[k]) for k in first)
    assert not np.array_equal(first["fc.weight"], other["fc.weight"])
    committed = np.load(TRAINED / "anbn-00.npz")
    assert {k: v.shape for k, v in first.items()} == {k: v.shape for k, v in committed.items()}


@pytest.mark.parametrize("cell", ["lstm", "gru", "tanh", "relu"])
def test_every_cell_type_learns_that_a_b_mostly_follows_a_b(cell):
    net = rc.load(train("anbn", 0, steps=30, cell=cell), "ab", **nonlinearity(cell))
    assert cell in net.kind.lower()
    assert net.logits("a" * 9 + "bb")[-1].argmax() == 1


@pytest.fixture
def briefly(monkeypatch):
    """Cut every run of `retrain` down to a few steps."""
    monkeypatch.setattr("rnnaudit.training.stored.train", partial(train, steps=FEW_STEPS))
    monkeypatch.setattr(noisy, "train_with_noise", partial(noisy.train_with_noise, steps=FEW_STEPS))
    language_model = partial(ordinary.train_language_model, steps=FEW_STEPS)
    monkeypatch.setattr(ordinary, "train_language_model", language_model)


def saved(folder):
    """The type, shape and bytes of each array, by the names of its file and of itself."""
    arrays = {}
    for path in folder.glob("*.npz"):
        with np.load(path) as file:
            arrays |= {(path.stem, k): (x.dtype, x.shape, x.tobytes()) for k, x in file.items()}
    return arrays


def test_retrain_makes_each_stored_network_and_its_docstring_counts_them(briefly, tmp_path):
    made, stored = saved(rc.retrain(tmp_path)), saved(TRAINED)
    assert {k: x[:2] for k, x in made.items()} == {k: x[:2] for k, x in stored.items()}
    for pattern in "*", "noisy-*", "ordinary-*", "[!no]*":
        assert re.search(rf" {len(list(TRAINED.glob(pattern + '.npz')))} ", rc.retrain.__doc__)


def test_a_network_is_the_same_whichever_others_are_chosen(briefly, tmp_path):
    few = saved(rc.retrain(tmp_path / "few", ONE_OF_EACH))
    more = saved(rc.retrain(tmp_path / "more", "*anbn-*[137]"))
    assert {name for name, _ in few} == set(ONE_OF_EACH)
    assert few.items() < more.items()


@pytest.mark.parametrize("only", ["anbn-20", ["anbn-00", "lstm-*"], [], None])
def test_a_name_that_is_not_stored_is_refused_before_any_training(only, tmp_path):
    with pytest.raises(ValueError, match="only"):
        rc.retrain(tmp_path / "new", only)
    assert not (tmp_path / "new").exists()


def test_a_tilde_is_the_home_folder_as_it_is_for_load(briefly, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert rc.retrain("~/nets", "anbn-00") == tmp_path / "home" / "nets"
    assert rc.load("~/nets/anbn-00.npz", "ab").kind == "LSTM"


def settings():
    seeds = torch.get_rng_state().tolist(), random.getstate(), np.random.get_state()[1].tolist()
    defaults = torch.get_num_threads(), torch.get_default_dtype(), torch.get_default_device()
    modes = torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu")
    return seeds, defaults, modes, torch.is_grad_enabled()


def test_retrain_neither_heeds_nor_changes_the_callers_settings(briefly, tmp_path):
    usual = saved(rc.retrain(tmp_path / "usual", ONE_OF_EACH))
    with ExitStack() as undo:
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        undo.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_num_threads(3)
        torch.set_default_dtype(torch.float64)
        torch.manual_seed(123)
        for mode in torch.inference_mode(), torch.autocast("cpu"), torch.device("meta"):
            undo.enter_context(mode)
        before = settings()
        rc.retrain(tmp_path / "odd", ONE_OF_EACH)
        assert settings() == before
    assert saved(tmp_path / "odd") == usual


def test_the_chapter_trains_the_same_networks_and_keeps_the_seed(briefly, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, seed = {"retrain": True}, torch.get_rng_state()
    for cell in sources("learning-to-count", "code"):
        if re.search(r"(?m)^def (run|train|save)\(", cell):
            exec(cell.replace(f"range({noisy.STEPS})", f"range({FEW_STEPS})"), page)
    assert torch.equal(torch.get_rng_state(), seed)
    theirs = saved(tmp_path / "retrained")
    ours = saved(rc.retrain(tmp_path / "ours", "noisy-anbn-*"))
    assert theirs.keys() == ours.keys()
    for key, (dtype, _, data) in ours.items():  # the chapter may have summed on several threads
        both = np.frombuffer(theirs[key][2], dtype), np.frombuffer(data, dtype)
        np.testing.assert_allclose(*both, atol=1e-5, err_msg=str(key))
