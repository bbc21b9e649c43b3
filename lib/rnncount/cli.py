"""The program `rnncount`. Each of its commands belongs to the package that does the work."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from rnnaudit import command as audit
from rnnbuild import command as build
from rnnbuild import serving
from rnnbuild.pdf import command as pdf
from rnncount.inputs import Misuse
from rnncount.progress import STDERR


class _Command(argparse.ArgumentParser):
    """A command's parser. A command that sets `check_typed` sees its arguments before parsing."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if check := self.get_default("check_typed"):
            check(args)
        return super().parse_known_args(args, namespace)


def parsers() -> list[argparse.ArgumentParser]:
    """The program's parser, then each command's."""
    parser = argparse.ArgumentParser(
        "rnncount", description="How far can a recurrent network count?"
    )
    parser.add_argument("--version", action="version", version=version("rnncount"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_Command)
    return [parser, *(command.add_parser(commands) for command in (build, serving, pdf, audit))]


def main(arguments: Sequence[str] | None = None) -> int:
    if hasattr(sys.stdout, "reconfigure"):  # a console that lacks γ must not lose the report
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = parsers()[0].parse_args(arguments)
        return int(options.run(options) or 0)
    except (ValueError, OSError, MemoryError) as error:
        print(f"rnncount: {str(error) or 'out of memory'}", file=STDERR)
        return 2 if isinstance(error, Misuse) else 1
    except KeyboardInterrupt:
        print("rnncount: interrupted", file=STDERR)
        return 130
    finally:
        _settle_stderr()


def _settle_stderr() -> None:
    try:
        if sys.stderr is not None:
            sys.stderr.flush()
    except OSError:
        audit.discard(sys.stderr)
