"""Train a standard layer, with no noise, to predict the next symbol of the words with n ≤ 30."""

from collections.abc import Callable
from typing import Any

from rnnaudit.training.seeding import seeded
from rnncount.inputs import need

Weights = dict[str, Any]  # NumPy arrays, under PyTorch's names

LETTERS = {"anbn": 2, "anbncn": 3}
LONGEST, CELLS, STEPS = 30, 4, 2000


def train(
    language: str, seed: int, steps: int = STEPS, cells: int = CELLS, cell: str = "lstm"
) -> Weights:
    """One network's weights, under PyTorch's names.

    `cell` is "lstm", "gru", or a plain RNN's nonlinearity: "tanh" or "relu".
    """
    torch = need("torch", "torch")
    nn, symbols = torch.nn, LETTERS[language]
    with seeded(seed):
        words = [torch.arange(symbols).repeat_interleave(n) for n in range(1, LONGEST + 1)]
        following = [torch.cat([word[1:], torch.tensor([symbols])]) for word in words]
        x = torch.eye(symbols)[nn.utils.rnn.pad_sequence(words)]
        targets = nn.utils.rnn.pad_sequence(following, padding_value=-100).flatten()

        if cell in ("lstm", "gru"):
            name, layer = cell, getattr(nn, cell.upper())(symbols, cells)
            with torch.no_grad():
                layer.bias_ih_l0[cells : 2 * cells] += 3  # start with f, or a GRU's z, nearly at 1
        else:
            name, layer = "rnn", nn.RNN(symbols, cells, nonlinearity=cell)
        model = nn.ModuleDict({name: layer, "fc": nn.Linear(cells, symbols + 1)})

        def loss(step: int) -> Any:
            logits = model.fc(layer(x)[0])
            return nn.functional.cross_entropy(logits.flatten(0, 1), targets)

        return fit(model, loss, steps)


def fit(model: Any, loss: Callable[[int], Any], steps: int) -> Weights:
    """Minimise the loss, which may depend on the step, by Adam with clipped gradients."""
    torch = need("torch", "torch")
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    for step in range(steps):
        optimiser.zero_grad()
        loss(step).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
    return {name: weights.numpy() for name, weights in model.state_dict().items()}
