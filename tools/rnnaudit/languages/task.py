"""What an audit needs of a language: its positive examples, and the negative ones beside them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import product

import numpy as np

from rnnaudit.languages.cases import (
    LONG,
    OTHER,
    OTHER_SHAPE,
    POSITIVE,
    SHORT,
    Cases,
    Ints,
    Letters,
    Runs,
    Table,
    in_order,
    single,
)
from rnnaudit.languages.machines import Machine
from rnncount.progress import advance
from rnncount.recurrent.rules import Flags

# A search is *thin*, and tries fewer long words, if each one costs a call of a function. It then
# tries a block at every length only up to this.
THIN = 64
_SHORT_WORDS = 3**8  # at most this many of one length


class Task(ABC):
    """A language with its plan of search."""

    name: str
    letters: str
    default_n: int
    max_n: int
    shapes: tuple[str, ...] = ("plain",)  # the families of words that are tried
    prefix_free = False  # whether no word of the language begins another
    has_choice_at_every_step = False  # whether no symbol of a member is ever certain
    has_other_positives = False  # whether other words of the language count, besides those for n
    counts_short_words = False  # whether some of `short_words` count at an n
    sweeps_grow = True  # whether the sweeps for an n depend on how far the search goes
    long_words_count_early = False  # whether a longer search can find an earlier failure
    has_uncounted_positives = False  # whether it may have short words that do not count at all
    sweeps_meet_members = False  # whether a last block of another length may give a member
    knows_what_follows = True  # whether `following` is quick enough to ask just for a loss
    why_unpredictable: str | None = None  # if `following` cannot be trusted
    machine: Machine | None = None  # which recognises it letter by letter
    n_is_length = False  # whether n is a word's length, and not something that is counted in it

    @abstractmethod
    def contains(self, word: Sequence[int] | Letters) -> bool:
        """Whether the word is in the language."""

    @abstractmethod
    def plain(self, n: int) -> Runs:
        """The simplest word for n."""

    @abstractmethod
    def following(self, word: Letters) -> Ints:
        """What may follow each prefix of a member: bit k for letter k, and `end_bit` for EOS."""

    @abstractmethod
    def cases(self, ns: range, near_misses: bool) -> Cases:
        """The positive examples for these n, and their near misses."""

    def further(self, ns: range, thin: bool) -> list[Cases]:
        """The other single words that count at these n."""
        return []

    def sweeps(self, ns: range, top: int, most: int) -> list[Cases]:
        """The words for these n with a last block of other lengths, none of them over `most`.

        `top` is how far the search goes.
        """
        return []

    @abstractmethod
    def describe_words(self, top: int) -> str:
        """The positive examples that are tried for n up to `top`."""

    @abstractmethod
    def describe_all(self, top: int, thin: bool) -> str:
        """Those, and the negative examples that count with them."""

    @abstractmethod
    def room(self, n: int) -> int:
        """Roughly how many numbers it takes to hold the words for n."""

    @property
    def end_bit(self) -> int:
        return 1 << len(self.letters)

    @property
    def short_length(self) -> int:
        """The length up to which every word is tried."""
        return max(k for k in range(1, 13) if len(self.letters) ** k <= _SHORT_WORDS)

    @property
    def short_words(self) -> Cases:
        """Every word up to that length, the shortest first."""
        return every_word(len(self.letters), self.short_length)

    @cached_property
    def short_members(self) -> Flags:
        """Which of the short words are in the language."""
        letters, lengths = range(len(self.letters)), range(1, self.short_length + 1)
        words = (word for length in lengths for word in product(letters, repeat=length))
        return np.array([self.contains(word) for word in words])

    def alone(self, ns: range) -> Cases:
        """Each letter by itself, n times over, where that is no word of the language."""
        lengths = np.kron(np.array(ns)[:, None], np.eye(len(self.letters), dtype=np.intp))
        lengths = lengths[self.are_wrong_alone(lengths)]
        return single(in_order(lengths), lengths.sum(axis=1), OTHER_SHAPE)

    def are_wrong_alone(self, lengths: Ints) -> Flags:
        return np.ones(len(lengths), bool)

    def complete(self, word: Letters) -> Flags:
        """Which prefixes of a member, from the empty one on, are members too."""
        return self.following(word) & self.end_bit > 0

    def inputs(self, alphabet: Sequence[str], letters: Sequence[str]) -> list[int]:
        """A network's input for each letter: by name, in either case, or else in order."""
        by_lower_case = {letter.lower(): letter for letter in letters}
        for names in self.letters, "abcd"[: len(self.letters)], letters:
            symbols = [s if s in alphabet else by_lower_case.get(s.lower(), s) for s in names]
            if len(symbols) == len(set(symbols) & set(alphabet)) == len(self.letters):
                return [alphabet.index(symbol) for symbol in symbols]
        raise ValueError(
            f"{self.name} needs the symbols {', '.join(self.letters)}, and the alphabet is "
            f"{list(alphabet)}: give them those names, or write other tokens like <pad>"
        )


@cache
def every_word(letters: int, longest: int) -> Cases:
    """Each is given as the beginning of a longest word, so that one call serves many."""
    rows, lengths = [], []
    for length in range(1, longest + 1):
        words = np.indices([letters] * length).reshape(length, -1).T
        rows.append(np.pad(words, [(0, 0), (0, longest - length)]))
        lengths += [length] * len(words)
    table = np.vstack(rows)
    whole = single(Table(table, np.ones_like(table)), 0, OTHER_SHAPE)
    return replace(whole, shortest=np.array(lengths), longest=np.array(lengths))


class ExpandedTask(Task):
    """A language whose words are made one at a time."""

    @abstractmethod
    def members(self, n: int) -> Iterator[tuple[int, Letters]]:
        """The words for n, each after the index of its shape."""

    @abstractmethod
    def other_misses(self, n: int, word: Letters) -> Iterator[Letters]:
        """Words outside the language that differ from a positive example before its last block."""

    def last_block_misses(self, word: Letters) -> Iterator[tuple[int, Letters]]:
        yield from _one_off(word)

    def cases(self, ns: range, near_misses: bool) -> Cases:
        labels, words = [], []
        members = lru_cache(maxsize=3)(lambda n: list(self.members(n)))
        for n in ns:
            # A word that is one short or one long of a neighbouring n counts there.
            taken: set[bytes] = set()
            for m in range(max(1, n - 1), n + 2):
                for _, member in members(m):
                    taken.update(miss.tobytes() for _, miss in _one_off(member))
            for shape, member in members(n):
                tried = [(POSITIVE, member)]
                if near_misses:
                    others = self.other_misses(n, member)
                    tried += self.last_block_misses(member)
                    tried += [(OTHER, miss) for miss in others if miss.tobytes() not in taken]
                labels += [(n, kind, shape) for kind, _ in tried]
                words += [word for _, word in tried]
            advance(0)
        return single(words, *np.array(labels).T)

    def room(self, n: int) -> int:
        return 4 * len(self.shapes) * sum(repeats for _, repeats in self.plain(n))


def _one_off(word: Letters) -> list[tuple[int, Letters]]:
    return [(SHORT, word[:-1]), (LONG, np.append(word, word[-1]))]


def spread_blocks(word: Letters, most: int) -> list[tuple[int, int]]:
    """Where each block but the last starts and stops: at most so many, evenly spread."""
    edges = np.flatnonzero(np.diff(word, prepend=-1))
    chosen = np.arange(len(edges) - 1)
    if len(chosen) > most:
        chosen = np.linspace(0, len(chosen) - 1, most).astype(int)
    return list(zip(edges[chosen].tolist(), edges[chosen + 1].tolist()))


def perturbed(word: Letters, most: int) -> Iterator[Letters]:
    """The word with each block but the last one short and one long: at most so many blocks."""
    for start, _ in spread_blocks(word, most):
        yield np.delete(word, start)
        yield np.insert(word, start, word[start])
