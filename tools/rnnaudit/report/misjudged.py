"""How many words of any shape a network got wrong, as every summary says it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Misjudged:
    """The words of any shape that went wrong. It is true if there are any."""

    short: int  # wrongly accepted, of all the short words
    long: int  # wrongly accepted, of the longer words that were tried
    rejected: int  # short words of the language that count at no n
    shortest: str | None
    shortest_long: str | None
    shortest_rejected: str | None
    long_rejected: str | None = None  # a longer word of the language, found breadth first
    short_length: int | None = None  # every word up to this length was tried, and is called short
    accepted_length: int = 0  # the symbols in the shortest word that is wrongly accepted, or 0
    rejected_length: int = 0  # and likewise for those wrongly rejected

    def __bool__(self) -> bool:
        return bool(self.short or self.long or self.rejected or self.long_rejected)

    def __str__(self) -> str:
        return _described([self]) if self else ""


def in_a_sentence(audits: list[Misjudged], varying: str = "the format") -> str:
    """What was misjudged, said once for audits that differ in `varying`, or else nothing."""
    if not any(audits):
        return ""
    varies = len({str(audit) for audit in audits}) > 1
    depending = f", depending on {varying}" if varies else ""
    tried = f"Among all words of up to {audits[0].short_length} symbols and some longer ones"
    return f"{tried}, it {_described(audits)}{depending}."


def _described(audits: list[Misjudged]) -> str:
    """A clause. A word may be written in runs, so its text does not show which is the shortest."""
    clauses = []
    if accepting := [audit for audit in audits if audit.short or audit.long]:
        short = _words([audit.short for audit in audits], "short")
        long = _words([audit.long for audit in audits], "long")
        least = min(accepting, key=lambda audit: audit.accepted_length)
        word = least.shortest or least.shortest_long
        clauses.append(f"accepts {' and '.join(filter(None, [short, long]))} (shortest: {word!r})")
    if rejecting := [audit for audit in audits if audit.rejected or audit.long_rejected]:
        least = min(rejecting, key=lambda audit: audit.rejected_length)
        word = least.shortest_rejected or least.long_rejected
        if short := _words([audit.rejected for audit in audits], "short"):
            clauses.append(f"rejects {short} (shortest: {word!r})")
        else:
            clauses.append(f"rejects {word!r}")
    return f"wrongly {', and '.join(clauses)}"


def _words(counts: list[int], kind: str) -> str:
    low, high = min(counts), max(counts)
    number = f"{high:,}" if low == high else f"{low:,} to {high:,}"
    return f"{number} {kind} {'word' if high == 1 else 'words'}" if high else ""
