"""`compare`: the audits of several models as one table and one figure."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from rnnaudit.report import brief, curves, markups
from rnnaudit.report.columns import GUESS, MISJUDGES, MISREAD, Cell, Column, label_of, marks_of
from rnnaudit.report.explanation import joined
from rnnaudit.report.findings import Report
from rnnaudit.report.markups import Grid
from rnnaudit.report.misjudged import in_a_sentence
from rnnaudit.report.spelling import listed
from rnnaudit.report.terminal import Line, as_text
from rnncount.inputs import instance, plain, refusal, several, whole
from rnncount.show.figures import Shown, figure
from rnncount.show.markup import Html
from rnncount.show.objects import draws
from rnncount.show.scene import Scene
from rnncount.show.style import styled_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MISSING = "n/a"
_FIELDS = "low", "high", "misjudged", "is_guess"


@dataclass(frozen=True, repr=False)
class Comparison:
    """The first failure of each model in each format, with the median and the range.

    Print it, show it in a notebook, or take one of the forms below. In each, `>1,000` is a censored
    value: no n failed up to 1,000. A `*` marks a model that misjudged a word of another shape, a
    `?` a guess, and a `!` a configuration that is probably wrong. A median or a range has the marks
    of all the models in its column.
    """

    reports: dict[str, list[Report]]  # by name. A model that was not audited has none
    errors: dict[str, str]  # and here is why
    trained_on: tuple[int, int] | None

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each model, then for the median and the range, ready for `pandas.DataFrame`.

        `model` is the name, and `is_summary` is true of the last two rows. A key such as `float32`
        has the table's cell, as text. `float32_low` and `float32_high` are the least and the
        greatest number that it stands for, and the greatest is None if it is censored.
        `float32_misjudged` and `float32_is_guess` are its marks. All five are None if the model has
        no report in that format. `note` names misjudged words, or says why there is no result.
        """
        rows = []
        for place, (name, cells) in enumerate(self._cells()):
            row: dict[str, Any] = {"model": name}
            row |= {label: cell and str(cell).replace(",", "") for label, cell in cells.items()}
            for label, cell in cells.items():
                row |= {f"{label}_{key}": value for key, value in _fields(cell).items()}
            row["is_summary"] = place >= len(self.reports)
            row["note"] = "" if row["is_summary"] else self._whole_note(name)
            rows.append(row)
        return rows

    def to_csv(self) -> str:
        """`rows` as CSV. A name that a spreadsheet would take for a formula gets an apostrophe."""
        rows = self.rows()
        return markups.as_csv([rows[0].keys(), *(row.values() for row in rows)])

    def to_markdown(self) -> str:
        """A pipe table, with its key below it."""
        return markups.as_markdown(self._grid(), self._key())

    def to_latex(self) -> str:
        """A `tabular` for the package booktabs, with its key below it."""
        return markups.as_latex(self._grid(), self._key())

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """The share of models that are right for every n so far, with a curve for each format.

        It draws on `ax` or on a new matplotlib figure, and returns the figure. A curve ends in a
        dot where the search of a censored model ended. If other models were searched further, a
        band goes on from there, between the least and the greatest share that is possible.
        """
        if not self._columns:
            raise ValueError("no model was audited, so there is nothing to draw")
        if ax is None:
            with styled_axes(3.4 + 0.15 * len(self._columns)) as new_axes:
                return self.plot(new_axes)
        if not hasattr(ax, "axvspan"):
            raise refusal(ax, "ax", "matplotlib axes, as from plt.subplots()")
        curves.draw(ax, self._columns, len(self.errors), self.trained_on)
        return ax.figure  # type: ignore[return-value]

    def __repr__(self) -> str:
        return as_text(as_lines(self, in_flags=False))

    def _repr_html_(self) -> Html:
        notes = [*self._key(), *self._notes(in_flags=False)]
        return markups.as_html(self._grid(with_causes=True), notes)

    @cached_property
    def _columns(self) -> list[Column]:
        columns: dict[str, Column] = {}
        for name, own in self.reports.items():
            for report in own:
                label = label_of(report)
                columns.setdefault(label, Column(label, {})).reports[name] = report
        return list(columns.values())

    def _cells(self) -> Iterator[tuple[str, Mapping[str, Cell | None]]]:
        """Each row's name, and its cell in each column."""
        for name in self.reports:
            yield name, {column.label: column.cell(name) for column in self._columns}
        if self._columns:
            yield "median", {column.label: column.median() for column in self._columns}
            yield "range", {column.label: column.range() for column in self._columns}

    def _grid(self, with_causes: bool = False) -> Grid:
        labels = [column.label for column in self._columns]
        headers, sides = ["model", *labels], ["left"] + ["right"] * len(labels)
        rows = [
            [name, *(str(cell or _MISSING) for cell in cells.values())]
            for name, cells in self._cells()
        ]
        if with_causes and labels:
            main = self._columns[labels.index("float32") if "float32" in labels else 0]
            causes = {name: brief.short_cause(report) for name, report in main.reports.items()}
            if any(causes.values()):
                headers, sides = [*headers, f"cause in {main.label}"], [*sides, "left"]
                for row, name in zip_longest(rows, self.reports):
                    row.append(causes.get(name, ""))
        return Grid(headers, sides, rows[: len(self.reports)], rows[len(self.reports) :])

    def _key(self) -> list[str]:
        """What the table shows, and then what each sign in it means."""
        reports = [report for own in self.reports.values() for report in own]
        if not reports:
            return ["No model was audited."]
        heading = f"The first n at which each model fails on {reports[0].language_title}"
        if (metric := reports[0].measure) != "accept":
            heading += f", under the metric {metric}, which tries only positive examples"
        marks, key = marks_of(reports), [f"{heading}."]
        if searches := [report.searched_to for report in reports if report.first_failure is None]:
            n = f"{min(searches):,}"
            key.append(f"A value such as >{n} is censored: the search ended before any n failed.")
        if any("[" in column.median().number + column.range().number for column in self._columns):
            key.append("Brackets hold the bounds of a value that censoring leaves open.")
        if MISJUDGES in marks:
            misjudged = [report.misjudged for report in reports if report.misjudged]
            words = in_a_sentence(misjudged, varying="the model and the format")
            key.append(f"A {MISJUDGES} marks a model that misjudged other words. {words}")
        if GUESS in marks:
            key.append(f"A {GUESS} marks a guess: other special tokens would give another n.")
        if MISREAD in marks:
            key.append(f"A {MISREAD} marks a model that was probably run in a wrong configuration.")
        if marks:
            key.append("The median and the range have the marks of the models above them.")
        if any(len(column.reports) < len(self.reports) for column in self._columns):
            key.append(f"The median and the range leave out {_MISSING}, where there is no result.")
        return key

    def _note(self, name: str, in_flags: bool) -> str | None:
        """Why a model has no result, or why its result is a guess."""
        if name in self.errors:
            return f"It was not audited: {self.errors[name]}"
        return brief.guess(self.reports[name], in_flags)

    def _whole_note(self, name: str) -> str:
        """With the misjudged words too, which the other forms give once for all, in the key."""
        misjudged = in_a_sentence([report.misjudged for report in self.reports[name]])
        return joined(misjudged, self._note(name, in_flags=False))

    def _notes(self, in_flags: bool) -> list[str]:
        return [f"{name}: {note}" for name in self.reports if (note := self._note(name, in_flags))]


def _fields(cell: Cell | None) -> dict[str, Any]:
    if cell is None:
        return dict.fromkeys(_FIELDS)
    high = None if cell.bounds.is_censored else cell.bounds.high
    return dict(zip(_FIELDS, (cell.bounds.low, high, MISJUDGES in cell.marks, GUESS in cell.marks)))


def as_lines(table: Comparison, in_flags: bool) -> list[Line]:
    """The table as plain text. `in_flags` is for the command."""
    grid = markups.as_plain_lines(table._grid(with_causes=True))
    heading, *notes = [*table._key(), *table._notes(in_flags)]
    lines = [Line(heading), Line(), *(Line(row, is_code=True) for row in grid)]
    return [*lines, Line(), *map(Line, notes)] if notes else lines


def compare(
    reports: Mapping[Any, Report | Iterable[Report] | Exception],
    trained_on: int | tuple[int, int] | None = None,
) -> Comparison:
    """Put the audits of several models, such as the seeds of an experiment, in one table.

    `reports` is a dict by name. Each value is a report, or a list with one for each format. It may
    also be the exception that kept a model from being audited, whose row then has no result. All
    reports must be of one language and one metric. `trained_on` is the range of n in training, as
    (1, 10) or just 10, which the figure shades.

    A model with no failure is never dropped. The median and the range are given exactly where the
    censored values cannot change them, and otherwise as bounds.

    >>> from rnncount.lstm.trained import TRAINED
    >>> nets = {seed: rc.load(TRAINED / f"anbn-0{seed}.npz", "ab") for seed in (0, 1)}
    >>> table = rc.compare({seed: rc.audit(net, max_n=40) for seed, net in nets.items()})
    >>> [(row["model"], row["float32"]) for row in table.rows()]
    [('0', '>40*'), ('1', '34*'), ('median', '>37*'), ('range', '34 to >40*')]
    """
    wanted = "a dict of reports by name, such as {'seed 0': rc.audit(net)}"
    if not instance(reports, "reports", Mapping, wanted):
        raise refusal(reports, "reports", wanted)
    by_name: dict[str, list[Report]] = {}
    errors = {}
    for key, value in reports.items():
        name = str(key)
        if name in by_name:
            raise ValueError(f"two models are called {name!r}: give each a name of its own")
        if isinstance(value, Exception):
            by_name[name], errors[name] = [], str(value) or type(value).__name__
        else:
            by_name[name] = _one_for_each_format(name, value)
    _check_one_question(by_name)
    return Comparison(by_name, errors, training_range(trained_on, "trained_on"))


def _one_for_each_format(name: str, value: Any) -> list[Report]:
    if isinstance(value, Report):
        return [value]
    argument, wanted = f"reports[{name!r}]", "a report from rc.audit, or a list of them"
    own = several(value, argument, Report, wanted)
    if not own:
        raise refusal(value, argument, wanted)
    if len(set(map(label_of, own))) < len(own):
        raise ValueError(f"{argument} repeats a format: give each model a name of its own")
    return own


def _check_one_question(by_name: dict[str, list[Report]]) -> None:
    """An n of one language or metric does not mean what an n of another does."""
    examples: dict[tuple[str, str, str], str] = {}
    for name, own in by_name.items():
        for report in own:
            question = report.language, report.language_sample, report.measure
            language = report.language_sample[:60] or report.language
            examples.setdefault(question, f"{name!r} on {language} under {report.measure}")
    if len(examples) > 1:
        raise ValueError(
            f"the reports must be of one language and one metric, and here are "
            f"{listed(list(examples.values()), most=3)}: compare each kind apart"
        )


def training_range(value: Any, name: str) -> tuple[int, int] | None:
    """The least and the greatest n in training, from both or from the greatest alone."""
    if value is None:
        return None
    ends = plain(value)
    if not isinstance(ends, list):
        ends = [1, ends]
    if len(ends) != 2:
        raise refusal(value, name, "the greatest n in training, or the least and the greatest")
    low = whole(ends[0], name, 1, 10**9)
    return low, whole(ends[1], name, low, 10**9)


def drawn(table: Comparison) -> Shown:
    figures = [table.plot()] if table._columns else []
    scene = Scene(*figures, markup=table._repr_html_())
    return figure(scene, "", "The share of models that are still right, against n")


draws(Comparison, drawn)
