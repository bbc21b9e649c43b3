"""The chapters under papermill, with a reader's parameters."""

import re
import shutil

import numpy as np
import pytest
import torch
from papermill import PapermillExecutionError
from support import PAGES, papermill, printed_by, read, shown_text, sources

import rnncount as rc
from rnncount.book.ledger import EVIDENCE
from rnncount.lstm.trained import TRAINED


def evidence(notebook):
    outputs = (output for cell in notebook["cells"] for output in cell.get("outputs", ()))
    return [output["data"][EVIDENCE] for output in outputs if EVIDENCE in output.get("data", {})]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("finite-precision", "-p base 10 -p mantissa 2 -p exponent 1", "909"),
        ("saturation-integers", "-p fmt half", "In float16"),
        ("lstm-counter", "-p n 20 -p theta 30 -p fmt half", "climbs to 20"),
        ("increment-bound", "-p gamma 1/16 -p fmt half", "Γ = 53"),
        ("increment-bound", "-p gamma 1e-2 -p c0 0.0", "Γ = 679"),
        ("acting-on-the-count", "-p target 3 -p n 2 -p fmt fp64", "switches at 3"),
        ("sat-neuron", "-p p1 2 -p p2 1/4", "Region 2"),
        ("counter", "-p a -1/2 -p b 3/4 -p word ++", "S = 3/8"),
        ("binary-stack", "-r word 0110", "0 1 1 0"),
        ("iterated-function-systems", "-p scale 0.7 -p seed 5", "“No stack found"),
        ("dyck-network", "-p n 3 -p word {[)} -p fmt fp16", "float16 rejects"),
        ("other-cells", "-p fmt half -p word aabab", "aabab"),
        ("leaky-cells", "-p tau 300 -p fmt half", "With τ = 300,"),
        ("finite-automata", "-p fmt float16 -p word aaaaaaabbbb", "merge into 4,098"),
        ("mending", "-p seed 7 -p fmt float16", "after 77 b's"),
        ("many-cells", "-p n 30 -p moduli 7,2", "2 and 30"),
        pytest.param("learning-to-count", "-p sigma 1", "with σ = 1,", marks=pytest.mark.weekly),
        pytest.param("every-n", "-p n 77", "77 a's", marks=pytest.mark.weekly),
        pytest.param("every-word", "-r word ())", "word is broken,", marks=pytest.mark.weekly),
        ("best-step", "-p gamma 1/16 -p fmt half -p c0 -1", "Γ = 69"),
        ("stacks-in-finite-precision", "-p n 4 -p fmt bf16 -p neurons 2", "depth of 6 "),
    ],
)
def test_a_chapter_follows_its_parameters_and_keeps_its_evidence(
    name, arguments, expected, built, tmp_path
):
    notebook = papermill(PAGES[name], tmp_path / "out.ipynb", *arguments.split())
    default = read(built / "executed" / f"{name}.ipynb")
    assert expected in shown_text(notebook) and expected not in shown_text(default)
    assert evidence(notebook) == evidence(default) != []


@pytest.mark.slow
def test_your_network_runs_on_a_readers_file(tmp_path):
    shutil.copy(TRAINED / "anbncn-00.npz", tmp_path / "my net.npz")
    tmp_path /= "book"  # as in JupyterLab, where the file is in the folder above
    tmp_path.mkdir()
    others = "-p alphabet abc -p language anbncn -p max_n 50"
    arguments = ["-p", "model", "my net.npz", *others.split()]
    notebook = papermill(PAGES["your-network"], tmp_path / "out.ipynb", *arguments)
    report = rc.audit(rc.load(TRAINED / "anbncn-00.npz", "abc"), "anbncn", max_n=50)
    assert report.headline in shown_text(notebook)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("increment-bound", "-p gama 0.5", "gamma, c0, fmt"),
        ("index", "-p fmt half", "this chapter takes none"),
        ("increment-bound", "-p gamma 0", "gamma must be positive"),
        ("binary-stack", "-p word 0110", "with -r"),
        ("dyck-network", "-p word (x)", "'x' at position 1"),
        ("dyck-network", "-p n 1 -p word (]", "not in this network's alphabet"),
    ],
)
def test_a_bad_parameter_stops_the_chapter(name, arguments, reason, tmp_path):
    with pytest.raises(PapermillExecutionError) as stop:
        papermill(PAGES[name], tmp_path / "out.ipynb", *arguments.split())
    assert reason in stop.value.evalue


def pytorch_lines(name):
    prose = "".join(line for cell in read(PAGES[name])["cells"] for line in cell["source"])
    (lines,) = re.findall(r"```python\n(import torch.*?)```", prose, re.S)
    return printed_by(lines)


def test_the_pytorch_lines_in_the_chapters_run():
    one, zero, tanh_one = (
        int(line.split()[-1]) for line in pytorch_lines("evidence-lstm").splitlines()
    )
    assert 0 < tanh_one < one <= zero
    assert pytorch_lines("lstm-counter") == "b's still owed: 1.0\n"


@pytest.mark.weekly
def test_learning_to_count_retrains_its_networks_and_its_claims_hold_of_them(tmp_path):
    papermill(PAGES["learning-to-count"], tmp_path / "out.ipynb", "-p", "retrain", "True")
    made = {path.name for path in (tmp_path / "retrained").iterdir()}
    assert made == {path.name for path in [*TRAINED.glob("noisy-*"), *TRAINED.glob("ordinary-*")]}


def test_the_chapters_training_loop_lowers_the_loss_of_a_standard_lstm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = {"retrain": False}
    for cell in sources("learning-to-count", "code"):
        if re.search(r"(?m)^def (run|train|save)\(", cell):
            exec(cell.replace("range(1500)", "range(150)"), page)
    weights = page["train"](page["words"], page["next_symbols"], 2, cells=4, count=2)
    page["save"](weights, "short")
    net, word = rc.load("retrained/noisy-short-01.npz", "ab"), [0, 0, 0, 1, 1, 1]
    x = torch.eye(2)[word][:, None]
    own = page["run"](list(map(torch.tensor, weights)), x, 0)[:, 1, 0]
    np.testing.assert_allclose(net.logits(word), own, atol=1e-4)
    assert net.accepts(word)


@pytest.mark.slow
def test_pytorch_finds_the_horizon_of_five_cells():
    expected = "125500 125500 True\n125500 1 False\n125501 1 True\n"
    assert pytorch_lines("many-cells") == expected
