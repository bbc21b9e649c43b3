"""What the command prints: an account of one network, a table of several, JSON or CSV."""

import json
import os
from typing import NamedTuple

from rnnaudit.report import advice, brief, markups
from rnnaudit.report.comparison import Comparison, as_lines, compare
from rnnaudit.report.details import details
from rnnaudit.report.findings import Report
from rnnaudit.report.rows import COLUMNS
from rnnaudit.report.spelling import listed
from rnnaudit.report.terminal import Line, as_text

# What a row of the CSV says of its audit, before and after what it says of its n.
_ASKED = "language", "measure", "fmt", "cell_fmt", "engine"
_FOUND = "first_failure", "censored", "searched_to", "misjudged", "is_guess"


class Result(NamedTuple):
    file: str
    reports: list[Report]  # one for each format, or for those that were done before Ctrl-C
    error: str = ""


def account(reports: list[Report], verbose: bool = False, width: int | None = None) -> str:
    """One network in each of its formats. Without a `width`, lines are left for a page to wrap."""
    if verbose:
        lines = brief.brief(reports, in_flags=True) + details(reports, in_flags=True)
    else:
        lines = brief.brief(reports, in_flags=True, more="--verbose gives the details.")
    return as_text(lines, width)


def comparison(results: list[Result], trained_on: tuple[int, int] | None = None) -> Comparison:
    """The files as `compare` takes them. A file that is named twice counts once."""
    named = {
        file: reports or ValueError(error) for file, reports, error in _without_folder(results)
    }
    return compare(named, trained_on)


def table(results: list[Result], verbose: bool = False, width: int | None = None) -> str:
    """Several networks: their comparison, and then how the files were read."""
    lines = as_lines(comparison(results), in_flags=True)
    audited = [result for result in _without_folder(results) if result.reports]
    if audited:
        lines.append(Line())
        for file, reports, _ in audited:
            if offered := advice.other_configuration(brief.leading(reports), in_flags=True):
                lead, code = offered
                lines += [Line(f"For {file}, {lead}"), code]
        notes = _shared_notes(audited, _common_folder(results), verbose)
        lines += [Line(note) for note in notes if note]
    parts = [as_text(lines, width)]
    if verbose:
        for file, own, _ in audited:
            parts.append(f"{as_text([Line(file)], width)}\n{account(own, verbose, width)}")
    return "\n\n\n".join(parts)


def _common_folder(results: list[Result]) -> str:
    """The deepest folder that holds all the files, with its separator, or else ""."""
    # Not commonpath, which respells the paths, and refuses a relative one beside an absolute one.
    shared = os.path.commonprefix([result.file for result in results])  # noqa: RUF071
    return shared.removesuffix(os.path.basename(shared))


def _without_folder(results: list[Result]) -> list[Result]:
    folder = _common_folder(results)
    return [result._replace(file=result.file.removeprefix(folder)) for result in results]


def _shared_notes(audited: list[Result], folder: str, verbose: bool) -> list[str | None]:
    reports = [report for result in audited for report in result.reports]
    where = f" in {folder}" if folder else ""
    return [
        f"The files{where} were audited on {brief.question(reports)}.",
        *_configurations(audited),
        _unchecked(audited),
        brief.engine(reports[0]),
        advice.about_the_engine(reports, in_flags=True),
        None if verbose else "--verbose adds each file's report, and the words tried.",
    ]


def _configurations(audited: list[Result]) -> list[str]:
    """Each configuration once, with the files that have it."""
    files_with: dict[str, list[str]] = {}
    for file, reports, _ in audited:
        files_with.setdefault(brief.configuration(reports[0]), []).append(file)
    sentences = []
    for configuration, files in files_with.items():
        subject = files[0] if len(files) == 1 else f"Each of {listed(files)}"
        if len(files_with) == 1:
            subject = "Each file"
        sentences.append(f"{subject} is read as {configuration}.")
    return sentences


def _unchecked(audited: list[Result]) -> str | None:
    files = [file for file, reports, _ in audited if reports[0].checked is None]
    if len(files) == len(audited):
        return brief.UNCHECKED
    return f"{brief.UNCHECKED} That goes for {listed(files)}." if files else None


def as_json(results: list[Result]) -> str:
    entries = [
        {"file": file, "reports": [report.to_dict() for report in reports], "error": error or None}
        for file, reports, error in results
    ]
    return json.dumps(entries if len(entries) > 1 else entries[0]["reports"], indent=1)


def as_csv(results: list[Result]) -> str:
    """A row for each file, format and n. Each also has what was found in its whole audit."""
    rows = [["file", *_ASKED, *COLUMNS, *_FOUND]]
    for file, reports, _ in results:
        for report in reports:
            data = report.to_dict() | {"misjudged": str(report.misjudged)}
            asked, found = [data[key] for key in _ASKED], [data[key] for key in _FOUND]
            rows += [[file, *asked, *row.values(), *found] for row in report.rows()]
    return markups.as_csv(rows)
