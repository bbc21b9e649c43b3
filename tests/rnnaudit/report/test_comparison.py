import csv
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import rnncount as rc
from rnnaudit.languages.named import LANGUAGES
from rnnaudit.report.comparison import drawn
from rnnaudit.report.misjudged import Misjudged
from rnnaudit.report.rivals import Rival
from rnncount.inputs import printable

NAMES = [
    *["a|b", "a_b_c", "R&D &amp;", "50%", "a\\|b\\", "<b>x</b>", "`x`", "=cmd()", "a\nb", "1e5"],
    *["007", "[1](x)", "*x*", "$x^2$ ~~#~~ {y}", "a--b---c", '"it\'s"', "\\input{x}", "median"],
]


@cache
def clean():
    return rc.audit(rc.anbn_lstm(), max_n=3)


def report(fails_at=None, top=100, fmt="float32", **fields):
    failures = {"rejected": [(fails_at, fails_at)] if fails_at else []}
    asked = {"fmt": fmt, "cell_fmt": fmt, "max_n": top, "searched_to": top}
    return replace(clean(), failures=failures, **asked | fields)


def cells_of_html(text):
    rows = BeautifulSoup(text, "html.parser").select("tr")
    return [[cell.get_text().strip() for cell in row.select("th, td")] for row in rows]


def cells_of_markdown(text):
    return cells_of_html(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def cells_of_latex(text):
    plain = text.replace(r"\textgreater{}", ">").replace("{*}", "*")
    rows = [line.removesuffix(r"\\") for line in plain.splitlines() if line.endswith(r"\\")]
    return [[cell.strip() for cell in row.split(" & ")] for row in rows]


def forms(table):
    """The first two columns of each form of the table."""
    text = [line for line in str(table).split("\n\n")[1].splitlines() if not line.startswith("-")]
    grids = [
        [line.split(maxsplit=1) for line in text],
        cells_of_html(drawn(table).scene.markup),
        cells_of_markdown(table.to_markdown()),
        cells_of_latex(table.to_latex()),
        list(csv.reader(table.to_csv().splitlines())),
    ]
    return [{row[0]: row[1].split("  ")[0] for row in grid[1:]} for grid in grids]


def test_rows_have_each_model_and_format_and_then_the_median_and_the_range():
    table = rc.compare(
        {
            0: [report(34), report(20, fmt="float16")],
            1: (report(fmt="float16", top=2000), report(55)),
            2: report(top=40),
            3: FileNotFoundError("it is gone"),
        }
    )
    keys = "model", "float32", "float32_low", "float32_high", "float16", "float16_high"
    assert [[row[key] for key in keys] for row in table.rows()] == [
        ["0", "34", 34, 34, "20", 20],
        ["1", "55", 55, 55, ">2000", None],
        ["2", ">40", 41, None, None, None],
        ["3", None, None, None, None, None],
        ["median", "[41-55]", 41, 55, ">1010", None],
        ["range", "34 to >54", 34, None, "20 to >2000", None],
    ]
    assert [row["is_summary"] for row in table.rows()] == [False] * 4 + [True] * 2
    assert "it is gone" in table.rows()[3]["note"] and "it is gone" in str(table)


@pytest.mark.parametrize(
    ("fields", "mark"),
    [
        ({}, ""),
        ({"misjudged": Misjudged(1, 0, 0, "ba", None, None)}, "*"),
        ({"misjudged": Misjudged(0, 0, 0, None, None, None, long_rejected="ba")}, "*"),
        ({"is_guess": True, "rivals": [Rival({"start": None}, 37)]}, "?"),
        ({"blame": "reading"}, "!"),
    ],
)
def test_every_form_keeps_a_bound_and_marks_a_model_that_is_not_clean(fields, mark):
    table = rc.compare({"a": report(34), "b": report(**fields)})
    expected = {"a": "34", "b": f">100{mark}", "median": f">67{mark}", "range": f"34 to >100{mark}"}
    assert forms(table) == [expected] * 5
    row = table.rows()[1]
    assert (row["float32_misjudged"], row["float32_is_guess"]) == (mark == "*", mark == "?")
    for text in str(table), table.to_markdown(), table.to_latex(), table.to_csv():
        assert ("ba" in text.replace("probably", "")) == (mark == "*")
    (ax,) = table.plot().axes
    assert ax.get_legend_handles_labels()[1] == [f"float32{mark}"]
    assert (f"{mark} 1 of 2" in ax.get_xlabel()) == bool(mark)


def accepts_also(word, alphabet="ab"):
    def logit(tokens):
        text, n = "".join("ab"[token] for token in tokens), len(tokens) // 2
        return [1 if text in (word, "a" * n + "b" * n) else -1]

    return rc.audit(rc.from_function(logit, alphabet), max_n=40)


@pytest.mark.parametrize(
    ("shorter", "longer", "text"),
    [
        (["b" * 8 + "a" * 8], ["b" * 30], "b×8 a×8"),
        (["ba", ["open", "close"]], ["bab"], "close open"),
    ],
)
def test_the_shortest_misjudged_word_has_the_fewest_symbols(shorter, longer, text):
    table = rc.compare({"longer": accepts_also(*longer), "shorter": accepts_also(*shorter)})
    assert f"(shortest: {text!r})" in table.to_markdown()


def test_the_shortest_misjudged_positive_example_has_the_fewest_symbols():
    longer = Misjudged(0, 0, 0, None, None, None, "(×20 )×20", rejected_length=40)
    shorter = replace(longer, long_rejected="()" * 7, rejected_length=14)
    table = rc.compare({"a": report(misjudged=longer), "b": report(misjudged=shorter)})
    assert repr("()" * 7) in table.to_markdown()


@pytest.mark.parametrize(("fails_at", "text"), [(34, "34"), (None, ">100")])
def test_a_range_whose_ends_are_equal_is_written_once(fails_at, text):
    assert rc.compare(dict.fromkeys("ab", report(fails_at))).rows()[-1]["float32"] == text


def test_each_further_seed_costs_the_printed_table_one_line():
    flawed = report(34, misjudged=Misjudged(1, 0, 0, "ba", None, None))
    few, many = (str(rc.compare(dict.fromkeys(range(seeds), flawed))) for seeds in (2, 12))
    assert len(many.splitlines()) - len(few.splitlines()) == 10


@pytest.mark.parametrize("name", [name for name in LANGUAGES if name.startswith("an")])
def test_latex_sets_the_powers_in_a_languages_name(name):
    title = LANGUAGES[name].title
    latex = rc.compare({"a": report(language=name, language_title=title)}).to_latex()
    assert latex.isascii() and r"a\textsuperscript{n}b" in latex


def test_a_name_stays_text():
    table = rc.compare(dict.fromkeys(NAMES, report(34)))
    shown = list(map(printable, NAMES))
    assert [row["model"] for row in table.rows()[:-2]] == NAMES
    for grid in cells_of_markdown(table.to_markdown()), cells_of_html(table._repr_html_()):
        assert grid[1:-2] == [[name, "34"] for name in shown]
    lines = str(table).splitlines()[4 : 4 + len(NAMES)]
    assert [line.removesuffix("34").strip() for line in lines] == shown
    in_csv = [row["model"] for row in csv.DictReader(table.to_csv().splitlines())]
    assert in_csv[:-2] == [f"'{name}" if name[0] == "=" else name for name in shown]


def test_latex_has_the_rules_of_booktabs_and_escapes_each_special_character():
    latex = rc.compare({"[a]_b&5%\\<|>": report(34), "1e5": report()}).to_latex()
    rules = [line for line in latex.splitlines() if line.endswith("rule")]
    assert rules == [r"\toprule", r"\midrule", r"\midrule", r"\bottomrule"] and latex.isascii()
    assert r"{[}a{]}\_b\&5\%\textbackslash{}\textless{}\textbar{}\textgreater{} " in latex
    assert " 1e5 " in latex and not set("<|>") & set(latex)


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no TeX")
def test_latex_compiles_and_prints_each_name(tmp_path):
    flawed = report(misjudged=Misjudged(1, 0, 0, "#×2 _×1", None, None))
    latex = rc.compare(dict.fromkeys(NAMES, flawed)).to_latex()
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    body = f"\\begin{{table}}\\centering\n{latex}\n\\end{{table}}\\end{{document}}"
    (tmp_path / "table.tex").write_text(preamble + body, "utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "table"], cwd=tmp_path, check=True)
    text = subprocess.check_output(["pdftotext", "-layout", "table.pdf", "-"], cwd=tmp_path)
    # The standard fonts draw these three as a rule and as accents, and not as characters.
    names = [printable(name) for name in NAMES if not set("_^~") & set(name)]
    assert [name for name in names if name not in text.decode()] == []


def test_a_wider_cell_and_another_engine_have_columns_of_their_own():
    own = [report(1), report(2, cell_fmt="float64"), report(3, engine="torch")]
    assert list(rc.compare({"a": own}).rows()[0].values())[:4] == ["a", "1", "2", "3"]


def of_own_language(ratio):
    def word(n):
        return "a" * n + "b" * ratio * n

    language = rc.Language("ab", lambda text: text == word(text.count("a")), word)
    return rc.audit(rc.anbn_lstm(), language, max_n=2)


@pytest.mark.parametrize(
    ("reports", "remedy"),
    [
        (lambda: {"a": report(), "b": report(language="dyck1")}, "one language"),
        (lambda: {"a": of_own_language(1), "b": of_own_language(2)}, "one language"),
        (lambda: {"a": [report(), report(fmt="float16", measure="next-set")]}, "one metric"),
        (lambda: {"a": [report(1), report(2)]}, "a name of its own"),
        (lambda: {1: report(), "1": report()}, "a name of its own"),
        (lambda: {"a": rc.anbn_lstm()}, "rc.audit"),
        (lambda: {"a": []}, "rc.audit"),
        (lambda: [report()], "dict"),
        (dict, "dict"),
    ],
)
def test_what_cannot_be_compared_is_refused(reports, remedy):
    with pytest.raises(ValueError, match=remedy):
        rc.compare(reports())


def test_a_language_of_ones_own_may_be_made_twice():
    assert (
        rc.compare({"a": of_own_language(2), "b": of_own_language(2)}).rows()[2]["float32"][0]
        == "1"
    )


def test_models_without_a_result_make_a_table_but_no_figure():
    table = rc.compare({"a": OSError("unreadable")})
    assert [row["model"] for row in table.rows()] == ["a"]
    assert (
        cells_of_markdown(table.to_markdown())
        == cells_of_latex(table.to_latex())
        == [["model"], ["a"]]
    )
    assert "unreadable" in str(table) and "unreadable" in drawn(table).scene.markup
    with pytest.raises(ValueError, match="nothing to draw"):
        table.plot()


def points(line):
    return [tuple(point) for point in line.get_xydata().tolist()]


def test_a_curve_falls_at_each_failure_and_stays_at_0_once_all_have_failed():
    stopped = report(55, searched_to=55)
    (ax,) = rc.compare({"a": report(1), "b": stopped}).plot().axes
    (curve,) = ax.lines
    assert points(curve) == [(1, 0.5), (55, 0), (100, 0)] and curve.get_drawstyle() == "steps-post"
    assert not ax.collections and not ax.patches


def test_a_curve_ends_with_the_shortest_censored_search_and_a_band_has_the_bounds():
    reports = {"a": report(34), "b": report(55), "c": report(top=40), "d": report(top=80)}
    (ax,) = rc.compare(reports).plot().axes
    curve, dot = ax.lines
    assert points(curve) == [(1, 1), (34, 0.75), (40, 0.75)] and points(dot) == [(40, 0.75)]
    (band,) = ax.collections[0].get_paths()
    assert "band" in ax.get_xlabel()
    for n, (low, high) in {50: (0.5, 0.75), 70: (0.25, 0.5), 90: (0, 0.5)}.items():
        shares = low - 0.01, low + 0.01, high - 0.01, high + 0.01
        assert [band.contains_point((n, share)) for share in shares] == [False, True, True, False]


def test_the_legend_of_a_custom_format_fits_the_figure():
    fig = rc.compare({"a": report(34, fmt=str(rc.Format(6, 5)))}).plot()
    fig.draw_without_rendering()
    assert fig.axes[0].get_legend().get_window_extent().x1 <= fig.bbox.x1


@pytest.mark.parametrize(("trained_on", "ends"), [(10, (1, 10)), ((3, 8), (3, 8))])
def test_the_training_range_is_shaded_on_the_readers_own_axes(trained_on, ends):
    table, ax = rc.compare({"a": report(34)}, trained_on), Figure().subplots()
    assert table.plot(ax) is ax.figure
    assert tuple(ax.patches[0].get_bbox().intervalx) == ends
    with pytest.raises(ValueError, match="ax must be"):
        table.plot(ax.figure)
