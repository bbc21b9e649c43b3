"""The claims of claims.toml, and the evidence that a verdict needs."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rnncount.inputs import exact

EVIDENCE = "application/vnd.rnncount.evidence+json"  # how evidence travels in a cell's output

OURS = "ours"
PAPERS = {"2024": "Mitarchuk & Eyraud 2024", "1998": "Kalinke & Lehmann 1998", OURS: OURS}

# For each verdict: its meaning, and the (as printed, amended) outcomes that support it.
# None stands for a statement that no computation can settle, or for no amendment.
VERDICTS: dict[str, tuple[str, list[tuple[bool | None, bool | None]]]] = {
    "reproduced": ("true as printed", [(True, None)]),
    "loose": ("true, but far from tight", [(True, True)]),
    "conditional": ("true with a stated condition", [(False, True), (None, True)]),
    "misprint": ("wrong as printed; the intent is clear, and holds", [(False, True)]),
    "refuted": ("false", [(False, None)]),
    "open": ("not settled here", [(None, True)]),
    "witnessed": ("true by an example, or by a proof that an example illustrates", [(True, None)]),
    "cited": ("a known fact, which we take from the literature", [(True, None)]),
}

# For each kind of evidence: its name on a card, and its meaning.
KINDS = {
    "computed": ("computed check", "the claim is tested in every case that its basis names"),
    "witness": ("witness", "an example is computed, and anything more rests on an argument"),
    "citation": ("citation", "it rests on a text, and a computation can only illustrate it"),
}


class LedgerError(ValueError):
    """A claim has no evidence, or evidence against its verdict."""


@dataclass(frozen=True)
class Claim:
    id: str
    paper: str
    where: str
    claim: str
    verdict: str
    how: str
    chapter: str  # the lesson
    evidence: str  # the page that checks it
    printed: Any = None
    note: str = ""
    also_on: str | None = None  # another page on which its anchor must land
    kind: str = "computed"

    def weigh(self, evidence: Mapping[str, Any] | None) -> None:
        """Raise unless there is evidence, and it supports the verdict."""
        if evidence is None:
            raise LedgerError(
                f"the claim {self.id} ({self.where}) has no evidence: "
                f"the page {self.evidence} must call chapter.check({self.id!r}, …)"
            )
        outcome = evidence["holds"], evidence["amended"]
        if self.kind == "citation" and outcome == (None, None):
            return  # it is read from a text, so there may be nothing to compute
        if outcome not in VERDICTS[self.verdict][1]:
            raise LedgerError(
                f"the evidence for {self.id} ({self.where}) contradicts its verdict, "
                f"{self.verdict!r}: holds={outcome[0]}, amended={outcome[1]}, "
                f"computed: {evidence['computed']}. Mend the code, or the verdict in claims.toml"
            )


def as_number(printed: Any) -> Any:
    """A printed value, with text such as "−1/5" or "2⁻⁸" turned into a `Fraction`."""
    if isinstance(printed, list):
        return tuple(map(as_number, printed))
    if isinstance(printed, str) and (
        match := re.fullmatch(r"(−?[0-9/]+)([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]*)", printed)
    ):
        base, exponent = (unicodedata.normalize("NFKC", part or "1") for part in match.groups())
        return exact(base, "printed") ** int(exact(exponent, "printed"))
    return printed


def as_text(printed: Any) -> str:
    if isinstance(printed, list):
        return f"({', '.join(map(as_text, printed))})"
    return str(printed).replace("-", "−")


def _claim(id: str, entry: dict[str, Any]) -> Claim:
    entry = {"kind": "computed"} | entry
    for key, choices in ("paper", PAPERS), ("verdict", VERDICTS), ("kind", KINDS):
        if entry.get(key) not in list(choices):  # a list, as the value may not be hashable
            raise LedgerError(
                f"in claims.toml, {id} has the {key} {entry.get(key)!r}: "
                f"use one of {', '.join(map(repr, choices))}"
            )
    if entry["verdict"] == "reproduced" and entry["kind"] != "computed":
        raise LedgerError(
            f"in claims.toml, {id} is a {entry['kind']}, and only a computed check is "
            "'reproduced': use the verdict 'witnessed' or 'cited'"
        )
    try:
        statement = entry["claim"].replace("{}", as_text(entry.get("printed")))
        filled = {"paper": PAPERS[entry["paper"]], "claim": statement}
        return Claim(id, **{"evidence": entry["chapter"]} | entry | filled)
    except (KeyError, TypeError) as error:
        raise LedgerError(
            f"in claims.toml, {id} lacks a key or has an unknown one ({error}): "
            "the top of that file lists them"
        ) from None


def parse(text: str) -> dict[str, Claim]:
    return {id: _claim(id, entry) for id, entry in tomllib.loads(text).items()}


@cache
def claims() -> dict[str, Claim]:
    return parse(Path(__file__).with_name("claims.toml").read_text(encoding="utf-8"))
