"""The command `rnncount audit`."""

import argparse
import errno
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from rnnaudit.auditor import ENGINES, audit
from rnnaudit.languages.named import LANGUAGES
from rnnaudit.loading.loader import load
from rnnaudit.loading.parts import NotForThisCell
from rnnaudit.loading.special_tokens import AUTO, Tokens, as_alphabet, output_of
from rnnaudit.report import Report, printing
from rnnaudit.report.comparison import training_range
from rnnaudit.report.printing import Result
from rnnaudit.report.spelling import quoted
from rnnaudit.report.terminal import WIDTH
from rnnaudit.search.metrics import METRICS
from rnnaudit.search.torch_engine import check_formats, torch_version
from rnncount.floats.formats import as_format
from rnncount.inputs import MissingExtra, Misuse, as_float, printable, refusal, whole
from rnncount.progress import STDERR, advance, expect, progress_bar
from rnncount.recurrent.network import Network
from rnncount.recurrent.rules import RULES

AUDITED = "float64", "float32", "float16", "bfloat16"
INTERRUPTED = "interrupted"

_FORMS = {
    "--verbose": "print the whole report, not only its summary",
    "--json": "print the reports as JSON",
    "--csv": "print a row for each file, format and n",
    "--markdown": "print the table of first failures in Markdown",
    "--latex": "print that table in LaTeX, for booktabs",
    "--table-csv": "print that table as CSV",
}
_TEXT_FILES = ".csv", ".tsv", ".json", ".md", ".tex", ".txt"


def add_parser(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser("audit", help="find where a recurrent network fails, and why")
    parser.set_defaults(run=run, check_typed=_refuse_a_file_for_output)
    add = parser.add_argument
    choice = partial(add, type=str.lower)
    add("files", nargs="+", metavar="FILE", help="a saved network; several give one table")
    add("--alphabet", required=True, help='the network\'s inputs in order: ab, or "<pad>,a,b"')
    choice("--language", choices=LANGUAGES, default="anbn", help="default: anbn")
    choice("--measure", choices=METRICS, default="accept", help="the metric (default: accept)")
    choice(
        "--rule",
        choices=RULES,
        help="the acceptance criterion (default: classifier for 1 or 2 outputs, else argmax)",
    )
    add("--end", default=AUTO, help="the EOS token, or its output (default: by name, or last)")
    add(
        "--threshold", default=0.005, help="the threshold rule's least probability (default: 0.005)"
    )
    add("--start", default=AUTO, help="a token read before each word, or none (default: by name)")
    add("--suffix", default=AUTO, help="a token read after each word, or none (default: by name)")
    choice(
        "--nonlinearity", choices=["tanh", "relu"], help="a plain RNN's, which weights do not show"
    )
    add("--forget-bias", default=0, help="what an LSTM's code adds to its forget gate")
    add(
        "--format",
        action="append",
        help=f"a format, or several with commas (default: {','.join(AUDITED)})",
    )
    add("--cell-format", help="keep the cell state in this format, as mixed precision does")
    add("--max-n", help="the largest n to try (default: 1000, or 60 for anbn2)")
    add("--first", action="store_true", help="stop at the first failure")
    choice("--engine", choices=ENGINES, help="run in PyTorch itself, not in our model of rounding")
    output = parser.add_mutually_exclusive_group().add_argument
    for flag, meaning in _FORMS.items():
        output(flag, action="store_true", help=meaning)
    add("--figure", metavar="FILE", help="save the share of files still right against n")
    add("--trained-on", metavar="RANGE", help="the n in training, to shade there: 10, or 1-10")
    return parser


def _start_and_suffix(options: argparse.Namespace) -> list[str | None]:
    """`none`, or no text at all, says that there is no such token."""
    alphabet = as_alphabet(options.alphabet)
    return [
        None if text.lower() in ("", "none") and text not in alphabet else text
        for text in (options.start, options.suffix)
    ]


def _refuse_a_file_for_output(arguments: Sequence[str]) -> None:
    """In `--csv out.csv`, argparse would see a stray argument, or one more file to audit."""
    padded = [*arguments, "", ""]
    for argument, after, next_after in zip(padded, padded[1:], padded[2:]):
        flag, equals, file = argument.partition("=")
        if flag not in (*_FORMS, "-o", "--out", "--output"):
            continue
        file = file if equals else after
        if not equals and not _is_meant_for_output(file, next_after):
            continue
        if os.path.exists(file) and Path(file).suffix.lower() not in _TEXT_FILES:
            file = "FILE"  # never advise writing over weights
        kept = f"{flag} " if flag in _FORMS else ""
        raise Misuse(
            f"the report is printed, and {flag} takes no file. "
            f"To save it, end the command with: {kept}> {quoted(printable(file or 'FILE'))}"
        )


def _is_meant_for_output(argument: str, following: str) -> bool:
    """Whether what follows a flag such as --csv is neither a flag nor a file to audit."""
    if not argument or argument.startswith("-"):
        return False
    suffix = Path(argument).suffix.lower()
    if not os.path.exists(argument):
        return suffix in ("", *_TEXT_FILES)
    # A pattern such as run/* may well begin with config.json, which costs only its row.
    begins_the_files = bool(following) and not following.startswith("-")
    return suffix in _TEXT_FILES and not begins_the_files


@contextmanager
def _as_misuse() -> Iterator[None]:
    """For the checks that need no file. A package that is missing is no fault of the arguments."""
    try:
        yield
    except MissingExtra:
        raise
    except ValueError as error:
        raise Misuse(printable(str(error))) from None


def results_for(options: argparse.Namespace) -> list[Result]:
    """Audit each file. If there is only one and it is refused, raise the reason.

    Ctrl-C ends the audits, and gives each file that is not finished the error `INTERRUPTED`.
    """
    with _as_misuse():
        formats = _formats(options)
        _check_flags(options)
    _point_out_spaces(as_alphabet(options.alphabet))
    results = [Result(file, [], INTERRUPTED) for file in options.files]
    audits = len(results) * len(formats)
    with suppress(KeyboardInterrupt), progress_bar("all files and formats", "audits", audits > 1):
        expect(audits)
        for place, (file, reports, _) in enumerate(results):
            try:
                for report in _audits(file, formats, options):
                    reports.append(report)
                    advance()
                results[place] = Result(file, reports)
            except (ValueError, OSError, MemoryError) as error:
                results[place] = Result(file, [], str(error) or "out of memory")
    if _was_interrupted(results) and not any(result.reports for result in results):
        raise KeyboardInterrupt
    if len(results) == 1 and not results[0].reports:
        raise ValueError(printable(results[0].error))
    return results


def _was_interrupted(results: list[Result]) -> bool:
    return any(result.error == INTERRUPTED for result in results)


def run(options: argparse.Namespace) -> int:
    """Print the results, also after Ctrl-C. The status is 1 if one of several files was refused."""
    with _as_misuse():
        trained_on = _training_range(options)
        _check_figure(options.figure)
    results = results_for(options)
    is_for_a_file = options.csv or options.markdown or options.latex or options.table_csv
    if is_for_a_file and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")  # which pandas, Markdown and LaTeX expect
    _print(_as_asked(results, options))
    if is_for_a_file:
        for file, _, error in results:
            if error:
                print(printable(f"rnncount: {file}: {error}"), file=STDERR)
    if options.figure:
        printing.comparison(results, trained_on).plot().savefig(options.figure, dpi=200)
    if _was_interrupted(results):
        raise KeyboardInterrupt
    return int(any(result.error for result in results))


def _as_asked(results: list[Result], options: argparse.Namespace) -> str:
    if options.csv:
        return printing.as_csv(results)
    if options.json:
        return printing.as_json(results)
    if options.markdown:
        return printing.comparison(results).to_markdown()
    if options.latex:
        return printing.comparison(results).to_latex()
    if options.table_csv:
        return printing.comparison(results).to_csv()
    if len(results) > 1:
        return printing.table(results, options.verbose, _width())
    return printing.account(results[0].reports, options.verbose, _width())


def _width() -> int:
    """Where to wrap lines. A file gets the same text whatever the size of the terminal."""
    if sys.stdout is None or not sys.stdout.isatty():
        return WIDTH
    return max(40, min(WIDTH, shutil.get_terminal_size().columns - 1))


def _check_flags(options: argparse.Namespace) -> None:
    """Each is read as the library reads it. A wrong one is refused once, before any audit."""
    language, alphabet = LANGUAGES[options.language], as_alphabet(options.alphabet)
    if options.max_n is not None:
        whole(options.max_n, "--max-n", 1, language.max_n)
    output_of(options.end, "--end", alphabet)
    start, suffix = _start_and_suffix(options)
    Tokens.of(start, options.end, suffix, alphabet)
    if not 0 < as_float(options.threshold, "--threshold") < 1:
        raise refusal(options.threshold, "--threshold", "between 0 and 1")
    as_float(options.forget_bias, "--forget-bias")
    if options.measure == "deterministic" and language.has_choice_at_every_step:
        raise refusal(options.measure, "--measure", f"next-set or accept for {language.name}")


def _training_range(options: argparse.Namespace) -> tuple[int, int] | None:
    if options.trained_on is None:
        return None
    if not options.figure:
        raise ValueError("--trained-on shades the figure: add --figure FILE, or leave it out")
    low, dash, high = options.trained_on.partition("-")
    return training_range([low, high] if low and dash else options.trained_on, "--trained-on")


def _check_figure(file: str | None) -> None:
    """The audits may take long, so a figure that could not be saved is refused before them."""
    if file is None:
        return
    if Path(file).suffix.lower() not in (".pdf", ".png", ".svg"):
        raise refusal(file, "--figure", "a file that ends in .pdf, .png or .svg")
    if not Path(file).parent.is_dir() or Path(file).is_dir():
        raise refusal(file, "--figure", "a file in a folder that exists")


def _point_out_spaces(symbols: tuple[str, ...]) -> None:
    """A network may well read spaces, but more often they were meant to separate its symbols."""
    if any(character.isspace() for character in "".join(symbols)):
        read = f"the alphabet is read as {list(symbols)}"
        print(f"rnncount: {read}: commas separate symbols, and spaces do not", file=STDERR)


def _formats(options: argparse.Namespace) -> list[str]:
    """The formats to try. A wrong name is refused once, before any file is read."""
    cell = options.cell_format
    if cell is not None:
        cell = str(as_format(cell, "--cell-format"))
    names = ",".join(options.format or AUDITED).split(",")
    formats = list(dict.fromkeys(str(as_format(name, "--format")) for name in names))
    if options.engine:
        torch_version()  # which says how to install it
        for fmt in formats:
            check_formats(fmt, cell or fmt)
    return formats


def _load(file: str, options: argparse.Namespace) -> Network:
    """Among several files, a flag for one type of cell is left out for the others."""
    start, suffix = _start_and_suffix(options)
    configuration = options.alphabet, options.rule, options.end, start, options.threshold, suffix
    of_cells = {"nonlinearity": options.nonlinearity, "forget_bias": options.forget_bias}
    while True:
        try:
            return load(file, *configuration, **of_cells)
        except NotForThisCell as error:
            if len(options.files) == 1:
                raise
            del of_cells[error.argument]


def _audits(file: str, formats: list[str], options: argparse.Namespace) -> Iterator[Report]:
    net = _load(file, options)
    for fmt in formats:
        yield audit(
            net,
            options.language,
            fmt,
            options.max_n,
            options.cell_format,
            measure=options.measure,
            first_only=options.first,
            engine=options.engine,
        )


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # a closed pipe, on POSIX and Windows
            raise
        discard(sys.stdout)  # the reader, such as `head`, has seen enough


def discard(stream: TextIO) -> None:
    """Python flushes once more as it exits, and a failure there would change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
