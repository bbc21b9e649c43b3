"""When a network fails on the shortest words, look for another configuration that works."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations, islice, permutations, product
from typing import Any, NamedTuple

import numpy as np

from rnnaudit.languages.cases import FAR, OTHER, OTHER_POSITIVE, Cases, expanded, single
from rnnaudit.languages.task import Task
from rnnaudit.loading.black_box import BlackBox, in_place_of
from rnnaudit.loading.parts import Nonlinearity
from rnnaudit.loading.settling import UNSURE, UP_TO, chance_of_first_letter, spare_tokens, sureness
from rnnaudit.search.evaluator import Evaluator
from rnnaudit.search.functions.evaluator import FunctionEvaluator
from rnnaudit.search.metrics import METRICS, Metric, Prediction, metric_for
from rnnaudit.search.searching import evaluator_for, misjudged, search
from rnncount.recurrent.cells import RNNLayer
from rnncount.recurrent.model import Model
from rnncount.recurrent.network import Network
from rnncount.recurrent.rules import RULES
from rnncount.recurrent.tokens import END, role_of

Configuration = dict[str, Any]  # arguments of `load`, and `measure`

_LEAST = 2  # a configuration works if it is right this far
_JUDGING = {"rule", "measure"}  # the parts that say how outputs are judged, not what they are
_MOST_CONFIGURATIONS = 10_000
_MOST_OF_ONE_KIND = 2_000  # so that the orders of a large alphabet leave room for the rest
_MOST_ONCE_FOUND = 300


class OtherConfigurations(NamedTuple):
    """The configurations that work, likeliest first, and how far the search for them went."""

    found: list[Configuration]
    right_up_to: list[int]  # for each, and at most `UP_TO`
    tried: int
    cut_short: bool


class _Working(NamedTuple):
    changed: frozenset[str]
    right_up_to: int
    sureness: float  # that its start token was trained as one
    configuration: Configuration


def other_configurations(evaluator: Evaluator, is_right_at_1: bool) -> OtherConfigurations:
    """Change EOS, the criterion, the alphabet's order or the metric, with each start and suffix.

    A network often gets short words right without its start token, and then fails at another n. So
    the tokens are chosen afresh for each change, and a change that is not needed is never offered.
    A plain RNN is tried with its other nonlinearity too.
    """
    trying = _Trying(evaluator)
    choices = _alternatives(evaluator, trying.given)
    tokens = _token_choices(evaluator, trying.given)
    found = [option for option in _other_nonlinearity(evaluator) if _works(option, is_right_at_1)]
    tried, cut_short = 0, False
    for changes in _fewest_changes_first(choices):
        if any(
            option.changed < changes.keys() and option.right_up_to >= UP_TO // 2 for option in found
        ):
            continue
        if tried >= (_MOST_ONCE_FOUND if found else _MOST_CONFIGURATIONS):
            cut_short = not found
            break
        for framing in tokens if changes else tokens[1:]:  # the audit itself has tried that one
            tried += 1
            if (option := trying.configuration(changes, framing)) and _works(option, is_right_at_1):
                found.append(option)
    best = _likeliest_first(found)
    return OtherConfigurations(
        [option.configuration for option in best],
        [option.right_up_to for option in best],
        tried,
        cut_short,
    )


def _works(option: _Working, is_right_at_1: bool) -> bool:
    """A poor network can look better than it is under a criterion or a metric that is not its own.

    So a configuration must be right all the way if the network may simply be poor: if it is right
    at n = 1 as it stands, or may be so after one of the changes alone.
    """
    may_flatter = is_right_at_1 or (len(option.changed) > 1 and option.changed & _JUDGING)
    return option.right_up_to >= (UP_TO if may_flatter else _LEAST)


def _likeliest_first(found: list[_Working]) -> list[_Working]:
    """Those with no needless change. Of several, a token that was trained as a start wins."""
    needed = []
    for option in found:
        simpler = [other.right_up_to for other in found if other.changed < option.changed]
        is_far_better = option.right_up_to > 2 * max(simpler, default=0) + 1
        if not simpler or (is_far_better and not option.changed & _JUDGING):
            needed.append(option)
    furthest = max((option.right_up_to for option in needed), default=0)
    needed = [option for option in needed if 2 * option.right_up_to >= furthest]
    return sorted(
        needed,
        key=lambda option: (
            "measure" in option.changed,
            len(option.changed),
            -option.sureness,
            -option.right_up_to,
        ),
    )


class _Trying:
    """Tries configurations of one model, with the logits of the shortest words remembered."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.net, self.task = net, task = evaluator.net, evaluator.metric.task
        self.given: Configuration = {
            "alphabet": net.alphabet,
            "rule": net.rule,
            "end": net.acceptance.end,
            "start": net.start,
            "suffix": net.suffix,
            "measure": evaluator.metric.name,
        }
        self._has_tokens = len(net.alphabet) > len(task.letters)
        self._remembering = _remembering(net)
        # Under this kind it gets a verdict and no loss, which thousands of tries would not use.
        self._probe = single([expanded(task.plain(2))], 2, OTHER_POSITIVE)
        self._shortest = {tries: _shortest_words(task, tries) for tries in (False, True)}

    def configuration(self, changes: Configuration, framing: Configuration) -> _Working | None:
        """What comes of these changes and these tokens, unless the shortest words rule them out."""
        arguments = self.given | changes | framing
        if "alphabet" in changes and "end" not in changes:
            arguments["end"] = self._end_by_name(changes["alphabet"])
        name = arguments.pop("measure")
        try:
            box = replace(self._remembering, **arguments)
            metric = metric_for(name, self.task, box.acceptance, box.suffix)
        except ValueError:  # the criterion or the metric does not fit these outputs
            return None
        if _is_idle(changes, metric):
            return None
        quick, words = FunctionEvaluator(box, metric), self._shortest[metric.tries_negatives]
        try:
            if misjudged(quick, self._probe) or misjudged(quick, words):
                return None
        except LookupError:  # a function may have no input for a token that is only an output
            if (box.start, box.suffix) == (self.net.start, self.net.suffix):
                raise
            return None
        model = replace(self.net, **arguments)
        chance = chance_of_first_letter(model, self.task)
        if chance is not None and chance < UNSURE and model.start != self.net.start:
            return None
        return _Working(
            changed=frozenset(changes),
            right_up_to=_right_up_to(evaluator_for(model, self.task, name, "float64")),
            sureness=sureness(chance),
            configuration=self._written(arguments, changes, metric),
        )

    def _end_by_name(self, alphabet: tuple[str, ...]) -> int:
        """An EOS that is a token of the alphabet moves with it."""
        rule = self.net.acceptance
        is_token = rule.outputs == len(alphabet) and role_of(rule.alphabet[rule.end]) == END
        return alphabet.index(rule.alphabet[rule.end]) if is_token else rule.end

    def _written(
        self, arguments: Configuration, changes: Configuration, metric: Metric
    ) -> Configuration:
        """Every argument that matters is given, so that none is left to "auto"."""
        configuration = {"alphabet": list(arguments["alphabet"]), "rule": arguments["rule"]}
        if metric.uses_end:
            configuration["end"] = arguments["end"]
        if self._has_tokens:
            configuration |= {"start": arguments["start"], "suffix": arguments["suffix"]}
        if metric.name != "accept" or "measure" in changes:
            configuration["measure"] = metric.name
        return configuration


def _shortest_words(task: Task, near_misses: bool) -> Cases:
    """The positive examples for n ≤ 2, and their last blocks one off."""
    cases = task.cases(range(1, 3), near_misses)
    kept = cases.kind != OTHER
    return single(cases.each_word(kept), cases.n[kept], cases.kind[kept])


def _right_up_to(evaluator: Evaluator) -> int:
    """How far the last block gets the right verdict at every length, among the small n."""
    failure = search(evaluator, UP_TO).first_up_to_kind(FAR)
    return failure.n - 1 if failure else UP_TO


def _other_nonlinearity(evaluator: Evaluator) -> Iterator[_Working]:
    net, metric = evaluator.net, evaluator.metric
    if not isinstance(net, Network) or net.checked is not None:
        return
    plain = [layer for layer in net.layers if isinstance(layer, RNNLayer)]
    if len(plain) < len(net.layers):
        return
    other: Nonlinearity = "relu" if plain[0].nonlinearity == "tanh" else "tanh"
    changed = replace(net, layers=tuple(replace(layer, nonlinearity=other) for layer in plain))
    reach = _right_up_to(evaluator_for(changed, metric.task, metric.name, "float64"))
    yield _Working(frozenset(["nonlinearity"]), reach, 0, {"nonlinearity": other})


def _token_choices(evaluator: Evaluator, given: Configuration) -> list[Configuration]:
    """Each start token with each suffix, and those of the audit first."""
    net = evaluator.net
    spare = spare_tokens(net, [net.alphabet[k] for k in evaluator.metric.inputs])
    starts = dict.fromkeys([given["start"], None, *spare])
    # Only a classifier is told where a word ends. A language model says so itself.
    is_told = net.acceptance.outputs <= 2
    suffixes = dict.fromkeys([given["suffix"], None, *(spare if is_told else [])])
    return [{"start": start, "suffix": suffix} for suffix, start in product(suffixes, starts)]


def _alternatives(evaluator: Evaluator, given: Configuration) -> dict[str, list[Any]]:
    """The other values of each part of a configuration, the most often mistaken first."""
    alphabet = evaluator.net.alphabet
    letters = [alphabet[k] for k in evaluator.metric.inputs]
    tokens = [symbol for symbol in alphabet if symbol not in letters]
    orders = []
    placings = permutations(range(len(alphabet)), len(letters))
    for places in islice(placings, _MOST_OF_ONE_KIND + 1):  # one may be the given order
        named, rest = dict(zip(places, letters)), iter(tokens)
        orders.append(tuple(named.get(k) or next(rest) for k in range(len(alphabet))))
    choices: dict[str, list[Any]] = {
        "end": list(range(evaluator.metric.rule.outputs)),
        "rule": list(RULES),
        "alphabet": orders,
        "measure": list(METRICS),
    }
    for part, values in choices.items():
        choices[part] = [value for value in values if value != given[part]]
    return choices


def _fewest_changes_first(choices: dict[str, list[Any]]) -> Iterator[Configuration]:
    for count in range(len(choices) + 1):
        for parts in combinations(choices, count):
            for values in islice(product(*(choices[part] for part in parts)), _MOST_OF_ONE_KIND):
                yield dict(zip(parts, values))


def _is_idle(changes: Configuration, metric: Metric) -> bool:
    """Whether a configuration changes a part that it does not use, or asks for no count at all."""
    if "rule" in changes and isinstance(metric, Prediction):
        return True
    return not metric.uses_end and ("end" in changes or metric.name == "deterministic")


def _remembering(net: Model) -> BlackBox:
    """The network as a function that computes the logits of each list of tokens once."""
    if isinstance(net, BlackBox):
        remembered = cache(lambda tokens: net.call(np.array([tokens])).copy())
        return replace(net, function=lambda tokens: remembered(tuple(tokens)), batched=False)
    unframed = replace(net, start=None)
    after = cache(lambda tokens: unframed.logits(tokens, "float64"))
    return in_place_of(net, lambda tokens: after(tuple(tokens)))
