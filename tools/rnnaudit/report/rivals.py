"""What a report says when the names of the tokens leave a model's configuration open."""

from dataclasses import dataclass

from rnnaudit.diagnosis.configurations import Configuration
from rnnaudit.report.spelling import as_typed, listed


@dataclass(frozen=True)
class Rival:
    """Other arguments of `load` that could be the model's own, and where it fails with them."""

    reading: Configuration
    first_failure: int | None


def doubt(rivals: list[Rival], first_failure: int | None, in_flags: bool = False) -> str | None:
    """Sentences on the rivals that would change the result, or None if none would."""
    differing = [rival for rival in rivals if rival.first_failure != first_failure]
    if not differing:
        return None
    sentences = ["This result is a guess: the model may have been trained with other tokens."]
    for rival in differing:
        n = rival.first_failure
        result = f"it first fails at n = {n:,}" if n else "no n fails"
        sentences.append(f"With {as_typed(rival.reading, in_flags)} {result}.")
    names = dict.fromkeys(name for rival in differing for name in rival.reading)
    ways = [f"--{name}" if in_flags else f"{name}= (--{name})" for name in names]
    sentences.append(f"Say how the model was trained, with {listed(ways)}.")
    return " ".join(sentences)
