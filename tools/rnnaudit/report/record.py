"""The fields of a report. `Report` documents them."""

from dataclasses import dataclass, field

from rnnaudit.diagnosis.cause import Blame, Mechanism
from rnnaudit.diagnosis.configurations import Configuration
from rnnaudit.diagnosis.counter import Counter
from rnnaudit.diagnosis.drift import Budget
from rnnaudit.diagnosis.group import Group, GroupTrace
from rnnaudit.diagnosis.wrong_step import WrongStep
from rnnaudit.report.misjudged import Misjudged
from rnnaudit.report.rivals import Rival
from rnnaudit.report.rows import Rows
from rnnaudit.report.witness import Named
from rnnaudit.search.evaluator import OWN_ARITHMETIC
from rnnaudit.search.results import Ranges

WRONG_STEP = "wrong_step"  # the one kind of error under a metric of prediction


@dataclass(frozen=True)
class Assumed:
    """The configuration under which a model was run."""

    model: str  # its type of cell, or "function"
    inputs: dict[str, int]  # the symbols that play the language's letters, with their indices
    letters: list[str]  # the language's own names for them
    outputs: int
    rule: str
    threshold: float
    start: str | None
    suffix: str | None
    end: int | None  # the output for EOS, or a classifier's class for "in the language"
    end_token: str | None  # that output's name, if the alphabet has one for it


@dataclass(frozen=True)
class BreadthFirst:
    """How many words the breadth-first search ran, the longest, and the first that went wrong."""

    words: int
    length: int
    word: str | None


@dataclass(frozen=True, repr=False)
class Record:
    # What was asked.
    language: str
    language_title: str
    language_sample: str  # its first words, if it is the reader's own, since those share one name
    measure: str
    fmt: str
    cell_fmt: str
    engine: str | None
    arithmetic: str
    max_n: int

    # What was assumed.
    configuration: Assumed
    checked: str | None
    assumptions: list[str]
    tokens: str | None
    rivals: list[Rival]
    is_guess: bool

    # What the search found.
    searched_to: int  # less than max_n if the search stopped at the first failure
    searched: str
    headline: str
    short_headline: str  # it names fewer of the words, if the list is long
    breadth_first: BreadthFirst | None
    failures: dict[str, Ranges]
    first_by_shape: dict[str, int | None]
    witness: Named | None
    witness_kind: str | None
    wrong_step: WrongStep | None
    wrongly_accepted: list[str]
    misjudged: Misjudged
    by_n: Rows = field(compare=False)

    # Why it fails.
    other_readings: list[Configuration] | None  # None if there was no need to look
    readings_right_up_to: list[int]
    readings_tried: int
    readings_cut_short: bool
    counter: Counter | None
    no_counter: str | None  # why there is none
    budget: Budget | None
    group: Group | None
    no_group: str | None  # why there is none, if one was sought
    group_trace: GroupTrace | None = field(compare=False)
    pace: float | None  # how far the state moves on a symbol, beside early on
    float64_failure: int | None
    float64_searched_to: int | None
    blame: Blame | None
    mechanism: Mechanism | None
    explanation: str  # the blame and the mechanism in words, or "" if there is nothing to explain
    verdict: str
    cause: str

    # What can be done next.
    pytorch: str
    predicts: bool  # whether the outputs can be read as the next symbol
    is_certifiable: bool  # whether `certify` takes this kind of network and question
    is_mendable: bool  # whether `mend` does

    def _first(self, kind: str) -> int | None:
        ranges = self.failures.get(kind)
        return ranges[0][0] if ranges else None

    @property
    def first_rejected(self) -> int | None:
        return self._first("rejected")

    @property
    def first_accepted_short(self) -> int | None:
        return self._first("accepted_short")

    @property
    def first_accepted_long(self) -> int | None:
        return self._first("accepted_long")

    @property
    def first_accepted_other(self) -> int | None:
        return self._first("accepted_other")

    @property
    def first_failure(self) -> int | None:
        return min((ranges[0][0] for ranges in self.failures.values() if ranges), default=None)

    @property
    def is_of_a_function(self) -> bool:
        return self.fmt == OWN_ARITHMETIC

    @property
    def title(self) -> str:
        engine = ", run by PyTorch" if self.engine else ""
        return f"{self.language} in {self.fmt}{engine}{self.conditions}"

    @property
    def conditions(self) -> str:
        """What was asked that is not the default, as clauses to follow a title."""
        cell = "" if self.cell_fmt == self.fmt else f", with the cell state in {self.cell_fmt}"
        return cell + ("" if self.measure == "accept" else f", under the metric {self.measure}")

    @property
    def arithmetic_caveat(self) -> str | None:
        """Weights are run on batches of words, and a batch's size sets the order of its sums."""
        if self.is_of_a_function:
            return None
        return (
            "If a network magnifies tiny differences, a verdict can hang on the order of a sum, "
            "most of all in float64. A word that is run alone may then get another."
        )
