"""What several test files need."""

import contextlib
import html
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import torch
from torch import nn

from rnnbuild.contents import pages

ROOT = Path(__file__).resolve().parents[1]
PAGES = pages(ROOT)
CHAPTERS = list(PAGES)[1 : list(PAGES).index("claims")]


class Model(nn.Module):
    """An LSTM as people write one, with seeded weights."""

    def __init__(self, symbols=2, outputs=3, embed=0, layers=1, starts=False, seed=0, **options):
        super().__init__()
        torch.manual_seed(seed)
        self.symbols = symbols
        self.emb = nn.Embedding(symbols, embed) if embed else None
        self.rnn = nn.LSTM(embed or symbols, 5, layers, **options)
        self.head = nn.Linear(5, outputs)
        self.h0, self.c0 = (
            nn.Parameter(torch.randn(layers, 1, 5)) if starts else None for _ in "hc"
        )

    def states(self, ids):
        x = (
            self.emb(ids)
            if self.emb
            else torch.eye(self.symbols, dtype=self.head.weight.dtype)[ids]
        )
        return self.rnn(x, None if self.h0 is None else (self.h0, self.c0))

    def forward(self, ids):
        return self.head(self.states(ids)[0])


def balanced(word):
    """By crossing out pairs, and so independent of any stack."""
    text, last = "".join(chr(65 + k) for k in word), None
    while text != last:
        last = text
        for k in range(65, 85, 2):
            text = text.replace(chr(k) + chr(k + 1), "")
    return not text


def printed_by(program, **names):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(program, names)
    return out.getvalue()


def read(path):
    return json.loads(Path(path).read_bytes())


def outputs(notebook, kind):
    found = (o.get("data", {}) for cell in notebook["cells"] for o in cell.get("outputs", ()))
    return ["".join(data[kind]) for data in found if kind in data]


def shown_text(notebook):
    """All that a notebook says in its outputs, apart from its pictures."""
    printed = [o.get("text", "") for cell in notebook["cells"] for o in cell.get("outputs", ())]
    written = outputs(notebook, "text/html") + outputs(notebook, "text/markdown")
    return html.unescape(" ".join([*map("".join, printed), *written]))


def papermill(notebook, out, *arguments, python=sys.executable):
    command = [python, "-m", "papermill", notebook, out, "--no-progress-bar", *arguments]
    environment = os.environ if python == sys.executable else os.environ | {"PYTHONPATH": ""}
    return subprocess.run(
        command, capture_output=True, text=True, cwd=Path(out).parent, env=environment
    )
