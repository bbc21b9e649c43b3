"""Languages whose words have one block of each letter, in order."""

from collections.abc import Sequence
from itertools import combinations, permutations, product

import numpy as np

from rnnaudit.languages.cases import (
    LONG,
    OTHER,
    OTHER_POSITIVE,
    POSITIVE,
    SHORT,
    Cases,
    Ints,
    Letters,
    Runs,
    in_order,
    runs_of,
    single,
    sweep,
)
from rnnaudit.languages.machines import BlockCounter
from rnnaudit.languages.task import THIN, Task


class Blocks(Task):
    """Three or more blocks, all of length n. A table of their lengths has a row for each word.

    A near miss counts at the n of its member, so a²⁵⁶b²⁵⁶c²⁵⁷ counts at 256. Any other word counts
    at its longest block.
    """

    prefix_free = True
    free = 1  # how many blocks may have any length: they fix the others

    def __init__(self, name: str, title: str, letters: str, default_n: int, max_n: int) -> None:
        self.name, self.title, self.letters = name, title, letters
        self.default_n, self.max_n = default_n, max_n
        self.last = len(letters) - 1
        self._one_more = np.eye(len(letters), dtype=np.intp)  # a row for each block
        self.machine = BlockCounter(self.free, self._later_blocks)

    def _later_blocks(self, free: Sequence[int]) -> tuple[int, ...]:
        return tuple(self.lengths(*np.array(free)[:, None])[0, self.free :].tolist())

    def lengths(self, *free: Ints) -> Ints:
        """The words that begin with blocks of these lengths."""
        return np.column_stack([free[0]] * len(self.letters))

    def members(self, n: Ints) -> list[Ints]:
        """A table for each word that is tried at n. The first is the plain one."""
        return [self.lengths(n)]

    def counts_at(self, words: Ints) -> Ints:
        """The n of each word that is no near miss."""
        return words.max(axis=1)

    def shape_of(self, words: Ints) -> Ints:
        return np.zeros(len(words), np.intp)

    def other_misses(self, n: Ints) -> list[Ints]:
        """The near misses in which an earlier block is one short or one long."""
        changes = [*self._one_more[:-1], *-self._one_more[:-1]]
        return [self.lengths(n) + change for change in changes]

    def _tables(self, n: Ints, near_misses: bool) -> list[tuple[int, int, Ints]]:
        """Tables with a row for each n, each after its kind and its shape."""
        last, tables = self._one_more[-1], []
        for index, words in enumerate(self.members(n)):
            shape = min(index, len(self.shapes) - 1)
            tables.append((POSITIVE, shape, words))
            if near_misses:
                tables += [(SHORT, shape, words - last), (LONG, shape, words + last)]
        if near_misses:
            tables += [(OTHER, 0, words) for words in self.other_misses(n)]
        return tables

    def cases(self, ns: range, near_misses: bool) -> Cases:
        n = np.array(ns)
        kinds, shapes, lengths = zip(*self._tables(n, near_misses))
        labels = np.tile(n, len(kinds)), np.repeat(kinds, len(n)), np.repeat(shapes, len(n))
        return single(in_order(np.concatenate(lengths)), *labels)

    def _side(self, thin: bool) -> int:
        """Every word is tried whose blocks are no longer than this."""
        return 8 if thin and len(self.letters) > 3 else 12

    def _with_a_block_at_one(self, n: Ints) -> list[Ints]:
        return [np.where(block, 1, self.members(n)[0]) for block in self._one_more]

    def _candidates(self, n: Ints, thin: bool) -> list[Ints]:
        """Tables that hold every further word for these n, among others."""
        blocks = len(self.letters)
        small = np.indices([self._side(thin)] * blocks).reshape(blocks, -1).T + 1
        # With a block one longer, the word for n − 1 comes to count at n.
        plain = self.members(np.arange(n[0] - 1, n[-1] + 1))[0]
        shifted = [plain + more - less for more, less in permutations(self._one_more, 2)]
        return [small, *self._with_a_block_at_one(n), *shifted, *self._more_candidates(n)]

    def _more_candidates(self, n: Ints) -> list[Ints]:
        """Four blocks could be checked as two pairs, with only a loose link between them."""
        pairs = map(sum, combinations(self._one_more, 2)) if len(self.letters) > 3 else []
        lengths = np.ones_like(n), n - 1
        return [np.where(pair, k[:, None], self.lengths(n)) for pair, k in product(pairs, lengths)]

    def further(self, ns: range, thin: bool) -> list[Cases]:
        words = np.concatenate(self._candidates(np.array(ns), thin))
        n = self.counts_at(words)
        words = words[(words.min(axis=1) > 0) & (ns[0] <= n) & (n <= ns[-1])]
        near = self._tables(np.arange(max(1, ns[0] - 1), ns[-1] + 1), near_misses=True)
        words = _without(words, np.concatenate([table for *_, table in near]))
        is_member = (self.lengths(*words.T[: self.free]) == words).all(axis=1)
        kinds = np.where(is_member, OTHER_POSITIVE, OTHER)
        return [single(in_order(words), self.counts_at(words), kinds, self.shape_of(words))]

    def sweeps(self, ns: range, top: int, most: int) -> list[Cases]:
        n = np.array(ns)
        words = self.members(n)[0]
        too_short = sweep(words, self.last, 1, np.minimum(words[:, -1] - 2, most), n)
        return [too_short, self._too_long(words, n, top, most), *self._uneven(n, top, most)]

    def _uneven(self, n: Ints, top: int, most: int) -> list[Cases]:
        """With an earlier block at 1, some last block satisfies most weighted sums of them all."""
        if self.free > 1 or self.last == 1 or most == THIN:
            return []
        # At n = 1 no block is changed, and at n = 2 the shorter words are near misses.
        n, found = n[n > 1], []
        for words in self._with_a_block_at_one(n)[:-1]:
            found.append(sweep(words[n > 2], self.last, 1, n[n > 2], n[n > 2], kind=OTHER))
            found.append(sweep(words, self.last, n + 1, top, n + 1, rises=True, kind=OTHER))
        return found

    def _too_long(self, words: Ints, n: Ints, top: int, most: int) -> Cases:
        """The last block, from two more than a member has. It ends at `most`, if not before."""
        return sweep(words, self.last, n + 2, min(top, most), n + 2, rises=True)

    def plain(self, n: int) -> Runs:
        return list(enumerate(self.members(np.array([n]))[0][0].tolist()))

    def contains(self, word: Sequence[int] | Letters) -> bool:
        if list(word) != sorted(word):  # which settles nearly every short word quickly
            return False
        runs = runs_of(word)
        if [letter for letter, _ in runs] != list(range(len(self.letters))):
            return False
        lengths = np.array([length for _, length in runs])
        return np.array_equal(self.lengths(*lengths[: self.free, None])[0], lengths)

    def choices(self, block: int) -> tuple[int, int]:
        """What may come in the place of a block's first symbol, and of each later one."""
        letter = 1 << block
        first = letter | letter >> 1 if block <= self.free else letter
        later = letter | letter << 1 if block < self.free else letter
        return first, later

    def following(self, word: Letters) -> Ints:
        first, later = np.array([self.choices(block) for block in range(len(self.letters))]).T
        begins_a_block = np.diff(word, prepend=-1) > 0
        return np.append(np.where(begins_a_block, first[word], later[word]), self.end_bit)

    def describe_words(self, top: int) -> str:
        return f"{self.title} for every n from 1 to {top:,}"

    def _describe_sweeps(self, top: int, thin: bool) -> str:
        if thin and top > THIN:
            return f"up to {THIN} (and only for n up to {THIN}, as each word costs a call)"
        return f"up to {top:,}"

    def describe_all(self, top: int, thin: bool) -> str:
        changes = ["each block one short, one long or at 1", "one longer by 1 and another shorter"]
        if len(self.letters) > 3:
            changes.append("any two one short or at 1")
        changes.append(f"the last at every length {self._describe_sweeps(top, thin)}")
        if not thin:
            changes[-1] += ", also after a block at 1"
        return (
            f"{self.describe_words(top)}; those words with {', with '.join(changes)}, as long as "
            f"no block passes {top:,}; and every word with blocks of 1 to "
            f"{min(top, self._side(thin))}"
        )

    def room(self, n: int) -> int:
        return 64 * len(self.letters)


def _without(words: Ints, others: Ints) -> Ints:
    """The rows of one table that are not in another, each once."""
    both = np.vstack([others, words])
    order = np.lexsort(both.T[::-1])  # which is stable, so a row of `others` comes first
    is_first = np.append(True, np.diff(both[order], axis=0).any(axis=1))
    return both[order[is_first & (order >= len(others))]]


class Pairs(Blocks):
    """aⁿbⁿ. Its near misses and its sweeps together are every aⁱbʲ."""

    def other_misses(self, n: Ints) -> list[Ints]:
        return []  # one a more or fewer gives the last-block miss of another n

    def further(self, ns: range, thin: bool) -> list[Cases]:
        return super().further(ns, thin) if thin else []

    def _candidates(self, n: Ints, thin: bool) -> list[Ints]:
        return self._with_a_block_at_one(n)

    def describe_all(self, top: int, thin: bool) -> str:
        if thin and top > THIN:
            return (
                f"every aⁱbʲ with i and j from 1 to {THIN}; and past that, as each word costs a "
                f"call, only {self.describe_words(top)}, with each block one short, one long or at "
                f"1, as long as no block passes {top:,}"
            )
        return f"every aⁱbʲ with i and j from 1 to {top:,}"


class Squares(Pairs):
    """aⁿb^(n²). A word counts at its number of a's."""

    sweeps_grow = False

    def lengths(self, *free: Ints) -> Ints:
        return np.column_stack([free[0], free[0] ** 2])

    def counts_at(self, words: Ints) -> Ints:
        return words[:, 0]

    def other_misses(self, n: Ints) -> list[Ints]:
        # At n = 1 the first of these would be the word that is one short.
        fewer = np.where(n > 1, n - 1, n + 1)
        return [np.column_stack([n, fewer**2]), np.column_stack([n, (n + 1) ** 2])]

    def _candidates(self, n: Ints, thin: bool) -> list[Ints]:
        return self._with_a_block_at_one(n)[1:]

    def _too_long(self, words: Ints, n: Ints, top: int, most: int) -> Cases:
        return sweep(words, self.last, n**2 + 2, np.minimum((n + 1) ** 2, most), n)

    def describe_all(self, top: int, thin: bool) -> str:
        if thin and (top + 1) ** 2 > THIN:
            return (
                f"every aⁱbʲ with i up to {min(top, THIN)} and j up to (i + 1)² or {THIN}; and "
                f"past that, as each word costs a call, only {self.describe_words(top)}, with "
                f"each block one short and one long, and with one b, as long as i ≤ {top:,}"
            )
        return f"every aⁱbʲ with i up to {top:,} and j up to (i + 1)²"


class Sums(Blocks):
    """aⁿbᵐcⁿ⁺ᵐ with n, m ≥ 1. A word counts at the larger of its first two blocks."""

    free = 2
    shapes = ("n = m", "n ≠ m")
    has_other_positives = long_words_count_early = True

    def lengths(self, *free: Ints) -> Ints:
        return np.column_stack([*free, free[0] + free[1]])

    def members(self, n: Ints) -> list[Ints]:
        tables = [self.lengths(n, n)]
        for other in 1, 2, (n + 1) // 2, n - 1:
            m = np.clip(other, 1, n)
            tables += [self.lengths(n, m), self.lengths(m, n)]
        return tables

    def counts_at(self, words: Ints) -> Ints:
        return words[:, :2].max(axis=1)

    def shape_of(self, words: Ints) -> Ints:
        return (words[:, 0] != words[:, 1]).astype(np.intp)

    def other_misses(self, n: Ints) -> list[Ints]:
        none = np.zeros_like(n)
        return [np.column_stack([none, n, n + 1]), np.column_stack([n, none, n + 1])]

    def _too_long(self, words: Ints, n: Ints, top: int, most: int) -> Cases:
        return sweep(words, self.last, 2 * n + 2, min(2 * top, most), n)

    def _more_candidates(self, n: Ints) -> list[Ints]:
        changes = [*self._one_more[:2], *-self._one_more[:2]]
        members = self.members(np.arange(max(1, n[0] - 1), n[-1] + 2))
        return [words + change for words, change in product(members, changes)]

    def describe_words(self, top: int) -> str:
        return (
            f"{self.title} with one count at every n from 1 to {top:,}, "
            "and the other at 1, 2, half of n, n − 1 and n"
        )

    def describe_all(self, top: int, thin: bool) -> str:
        return (
            f"{self.describe_words(top)}, with each block one short and one long; where n = m, "
            "also with each block at 1, with one block longer by 1 and another shorter, and with "
            f"the last block at every length {self._describe_sweeps(2 * top, thin)}; and every "
            f"word with blocks of 1 to 12; all as long as neither count passes {top:,}"
        )
