"""The figure of a comparison: the share of models that are still right, against n."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

from rnnaudit.report.censored import share_above
from rnnaudit.report.columns import GUESS, MISJUDGES, MISREAD, Column, marks_of
from rnncount.show.style import colour

# Formats often agree, so each curve must show through those that are drawn over it.
_DASHES = "solid", (0, (4, 2)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5))
_WIDEST_LABEL = 36  # characters that fit across the figure
_MARKED = {
    MISJUDGES: "seen to misjudge other words",
    GUESS: "with a result that is a guess",
    MISREAD: "probably in a wrong configuration",
}


def draw(
    ax: Any, columns: Sequence[Column], left_out: int, trained_on: tuple[int, int] | None
) -> None:
    """Draw a curve for each column. `left_out` counts the models that have no result at all."""
    models = len({name for column in columns for name in column.reports})
    top = max(report.max_n for column in columns for report in column.reports.values())
    if trained_on:
        ax.axvspan(*trained_on, color="0.9", zorder=0, label="training range")
    bands_before = len(ax.collections)
    for column, dashes in zip(columns, cycle(_DASHES)):
        _curve(ax, column, models, top, dashes)

    right = max(2, top, *trained_on or ())
    ax.set(xscale="log", xlim=(1, 1.1 * right), ylim=(-0.04, 1.04), ylabel="models still right")
    key = _key(columns, models, left_out)
    if len(ax.collections) > bands_before:
        key.append("A band holds the shares that are possible")
    ax.set_xlabel("\n".join(["n", *key]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("{x:.0f}" if right < 10 else "")
    ax.yaxis.set_major_formatter("{x:.0%}")
    widest = max(len(label) for label in ax.get_legend_handles_labels()[1])
    side_by_side = 2 if widest <= 15 else 1
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=side_by_side, handlelength=2)


def _curve(ax: Any, column: Column, models: int, top: int, dashes: Any) -> None:
    """A line as far as every model's fate is known, and from there a band between the bounds."""
    failures, reports = column.failures, column.reports.values()
    searches = [report.searched_to for report in reports if report.first_failure is None]
    known_to = min(searches, default=top)
    last = max(known_to, *(report.searched_to for report in reports))
    steps = sorted({1, known_to, last, *(int(failure.low) for failure in failures)})

    count = "" if len(reports) == models else f" ({len(reports)} of the {models})"
    ink = colour(next(iter(reports)).fmt)
    known = [n for n in steps if n <= known_to]
    shares = [share_above(n, failures).low for n in known]
    label = textwrap.fill(column.label + column.marks + count, _WIDEST_LABEL)
    ax.step(known, shares, where="post", color=ink, linestyle=dashes, label=label)
    if searches:
        ax.plot(known_to, shares[-1], "o", color=ink)
    if known_to < last:
        unknown = [n for n in steps if known_to <= n <= last]
        lows, highs = zip(*(share_above(n, failures) for n in unknown))
        ax.fill_between(unknown, lows, highs, step="post", color=ink, alpha=0.2, linewidth=0)


def _key(columns: Sequence[Column], models: int, left_out: int) -> list[str]:
    """What the marks mean. It is part of the figure, so that a saved copy has it too."""
    reports = [named for column in columns for named in column.reports.items()]
    lines = []
    for mark, meaning in _MARKED.items():
        if marked := {name for name, report in reports if mark in marks_of([report])}:
            lines.append(f"{mark} {len(marked)} of {models} {meaning}")
    if left_out:
        lines.append(f"{left_out} more not audited")
    return lines
