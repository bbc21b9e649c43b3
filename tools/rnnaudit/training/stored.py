"""`retrain`: the recipe behind each stored network, and the files that it is saved in."""

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rnnaudit.training import noisy, ordinary
from rnnaudit.training.plain import Weights, train
from rnncount.inputs import need, refusal
from rnncount.progress import STDERR


class Run(NamedTuple):
    """One run of training, and the names of the networks that it gives."""

    names: list[str]
    train: Callable[[], list[Weights]]


def retrain(folder: str | Path, only: str | Sequence[str] = "*") -> Path:
    """Train the book's 169 stored networks again into `folder`, and return its path.

    Each is saved as NAME.npz, under the name that it has in `rnncount.lstm.trained.TRAINED`:

    - 29 have no noise: `anbn-00` to `anbn-19`, `anbncn-00` to `anbncn-04`, and `gru-anbn-00` to
      `gru-anbn-03`. The number is the seed.
    - 120 are from *Learning to count*: `noisy-LANGUAGE-SIGMA-00` to `-09`, and
      `noisy-classifier-LANGUAGE-SIGMA-00` to `-09`. Each ten are trained together, so one of them
      takes as long as all ten.
    - 20 are that chapter's language models with an embedding and 8 to 64 cells:
      `ordinary-anbn-SIGMA-00` to `-09`. Their alphabet is `"<pad>,<bos>,<eos>,a,b"`.

    `only` chooses among them: a name such as `"anbn-04"`, a pattern such as `"noisy-anbn-2-*"`,
    or a list of these.

    It needs PyTorch, and all 169 take some minutes. It trains on one thread of the CPU, and leaves
    PyTorch's seed, threads and other settings as they were. The same machine and PyTorch build give
    the same weights every time. Others may give weights that differ from the book's.
    """
    if not isinstance(folder, str | Path) or "\0" in str(folder):
        raise ValueError(f"folder must be a path, not a {type(folder).__name__}")
    return _save(Path(os.path.expanduser(folder)), _chosen(only))


def _chosen(only: object) -> set[str]:
    """The names that match. A pattern that matches none is refused, since it is likely a slip."""
    patterns = only if isinstance(only, list | tuple) and only else [only]
    names = [name for run in _runs() for name in run.names]
    chosen: set[str] = set()
    for pattern in patterns:
        matches = {
            name for name in names if isinstance(pattern, str) and fnmatchcase(name, pattern)
        }
        if not matches:
            wanted = "a stored network's name, such as 'anbn-04', or a pattern, such as 'gru-*'"
            raise refusal(pattern, "only", wanted)
        chosen |= matches
    return chosen


def _save(folder: Path, chosen: set[str]) -> Path:
    need("torch", "torch")  # before a folder is made
    folder.mkdir(parents=True, exist_ok=True)
    for run in _runs():
        if chosen.isdisjoint(run.names):
            continue
        for name, weights in zip(run.names, run.train()):
            if name in chosen:
                np.savez(folder / f"{name}.npz", **weights)
                print(f"trained {name}", file=STDERR)
    return folder


def _runs() -> Iterator[Run]:
    for seed in range(20):
        yield _alone(f"anbn-{seed:02}", train, "anbn", seed)
    for seed in range(5):
        yield _alone(f"anbncn-{seed:02}", train, "anbncn", seed)
    for seed in range(4):
        yield _alone(f"gru-anbn-{seed:02}", train, "anbn", seed, cell="gru")
    for sigma in range(4):
        yield _with_noise("noisy", noisy.next_symbols, "anbn", sigma, cells=4)
    for sigma in 0, 2:
        yield _with_noise("noisy", noisy.next_symbols, "anbncn", sigma, cells=6)
        for language in noisy.LETTERS:
            yield _with_noise("noisy-classifier", noisy.memberships, language, sigma, cells=6)
    for sigma in 0, 2:
        for seed, cells in enumerate(ordinary.CELLS):
            name = f"ordinary-anbn-{sigma}-{seed:02}"
            yield _alone(name, ordinary.train_language_model, seed, cells, sigma)


def _alone(name: str, recipe: Callable[..., Weights], *arguments: object, **options: object) -> Run:
    return Run([name], lambda: [recipe(*arguments, **options)])


def _with_noise(
    prefix: str, examples: Callable[[str], noisy.Examples], language: str, sigma: int, cells: int
) -> Run:
    names = [f"{prefix}-{language}-{sigma}-{k:02}" for k in range(noisy.NETWORKS)]
    return Run(names, lambda: noisy.train_with_noise(examples(language), sigma, cells))
