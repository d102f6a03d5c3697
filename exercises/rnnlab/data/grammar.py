"""The embedded Reber grammar: its second symbol returns as its last but one, 6 or more steps on."""

import numpy as np

from rnnlab.model import Masked
from rnnlab.types import Array

ALPHABET = "BTPSXVE"
# Each node of the inner grammar: the symbols that may leave it, and where they lead.
NODES = [
    {"T": 1, "P": 2},
    {"S": 1, "X": 3},
    {"T": 2, "V": 4},
    {"X": 2, "S": 5},
    {"P": 3, "V": 5},
    {"E": 6},
]


def generate_string(rng: np.random.Generator) -> tuple[str, list[str]]:
    """Return one string, and for each symbol but the last, the symbols allowed after it."""
    branch = "TP"[rng.integers(2)]
    symbols, allowed, node = f"B{branch}B", ["TP", "B"], 0
    while node < len(NODES):
        allowed.append("".join(NODES[node]))
        symbols += allowed[-1][rng.integers(len(allowed[-1]))]
        node = NODES[node][symbols[-1]]
    return f"{symbols}{branch}E", [*allowed, branch, "E"]


def sample(rng: np.random.Generator, B: int) -> tuple[Masked, Array, Array]:
    """Return B strings as padded tokens xs (T, B), next tokens ys (T, B), and allowed (T, B, 7)."""
    strings = [generate_string(rng) for _ in range(B)]
    T = max(len(choices) for _, choices in strings)
    tokens = np.array([[*map(ALPHABET.index, text.ljust(T + 1, "E"))] for text, _ in strings]).T
    steps = [choices + [""] * (T - len(choices)) for _, choices in strings]
    allowed = np.array([[[s in step for s in ALPHABET] for step in row] for row in zip(*steps)])
    return Masked(tokens[:-1], np.array(allowed.any(axis=2))), tokens[1:], allowed


def compute_string_accuracy(logits: Array, allowed: Array) -> float:
    """Return the fraction of strings in which each allowed symbol always outscores all others."""
    lowest = np.where(allowed, logits, np.inf).min(axis=2)
    highest = np.where(allowed, -np.inf, logits).max(axis=2)
    return float(np.mean(np.all(lowest > highest, axis=0)))
