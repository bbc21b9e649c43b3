"""What a report suggests doing next, as flags of the command or as arguments in Python."""

from collections.abc import Sequence

from rnnaudit.report.record import Record
from rnnaudit.report.spelling import as_typed
from rnnaudit.report.terminal import Line

_IN_16_BITS = "float16", "bfloat16"


def other_configuration(report: Record, in_flags: bool) -> tuple[str, Line] | None:
    """The likeliest configuration that works, on a line of its own so that it can be pasted."""
    if not report.other_readings:
        return None
    first, *others = report.other_readings
    if in_flags:
        action = "end the command with these flags"
    else:
        loader = "rc.from_function" if report.is_of_a_function else "rc.load"
        action = f"give {loader} these arguments"
        if "measure" in first:
            action += f", and rc.audit measure={first['measure']!r}"
            first = {name: first[name] for name in first if name != "measure"}
    lead = f"{action}. With them it passed a quick search to n = {report.readings_right_up_to[0]}."
    if others:
        lead += " The details list others that work: take the one that it was trained with."
    return lead, Line(as_typed(first, in_flags), label="  ", is_code=True)


def remedy(report: Record, in_flags: bool) -> str | None:
    """The tool or the setting that suits what was found, if there is one."""
    library = "in Python, rnncount" if in_flags else "rc"
    if report.first_failure is None:
        if report.is_certifiable:
            return (
                f"{library}.certify(net, 'anbn', {report.fmt!r}) may prove that it counts further."
            )
        return None
    if report.predicts and report.witness_kind == "accepted_other" and report.first_failure == 1:
        metrics = [as_typed({"measure": name}, in_flags) for name in ("deterministic", "next-set")]
        return (
            "a language model has never seen a negative example. "
            f"To learn how far it counts, use {' or '.join(metrics)}."
        )
    in_an_lstm = report.counter is not None and report.counter.readable is not None
    miscounts = report.blame == "weights" and report.mechanism != "other near miss"
    if in_an_lstm and miscounts and report.is_mendable:
        measure = "" if report.measure == "accept" else f", measure={report.measure!r}"
        return f"{library}.mend(net, {report.language!r}{measure}) may give a repaired copy."
    is_in_the_cell = report.mechanism in ("stall", "rounding in the cell")
    if in_an_lstm and is_in_the_cell and report.cell_fmt in _IN_16_BITS and not report.engine:
        wider = "--cell-format=float32" if in_flags else "cell_fmt='float32'"
        return f"a wider cell state may take it further, with {wider}."
    return None


def no_other_configuration(report: Record) -> str:
    if report.readings_cut_short:
        return f"None of the {report.readings_tried:,} likeliest other configurations works."
    return "No other order of the alphabet, token, acceptance criterion or metric works."


def about_the_engine(reports: Sequence[Record], in_flags: bool) -> str | None:
    """A pointer to the real engine, where our model of rounding often differs from it."""
    for report in reports:
        if report.fmt == report.cell_fmt and report.fmt in _IN_16_BITS and not report.engine:
            return (
                "Rounding is simulated. In 16 bits PyTorch often fails at another n: "
                f"{as_typed({'engine': 'torch'}, in_flags)} shows where."
            )
    return None
