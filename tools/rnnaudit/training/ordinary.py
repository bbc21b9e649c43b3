"""Train language models of aⁿbⁿ as people usually do, but with `NoisyLSTM` for `nn.LSTM`.

Each has a tokeniser's vocabulary, an embedding, and PyTorch's own initial weights.
"""

from typing import Any

from rnnaudit.training.plain import Weights, fit
from rnnaudit.training.seeding import seeded
from rnncount.inputs import need

CELLS = 8, 8, 12, 12, 16, 16, 24, 24, 32, 64  # by seed
PAD, BOS, EOS, A, B = range(5)
_VOCABULARY, _EMBEDDING, _LONGEST, _STEPS, _WARM_UP = 5, 8, 10, 1500, 500


def train_language_model(seed: int, cells: int, sigma: float, steps: int = _STEPS) -> Weights:
    """One network's weights. The noise grows to the standard deviation `sigma`."""
    torch = need("torch", "torch")
    from rnnaudit.training.layer import NoisyLSTM

    nn = torch.nn
    with seeded(seed):
        words = [torch.tensor([BOS, *[A] * n, *[B] * n, EOS]) for n in range(1, _LONGEST + 1)]
        tokens = nn.utils.rnn.pad_sequence(words, padding_value=PAD)
        inputs, targets = tokens[:-1], tokens[1:].flatten()
        model = nn.ModuleDict()
        model.embedding = nn.Embedding(_VOCABULARY, _EMBEDDING)
        model.lstm = NoisyLSTM(_EMBEDDING, cells)
        model.fc = nn.Linear(cells, _VOCABULARY)

        def loss(step: int) -> Any:
            model.lstm.noise = sigma * min(1, step / _WARM_UP)
            hidden, _ = model.lstm(model.embedding(inputs))
            logits = model.fc(hidden).flatten(0, 1)
            return nn.functional.cross_entropy(logits, targets, ignore_index=PAD)

        return fit(model, loss, steps)
