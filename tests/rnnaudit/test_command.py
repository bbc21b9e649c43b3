import argparse
import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

import rnncount as rc
from rnnaudit import command
from rnnaudit.search.torch_engine import torch_setting
from rnncount.cli import main
from rnncount.lstm.trained import TRAINED

NET = str(TRAINED / "anbn-00.npz")


def parsed(*arguments):
    parser = argparse.ArgumentParser()
    command.add_parser(parser.add_subparsers())
    return parser.parse_args(["audit", *map(str, arguments)])


def audited(capsys, *arguments):
    """The command's exit status, and what it printed."""
    options = parsed(*arguments)
    return options.run(options), capsys.readouterr().out


def test_an_audit_covers_four_formats(capsys):
    assert main(["audit", NET, "--alphabet", "a,b", "--max-n", "60", "--end", "-1", "--json"]) == 0
    reports = json.loads(capsys.readouterr().out)
    assert [r["fmt"] for r in reports] == ["float64", "float32", "float16", "bfloat16"]
    assert reports[1]["first_rejected"] == 55


def test_the_default_report_has_a_row_for_each_format_and_verbose_has_the_rest(capsys):
    flags = NET, "--alphabet=ab", "--max-n=60"
    short, full = audited(capsys, *flags)[1], audited(capsys, *flags, "--verbose")[1]
    rows = dict(re.findall(r"(?m)^  (b?float\d+) .*?n = (\d+)", short))
    assert rows == {"float64": "55", "float32": "55", "float16": "49", "bfloat16": "40"}
    assert len(short.splitlines()) <= 20 and "--verbose" in short
    assert short.count("'b')") == short.count("--engine=torch") == 1

    report = rc.audit(rc.load(NET, "ab"), max_n=60)
    assert report.pytorch in full and report.pytorch not in short
    assert full.count("  searched  ") == 4
    assert all(line in " ".join(full.split()) for line in report.assumptions)


def test_several_files_give_one_table_and_a_bad_one_does_not_stop_the_rest(capsys, tmp_path):
    (tmp_path / "bad.npz").write_text("not weights")
    files = NET, tmp_path / "bad.npz", "~$gone.pt", TRAINED / "anbn-01.npz"
    flags = "--alphabet", "ab", "--first", "--format", "fp32,bf16"
    status, out = audited(capsys, *files, *flags)
    header, _, *rows = (line.split() for line in out.split("\n\n")[1].splitlines())
    assert status == 1 and header[:3] == ["model", "float32", "bfloat16"]
    assert [row[1] for row in rows[:4]] == ["55*", "n/a", "n/a", "34*"]
    assert rows[5][:3] == ["median", "44.5*", "37*"]

    status, out = audited(capsys, *files, *flags, "--json")
    entries = json.loads(out)
    assert status == 1 and [entry["file"] for entry in entries] == list(map(str, files))
    assert [bool(entry["error"]) for entry in entries] == [False, True, True, False]
    assert [report["first_failure"] for report in entries[0]["reports"]] == [55, 40]
    assert audited(capsys, NET, NET, *flags)[0] == 0


def test_a_table_marks_a_censored_value_and_names_the_words_of_another_shape(capsys):
    files = NET, TRAINED / "anbn-01.npz"
    out = audited(capsys, *files, "--alphabet=ab", "--format=f32", "--max-n=40")[1]
    passes, fails = out.split("\n\n")[1].splitlines()[2:4]
    assert (passes.split()[1], fails.split()[1]) == (">40*", "34*") and "censored" in out
    assert out.count("'b')") == 1 and "no failure" not in out
    entries = json.loads(audited(capsys, *files, "--alphabet=ab", "--max-n=40", "--json")[1])
    assert [entry["reports"][0]["censored"] for entry in entries] == [True, False]


def test_a_table_fits_a_terminal_and_has_flags_to_paste_and_each_report_if_verbose(capsys):
    arguments = NET, TRAINED / "anbn-01.npz", TRAINED / "gone.pt", "--alphabet=ba", "--max-n=12"
    out = audited(capsys, *arguments)[1]
    assert max(map(len, out.split("\n\n")[1].splitlines())) <= 100
    (flags,) = set(re.findall(r"(?m)^  (--\w+=.*)", out))
    assert out.count(" 1*!") >= 2 * 4
    rows = audited(capsys, *arguments, *shlex.split(flags))[1].splitlines()[4:6]
    assert [row.split()[1:] for row in rows] == [[">12*"] * 4] * 2
    assert audited(capsys, *arguments, "--verbose")[1].count("  searched  ") == 2 * 4


@pytest.mark.parametrize("name", ["=1+1.npz", "+1.npz", "@a,b.npz"])
def test_csv_has_a_row_for_each_n_and_no_formula(name, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(NET, name)
    options = parsed(name, "gone.pt", "--alphabet=ab", "--format=f32,bf16", "--max-n=45", "--csv")
    assert options.run(options) == 1
    out, error = capsys.readouterr()
    rows = list(csv.DictReader(out.splitlines()))
    assert len(rows) == 90 and {row["file"] for row in rows} == {f"'{name}"} and "gone.pt" in error
    for row, own in zip(rows, rc.audit(rc.load(NET, "ab"), max_n=45).rows()):
        assert {key: str(value) for key, value in own.items()}.items() <= row.items()
    found = [(row["first_failure"], row["censored"], row["searched_to"]) for row in rows[::45]]
    assert found == [("", "True", "45"), ("40", "False", "45")]
    assert "54 short words" in rows[0]["misjudged"]


@pytest.mark.parametrize("files", [[NET], [NET, NET]], ids=["one file", "a table"])
def test_the_engine_is_named_with_its_version_mode_and_device(files, capsys):
    out = audited(capsys, *files, "--alphabet=ab", "--max-n=9", "--format=f16", "--engine=torch")[1]
    assert torch_setting() in " ".join(out.split()) and "--engine" not in out


def test_among_several_files_a_flag_for_one_type_of_cell_leaves_the_others_alone(capsys, tmp_path):
    model = torch.nn.ModuleDict({"rnn": torch.nn.RNN(2, 4), "fc": torch.nn.Linear(4, 1)})
    np.savez(tmp_path / "rnn.npz", **model.state_dict())
    flags = "--alphabet=ab", "--nonlinearity=relu", "--forget-bias=1", "--max-n=3", "--json"
    status, out = audited(capsys, tmp_path / "rnn.npz", NET, *flags, "--format=f32")
    relu, lstm = (entry["reports"][0] for entry in json.loads(out))
    assert status == 0 and relu["configuration"]["model"] == "ReLU RNN"
    assert lstm["assumptions"] == rc.audit(rc.load(NET, "ab", forget_bias=1), max_n=3).assumptions
    with pytest.raises(ValueError, match="nonlinearity"):
        audited(capsys, NET, *flags)


def test_the_flags_reach_the_audit(capsys):
    flags = "--measure=deterministic", "--format=bf16", "--cell-format=fp32", "--first", "--json"
    (report,) = json.loads(audited(capsys, NET, "--alphabet=ab", *flags)[1])
    assert (report["fmt"], report["cell_fmt"]) == ("bfloat16", "float32")
    assert report["measure"] == "deterministic" and report["searched_to"] == report["first_failure"]


def test_the_flags_reach_the_loader(capsys, tmp_path):
    model = torch.nn.ModuleDict({"rnn": torch.nn.RNN(3, 4), "fc": torch.nn.Linear(4, 1)})
    np.savez(tmp_path / "rnn.npz", **model.state_dict())
    flags = "--alphabet=ab?", "--suffix=?", "--nonlinearity=relu", "--format=fp32", "--max-n=3"
    (report,) = json.loads(audited(capsys, tmp_path / "rnn.npz", *flags, "--json")[1])
    assert {"model": "ReLU RNN", "suffix": "?"}.items() <= report["configuration"].items()
    flags = "--alphabet=ab", "--forget-bias=1", "--format=fp32", "--first", "--json"
    assert json.loads(audited(capsys, NET, *flags)[1])[0]["first_failure"] != 55


def test_escape_codes_in_a_token_or_a_file_s_name_stay_text(capsys):
    flags = "--alphabet=\x1b[2J,\x9b0m", "--end=0", "--max-n=3"
    out = audited(capsys, NET, *flags)[1] + audited(capsys, NET, "\x1b[31m.pt", *flags)[1]
    assert "\\x1b[2J×1" in out and not {"\x1b", "\x9b"} & set(out)
    with pytest.raises(ValueError, match=r"\\x1b\[31m"):
        audited(capsys, "\x1b[31m.pt", *flags)


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    program = "import sys; from rnncount.cli import main; sys.exit(main())"
    arguments = "audit", NET, "--alphabet=ab", "--max-n=3", "--json"
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["audit", "none.pt", "--alphabet", "ab"], "none.pt"),
        (["audit", NET, "--alphabet", "abc"], "alphabet"),
    ],
)
def test_errors_go_to_stderr_with_no_traceback(arguments, reason, capsys):
    assert main(arguments) == 1
    out, error = capsys.readouterr()
    assert not out and reason in error and error.count("\n") == 1


@pytest.mark.parametrize("files", [[NET], [NET, "gone.pt"]], ids=["one file", "a table"])
@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--max-n=99999999", "50,000"),
        ("--max-n=ten", "--max-n"),
        ("--end=1.5", "--end"),
        ("--threshold=2", "--threshold"),
        ("--forget-bias=nan", "--forget-bias"),
        ("--start=x", "start"),
        ("--suffix=7", "suffix"),
        ("--alphabet=aa", "alphabet"),
        ("--format=fp31", "fp31"),
        ("--cell-format=fp31", "--cell-format"),
        ("--engine=torch --format=e4m3", "engine"),
        ("--language=dyck1 --measure=deterministic", "next-set"),
        ("--figure=seeds.pt", ".pdf"),
        ("--figure=nowhere/seeds.pdf", "folder"),
        ("--trained-on=10", "--figure"),
        ("--figure=seeds.pdf --trained-on=9-3", "--trained-on"),
        ("--figure=seeds.pdf --trained-on=-3", "--trained-on"),
    ],
)
def test_misuse_exits_with_2_before_any_file_is_read(files, flags, reason, capsys, monkeypatch):
    monkeypatch.delattr(command, "load")
    assert main(["audit", *files, "--alphabet=ab", *flags.split()]) == 2
    out, error = capsys.readouterr()
    assert not out and reason in error and error.count("\n") == 1


def test_misuse_of_build_exits_with_2(capsys):
    assert main(["build", "--repository", "elsewhere"]) == 2
    assert "https://github.com/OWNER/NAME" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("my.pt --csv out.csv", "--csv > out.csv"),
        ("my.pt --csv old.csv --first", "--csv > old.csv"),
        ("--csv out.csv my.pt", "--csv > out.csv"),
        ("my.pt --json=out.json", "--json > out.json"),
        ("my.pt --latex out.tex", "--latex > out.tex"),
        ("my.pt --markdown out.md", "--markdown > out.md"),
        ("my.pt --table-csv out.csv", "--table-csv > out.csv"),
        ("my.pt --json results", "--json > results"),
        ("my.pt -o out.txt", ": > out.txt"),
        ("my.pt --csv=other.pt", "--csv > FILE"),
    ],
)
def test_a_file_after_an_output_flag_gets_the_way_to_save(
    arguments, remedy, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in "old.csv", "other.pt":
        (tmp_path / name).touch()
    assert main(["audit", "--alphabet=ab", *arguments.split()]) == 2
    assert capsys.readouterr().err.strip().endswith(remedy)


def test_files_may_follow_an_output_flag_even_if_the_first_is_json(capsys, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    files = str(tmp_path / "config.json"), NET
    assert main(["audit", "--alphabet=ab", "--max-n=3", "--format=f32", "--json", *files]) == 1
    assert [len(entry["reports"]) for entry in json.loads(capsys.readouterr().out)] == [0, 1]


@pytest.fixture(scope="module")
def two_reports():
    nets = {name: rc.load(TRAINED / name, "ab") for name in ("anbn-00.npz", "anbn-01.npz")}
    return {name: rc.audit(net, max_n=40) for name, net in nets.items()}


@pytest.mark.parametrize(
    ("flag", "form"),
    [("--markdown", "to_markdown"), ("--latex", "to_latex"), ("--table-csv", "to_csv")],
)
def test_the_command_prints_the_table_of_compare(flag, form, two_reports, capsys):
    files = [TRAINED / name for name in two_reports]
    out = audited(capsys, *files, "--alphabet=ab", "--format=f32", "--max-n=40", flag)[1]
    assert out == getattr(rc.compare(two_reports), form)() + "\n"


@pytest.mark.parametrize("flag", ["--markdown", "--latex", "--table-csv", "--csv"])
def test_a_table_is_in_utf_8_whatever_the_console(flag, tmp_path, monkeypatch):
    file = shutil.copy(NET, tmp_path / "σé.npz")
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252"))
    assert main(["audit", str(file), "--alphabet=ab", "--format=f32", "--max-n=3", flag]) == 0
    text = written.getvalue().decode("utf-8")
    assert "σé.npz" in text and "\\u" not in text


def test_a_row_is_named_by_its_path_below_the_folder_that_all_files_share(capsys, tmp_path):
    names = [os.path.join(run, "model.npz") for run in ("seed 1", "seed 10")]
    for name in names:
        (tmp_path / name).parent.mkdir()
        shutil.copy(NET, tmp_path / name)
    flags = "--alphabet=ab", "--format=f32", "--max-n=4", "--table-csv"
    out = audited(capsys, *(tmp_path / name for name in names), *flags)[1]
    assert [line.partition(",")[0] for line in out.splitlines()[1:3]] == names


def test_the_command_saves_the_figure_of_compare(two_reports, capsys, tmp_path):
    files = [TRAINED / name for name in two_reports]
    flags = "--alphabet=ab", "--format=f32", "--max-n=40", "--trained-on=2-10"
    out = audited(capsys, *files, *flags, "--figure", tmp_path / "command.png")[1]
    table = rc.compare(two_reports, trained_on=(2, 10))
    table.plot().savefig(tmp_path / "python.png", dpi=200)
    assert (tmp_path / "command.png").read_bytes() == (tmp_path / "python.png").read_bytes()
    assert out.startswith(str(table))


def interrupt_after(monkeypatch, reports):
    """Let the command's audits give these reports, and then meet Ctrl-C."""
    waiting = list(reports)

    def audit(*arguments, **options):
        if not waiting:
            raise KeyboardInterrupt
        return waiting.pop(0)

    monkeypatch.setattr(command, "audit", audit)


@pytest.mark.parametrize("flags", [[], *([flag] for flag in command._FORMS)], ids=str)
def test_ctrl_c_gives_the_finished_rows_in_every_form(flags, two_reports, capsys, monkeypatch):
    interrupt_after(monkeypatch, [two_reports["anbn-01.npz"]] * 4)
    files = [str(TRAINED / f"anbn-0{seed}.npz") for seed in range(5)]
    assert main(["audit", *files, "--alphabet=ab", "--format=f32", *flags]) == 130
    out, error = capsys.readouterr()
    assert "interrupted" in error
    if flags == ["--json"]:
        found = [(len(entry["reports"]), entry["error"]) for entry in json.loads(out)]
        assert found == [(1, None)] * 4 + [(0, "interrupted")]
        return
    for seed in range(5):
        has_result = re.search(rf"anbn-0{seed}\.npz.*\b34\b", out) is not None
        assert has_result == (seed < 4)


def test_ctrl_c_gives_a_file_s_finished_formats_and_the_figure(
    two_reports, capsys, monkeypatch, tmp_path
):
    interrupt_after(monkeypatch, [two_reports["anbn-01.npz"]])
    arguments = ["audit", NET, "--alphabet=ab", "--json", f"--figure={tmp_path / 'seeds.svg'}"]
    assert main(arguments) == 130 and (tmp_path / "seeds.svg").exists()
    assert [report["first_failure"] for report in json.loads(capsys.readouterr().out)] == [34]
    assert main(arguments) == 130 and not capsys.readouterr().out  # now none is finished


@pytest.mark.parametrize(
    ("missing", "arguments", "extra"),
    [
        ("jupyter_book", ["build"], "book"),
        ("onnx", ["audit", "net.onnx", "--alphabet", "ab"], "onnx"),
    ],
)
def test_a_missing_extra_gives_its_line(missing, arguments, extra, capsys, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, missing, None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "net.onnx").touch()
    assert main(arguments) == 1 and f'pip install ".[{extra}]"' in capsys.readouterr().err


def test_importing_the_library_loads_no_heavy_package():
    program = "import sys, rnncount; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"matplotlib", "torch", "onnx", "IPython", "rnncount.show", "rnnaudit"}


@pytest.mark.parametrize(
    ("alphabet", "roles", "first_failure"),
    [
        ("AB", "'A' plays 'a', 'B' plays 'b'", None),
        ("BA", "'A' plays 'a', 'B' plays 'b'", 1),
        ("Ba", "'a' plays 'a', 'B' plays 'b'", 1),
        ("yx", "'y' plays 'a', 'x' plays 'b'", None),
        ("Aa", "'A' plays 'a', 'a' plays 'b'", None),
    ],
)
def test_letters_match_in_either_case_and_the_report_gives_their_roles(
    alphabet, roles, first_failure
):
    report = rc.audit(rc.load(NET, alphabet), max_n=3)
    assert report.first_failure == first_failure and f"letters: {roles}" in report.assumptions


@pytest.mark.parametrize("closing", ["", "sys.stderr = None"], ids=["broken pipe", "2>&-"])
@pytest.mark.parametrize("others", [[], ["gone.pt"]])
def test_an_audit_ends_without_its_stderr(closing, others):
    reader, writer = os.pipe()
    os.close(reader)
    program = [
        "import sys, rnncount.progress, rnncount.cli",
        "rnncount.progress.PATIENCE = 0",
        "rnncount.progress._is_watched = lambda: True",
        closing,
        "sys.exit(rnncount.cli.main())",
    ]
    arguments = "audit", NET, *others, "--alphabet=ab", "--max-n=3", "--format=f32,f16", "--csv"
    call = [sys.executable, "-c", "\n".join(program), *arguments]
    done = subprocess.run(call, stdout=subprocess.PIPE, stderr=writer, text=True)
    os.close(writer)
    assert done.returncode == len(others)
    assert [row["file"] for row in csv.DictReader(done.stdout.splitlines())] == [NET] * 6


@pytest.mark.parametrize("max_n", ["1e3", "1,000", "1_000", "1000.0"])
def test_the_command_and_the_library_read_a_number_alike(max_n, capsys):
    flags = "--alphabet=ab", "--format=f32", "--first", "--json", "--end=2.0", "--forget-bias=0/1"
    (report,) = json.loads(audited(capsys, NET, *flags, "--max-n", max_n)[1])
    own = rc.audit(rc.load(NET, "ab"), max_n=max_n, first_only=True)
    assert report["max_n"] == own.max_n == 1000


@pytest.mark.parametrize("flag", ["--max-n", "--end", "--threshold", "--forget-bias"])
@pytest.mark.parametrize("number", ["1,5", "0,005", "many"])
def test_a_wrong_number_is_refused_once_by_its_flag(flag, number, capsys):
    with pytest.raises(ValueError, match=f"{flag} must be .*{number}"):
        audited(capsys, NET, NET, "--alphabet=ab", flag, number)


def test_names_match_in_any_case_and_the_threshold_has_a_flag(capsys):
    reading = {"rule": "Threshold", "nonlinearity": "TanH", "threshold": "1/8"}
    asked = {"language": "ANBN", "measure": "Accept", "engine": "Torch"}
    flags = [f"--{name}={value}" for name, value in (reading | asked).items()]
    out = audited(capsys, NET, "--alphabet=ab", "--max-n=3", "--format=F32", "--json", *flags)[1]
    report = rc.audit(rc.load(NET, "ab", **reading), max_n=3, **asked)
    assert json.loads(out) == [json.loads(report.to_json())]
    assert (report.measure, report.engine) == ("accept", "torch")
    assert report.configuration.threshold == 0.125
    assert rc.saturation_integers("f16", "Naive") == rc.saturation_integers("f16", "naive")


def with_a_token_first(path):
    """The trained network, with an input before its letters that upsets the count."""
    weights = dict(np.load(NET))
    (name,) = (name for name in weights if "weight_ih" in name)
    weights[name] = weights[name][:, [1, 0, 1]]
    np.savez(path, **weights)


def relu_counter(path):
    """Its first two units hold a − b and b − a, where those are positive."""
    weights = {
        "rnn.weight_ih_l0": [[1, -1], [-1, 1]],
        "rnn.weight_hh_l0": [[1, -1], [-1, 1]],
        "rnn.bias_ih_l0": [0, 0],
        "rnn.bias_hh_l0": [0, 0],
        "fc.weight": [[-1, -1]],
        "fc.bias": [0.5],
    }
    np.savez(path, **{name: np.array(x, np.float32) for name, x in weights.items()})


@pytest.mark.parametrize(
    ("save", "flags"),
    [
        (with_a_token_first, ["--alphabet=a b"]),
        (with_a_token_first, ["--alphabet=a$b"]),
        (with_a_token_first, ["--alphabet=a\tb"]),
        (with_a_token_first, ["--alphabet=^ab", "--start=^"]),
        (with_a_token_first, ["--alphabet=?ab", "--suffix=?"]),
        (relu_counter, ["--alphabet=ab", "--nonlinearity=tanh"]),
    ],
)
def test_a_hint_works_when_it_is_pasted_after_the_command(save, flags, capsys, tmp_path):
    save(tmp_path / "net.npz")
    arguments = tmp_path / "net.npz", "--max-n=10", "--format=f32", *flags
    (hint,) = map(shlex.split, re.findall(r"(?m)^  (--\w+=.*)", audited(capsys, *arguments)[1]))
    (report,) = json.loads(audited(capsys, *arguments, *hint, "--json")[1])
    assert not report["first_rejected"] and report["blame"] != "reading"


def test_the_details_give_the_command_flags_and_give_python_arguments(capsys):
    out = audited(capsys, NET, "--alphabet=ba", "--max-n=3", "--format=f32", "--verbose")[1]
    assert re.search(r"would work +--alphabet=a,b ", out)
    report = rc.audit(rc.load(NET, "ba"), max_n=3)
    assert dict(report.findings())["would work"].startswith("alphabet=['a', 'b']")


def test_a_space_in_the_alphabet_is_pointed_out(capsys, tmp_path):
    with_a_token_first(tmp_path / "net.npz")
    assert main(["audit", str(tmp_path / "net.npz"), "--alphabet=a b", "--max-n=3"]) == 0
    assert "read as ['a', ' ', 'b']" in capsys.readouterr().err
    with pytest.raises(ValueError, match=r"read as \['a', ' ', 'b'\]"):
        rc.load(NET, "a b")


def test_an_escape_code_in_a_tensor_s_name_stays_text():
    weights = {f"\x1b[2J{name}": x for name, x in np.load(NET).items()}
    net = rc.load(weights, "ab")
    for text in repr(net), rc.audit(net, max_n=3).details():
        assert "\\x1b[2J" in text and "\x1b" not in text
    with pytest.raises(ValueError, match=r"\\x1b\[31m"):
        rc.load(weights | {"\x1b[31m.weight": np.ones((7, 7, 7))}, "ab")


@pytest.mark.parametrize("measure", ["accept", "next-set", "deterministic"])
def test_the_printed_lines_keep_a_file_s_name(measure, tmp_path):
    file = shutil.copy(NET, tmp_path / "at the wrong step.npz")
    assert repr(str(file)) in rc.audit(rc.load(file, "ab"), max_n=3, measure=measure).pytorch


def test_a_report_says_that_a_verdict_can_hang_on_the_order_of_a_sum(capsys):
    flags = NET, "--alphabet=ab", "--max-n=3", "--format=f64"
    (report,) = json.loads(audited(capsys, *flags, "--json")[1])
    assert report["arithmetic_caveat"] in " ".join(audited(capsys, *flags, "--verbose")[1].split())
