"""The rest of a report, which `--verbose` prints: labelled rows, the assumptions and a program."""

from collections.abc import Sequence

from rnnaudit.diagnosis.drift import Budget
from rnnaudit.report import advice
from rnnaudit.report.brief import UNCHECKED, error, leading
from rnnaudit.report.explanation import cells_named, joined, tested
from rnnaudit.report.record import WRONG_STEP, Record
from rnnaudit.report.spelling import as_typed, listed
from rnnaudit.report.terminal import Line
from rnnaudit.search.results import Ranges
from rnncount.inputs import printable

Finding = tuple[str, str]  # a label and its text

LABELS = {
    "rejected": "rejects the word",
    "accepted_short": "accepts one short",
    "accepted_long": "accepts one long",
    "accepted_other": "accepts another",
    "rejected_other": "rejects another",
    WRONG_STEP: "has a wrong step",
}
_UNUSUAL_CALL = "If it is called in an unusual way, add forward=, or use rc.from_function."
_SEVERAL_WORK = (
    "These may fail at different n, and the likeliest comes first. "
    "Take the one that the model was trained with."
)


def details(reports: Sequence[Record], in_flags: bool) -> list[Line]:
    """Each format's rows, and then what the formats share."""
    lines, main = [], leading(reports)
    for report in reports:
        lines += [Line(), Line(f"Details of {report.title}")]
        lines += [Line(text, f"  {label:<19}") for label, text in findings(report, in_flags)]

    lines += [Line(), Line("Assumed")]
    lines += [Line(text, "  ") for text in main.assumptions if text != f"tokens: {main.tokens}"]

    lead = f"Real engines round differently. To confirm the result for {main.fmt} in PyTorch:"
    if main.is_of_a_function or main.engine:
        lead = "To run the word again:"
    program = [Line(code, is_code=True) for code in main.pytorch.split("\n")]
    return [*lines, Line(), Line(lead), Line(), *program]


def findings(report: Record, in_flags: bool) -> list[Finding]:
    """The rows that apply to a report."""
    rows = []
    if report.checked is None:
        rows.append(("configuration", joined(UNCHECKED, _UNUSUAL_CALL)))
    if report.tokens:
        rows.append(("tokens", report.tokens))
    rows += [("covers", report.headline), ("cause", report.cause)]
    rows += _other_configurations(report, in_flags) + _failures(report)
    if report.measure == "accept":
        rows += _other_shapes(report)
    rows += _inside(report)
    if remedy := advice.remedy(report, in_flags):
        rows.append(("try", remedy))
    engine = advice.about_the_engine([report], in_flags)
    arithmetic = joined(f"It is {report.arithmetic}.", engine, report.arithmetic_caveat)
    rows += [("arithmetic", arithmetic), ("searched", report.searched)]
    return [(label, printable(text)) for label, text in rows]


def _other_configurations(report: Record, in_flags: bool) -> list[Finding]:
    if report.other_readings is None:
        return []
    if not report.other_readings:
        return [("would work", advice.no_other_configuration(report))]
    rows = []
    for configuration, n in zip(report.other_readings[:5], report.readings_right_up_to):
        rows.append(("would work", f"{as_typed(configuration, in_flags)} is right for n ≤ {n}"))
    if len(rows) > 1:
        rows.append(("which to take", _SEVERAL_WORK))
    return rows


def _failures(report: Record) -> list[Finding]:
    rows = [(LABELS[kind], _spans(report, ranges)) for kind, ranges in report.failures.items()]
    if report.witness is None:
        return rows
    if len(report.first_by_shape) > 1:
        firsts = [f"{shape}: {n or 'none'}" for shape, n in report.first_by_shape.items()]
        rows.append(("first n, by shape", "; ".join(firsts)))
    counterexample = f"It {error(report)}."
    if step := report.wrong_step:
        counterexample += f" It predicts {_as_set(step.predicted)}, not {_as_set(step.expected)}."
    rows.append(("counterexample", counterexample))
    return rows


def _spans(report: Record, ranges: Ranges) -> str:
    if not ranges:
        is_whole = report.searched_to == report.max_n
        return "never" if is_whole else f"not by n = {report.searched_to:,}"
    spans = [f"{low}" if low == high else f"{low}–{high}" for low, high in ranges]
    return f"at n = {listed(spans, most=6)}"


def _as_set(symbols: list[str]) -> str:
    return "{" + ", ".join("EOS" if symbol == "END" else symbol for symbol in symbols) + "}"


def _other_shapes(report: Record) -> list[Finding]:
    short = long = "none is wrongly accepted"
    misjudged = report.misjudged
    if misjudged.short:
        short = f"wrongly accepts {listed(report.wrongly_accepted, most=5)}"
    if misjudged.rejected:
        short += f"; wrongly rejects {misjudged.rejected:,}, such as {misjudged.shortest_rejected}"
    if misjudged.long:
        long = f"wrongly accepts {misjudged.long:,}, such as {misjudged.shortest_long}"
    if misjudged.long_rejected:
        long += f"; wrongly rejects {misjudged.long_rejected}"
    return [("short words", short), ("long words", long)]


def _inside(report: Record) -> list[Finding]:
    rows = []
    if report.no_counter is not None:
        rows.append(("counter", report.no_counter))
    if (counter := report.counter) is not None:
        evidence = (
            f"|r| = {counter.correlation:.3f} with the count; "
            f"{counter.patches_confirmed} of {counter.patches} patches confirm it"
        )
        rows.append(("counter", f"cell {counter.cell} of layer {counter.layer} ({evidence})"))
        keeps = "forget gate" if counter.is_in_an_lstm else "keeps"
        steps = f"γ = {counter.gamma:.4f} up, {counter.step_down:.4f} down"
        kept = f"{keeps} {counter.forget:.5f} up, {counter.forget_down:.5f} down"
        rows.append(("its steps", f"{steps}; {kept}"))
        if counter.is_in_an_lstm:
            reach = f"through tanh up to Γ = {counter.readable:,}"
            rows.append(("can be read", f"{reach}; counting back to zero does not need that"))
    if counter and report.budget:
        unit = f"in steps of γ = {counter.gamma:.4f}, summed to the end of the first miscount"
        rows.append(("drift", f"{unit}: {_in_parts(report.budget)}"))
    if report.no_group is not None:
        rows.append(("group", f"none: {report.no_group}"))
    if group := report.group:
        rows.append(("group", f"{cells_named(group.cells)}. {tested(group)}"))
        if group.budget:
            rows.append(("its drift", f"in the group's own steps: {_in_parts(group.budget)}"))
    if report.pace is not None:
        moves = f"moves {report.pace:.3g} times as far on a symbol as it did early on"
        rows.append(("hidden state", f"at the first miscount, {moves}"))
    return rows


def _in_parts(budget: Budget) -> str:
    parts = ", ".join(f"{name} {x:+z.2f}" for name, x in budget._asdict().items())
    return f"{parts}; in all {sum(budget):+z.2f}"
