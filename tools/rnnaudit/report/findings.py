"""`Report`: what an audit found, as fields, as text and as JSON."""

import json
from dataclasses import asdict, replace
from typing import Any

from rnnaudit.report import details
from rnnaudit.report.brief import brief
from rnnaudit.report.record import Record
from rnnaudit.report.terminal import as_text

MENDABLE = "anbn", "anbncn"  # the languages that `mend` knows

# The errors that version 1 of the JSON has in every report.
_KINDS = "rejected", "accepted_short", "accepted_long", "accepted_other"
_NOT_IN_JSON = (
    "by_n",
    "group_trace",
    "is_certifiable",
    "is_mendable",
    "language_sample",
    "language_title",
    "short_headline",
)


class Report(Record):
    """An audit's findings. Print it or its `details()`, show it in a notebook, or read its fields.

    `first_failure` is the least n with any error, or None if there is none up to `searched_to`.
    `headline` says on which words the network was right until then. `first_rejected`,
    `first_accepted_short`, `first_accepted_long` and `first_accepted_other` are the least n with
    each kind of error. `failures` maps each kind to all its ranges of n, both ends included.
    Brackets and aⁿbᵐcⁿ⁺ᵐ have a fifth, "rejected_other". Under the metrics "next-set" and
    "deterministic" the one kind is "wrong_step". `witness` is the first counterexample, as a list
    of (symbol, repeats).

    `misjudged` is true if any word of any shape went wrong. Its `short` and `long` count those
    wrongly accepted, and `rejected` the short positive examples that count at no n and were
    rejected. `wrongly_accepted` lists the short ones. `breadth_first` has the `word` that the
    search of the network's states found, if any. It is None if that search did not run.

    `configuration` holds what was assumed, and `checked` says what that was compared with, or is
    None. `tokens` says why those start, end and suffix tokens were taken. `is_guess` is true if
    their names left that open, and one of the `rivals` would change the first failure.

    `blame` is "weights" for learned error, "format" for rounding error, "reading" for a wrong
    configuration, or None. `mechanism` is a name such as "leak" or "unequal steps". `verdict` says
    where it fails and why in sentences, and `cause` adds what was `misjudged`. `counter` is the
    cell that counts alone, or None. `group` has the `cells` of an LSTM whose correction puts the
    word right, or is None. `arithmetic` says whose it was. The audit's manual has every field.

    >>> report = rc.audit(rc.anbn_lstm(), "anbn", fmt="bfloat16", max_n=300)
    >>> report.first_failure, report.blame, report.mechanism
    (257, 'format', 'stall')
    """

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each `n` that was searched, ready for `pandas.DataFrame`.

        `right` says whether every word that counts at n was judged rightly. `margin` is the
        distance, in logits, of the closest decision on those words: below 0 if one was wrong.

        A language model also has a `loss` and an `accuracy`, over the steps of the positive
        examples for n. The loss is the mean cross-entropy of the next symbol in nats, and a step is
        accurate if its largest output may follow. Under the metric "deterministic", only steps
        without a choice count towards the accuracy. Under the rule "sigmoid" and the metric
        "next-set", each output is scored alone against whether it may follow, and all must be
        right. Both are None for a classifier or with a suffix. A `Language` of your own has those
        that need to know what may follow only under "next-set" and "deterministic". For a language
        model's weights, the first call reads every positive example to its end, which may take
        longer than the audit did.

        >>> row = rc.audit(rc.anbn_lstm(), fmt="bfloat16", max_n=300).rows()[256]
        >>> row["n"], row["right"], row["margin"] < 0
        (257, False, True)
        """
        return self.by_n.listed()

    def findings(self) -> list[details.Finding]:
        """The rows of the details, as (label, text)."""
        return details.findings(self, in_flags=False)

    def summary(self) -> str:
        """The default report, without its pointer to the details."""
        return as_text(brief([self], in_flags=False))

    def details(self) -> str:
        """The whole report as text, as the command prints it with `--verbose`.

        It adds every n that fails, the counter's figures, all the assumptions, and lines of
        PyTorch that run the counterexample on your own model.
        """
        return as_text([*brief([self], in_flags=False), *details.details([self], in_flags=False)])

    def __repr__(self) -> str:
        return as_text(brief([self], in_flags=False, more="report.details() gives the rest."))

    def to_dict(self) -> dict[str, Any]:
        """Everything in the report but its `rows` and its drawing, as plain data.

        `censored` is true if no n failed, so that the first failure lies past `searched_to`.
        """
        data: dict[str, Any] = {"version": 1, "first_failure": self.first_failure}
        data["censored"] = self.first_failure is None
        data |= {f"first_{kind}": self._first(kind) for kind in _KINDS}
        data["arithmetic_caveat"] = self.arithmetic_caveat
        fields = asdict(replace(self, by_n=None, group_trace=None))  # type: ignore[arg-type]
        for name in _NOT_IN_JSON:
            del fields[name]
        # Version 1 has every kind in every report, also one that was not tried.
        fields["failures"] = {kind: [] for kind in _KINDS} | fields["failures"]
        for holder in fields, fields["group"]:
            if holder and holder["budget"]:
                holder["budget"] = holder["budget"]._asdict()
        return data | fields

    def to_json(self) -> str:
        """`to_dict` as JSON text."""
        return json.dumps(self.to_dict(), indent=1)
