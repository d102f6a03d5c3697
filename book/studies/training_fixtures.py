"""Cells, initialisers and batches that the chapters and the long experiments share."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from rnnlab import Array, Cell, LSTMCache, Params, State, data
from studies import Functions

Batch = tuple[Array, Array]

# The vanilla RNN with a sigmoid in place of tanh. A model finds both functions in `using`.
SIGMOID = Cell("sigmoid_step", "sigmoid_step_backward")


def build_cell_dropout_lstm(rng: np.random.Generator, p: float, *, using: Functions) -> Cell:
    """Return an LSTM that applies a new dropout mask to its cell state at every step.

    Chapter 7 uses it as a counterexample. It drops units with probability `p` outside training too,
    so evaluate its parameters in an ordinary LSTM.
    """

    def step(params: Params, x: Array, state: State) -> tuple[State, tuple[LSTMCache, Array]]:
        h, s = state
        mask = using.dropout(s[None], rng.random((1, *s.shape)), p, False)[1][0].astype(s.dtype)
        state, lstm_cache = using.lstm_step(params, x, (h, s * mask))
        return state, (lstm_cache, mask)

    def step_backward(
        params: Params, step_cache: tuple[LSTMCache, Array], dstate: State
    ) -> tuple[Params, Array, State]:
        dparams, dx, (dh, ds) = using.lstm_step_backward(params, step_cache[0], dstate)
        return dparams, dx, (dh, ds * step_cache[1])

    return Cell(step, step_backward, blocks=4, state_parts=2, keep_gate_index=1)


def init_recurrent_weights(
    rng: np.random.Generator, H: int, kind: str, gain: float, *, using: Functions
) -> Array:
    """Return W (H, H) with the variance gain² / H. `kind` is uniform, Gaussian or orthogonal."""
    if kind == "uniform":
        return gain * np.sqrt(3 / H) * rng.uniform(-1, 1, (H, H))
    noise = rng.standard_normal((H, H))
    return gain * {"Gaussian": noise / np.sqrt(H), "orthogonal": using.orthogonal(noise)}[kind]


def sample_windows(rng: np.random.Generator, tokens: Array, T: int, B: int) -> Iterator[Batch]:
    """Yield batches of B windows at random offsets: inputs and next tokens, each (T, B)."""
    while True:
        windows = tokens[np.arange(T + 1)[:, None] + rng.integers(len(tokens) - T, size=B)]
        yield windows[:-1], windows[1:]


@cache
def load_prose() -> tuple[Array, Batch, Batch]:
    """Return the Python reference as training tokens, a validation batch and a test batch.

    Each batch has 5,000 targets in evenly spaced windows of its own half of the held-out text.
    """
    text = data.python_reference()
    validation, test = (
        next(data.windows(half, 25, 200, lambda inputs: inputs))
        for half in np.array_split(text.validation, 2)
    )
    return text.train, validation, test


def load_shakespeare(
    max_length: int, splits: tuple[str, ...] = ("train", "validation", "test")
) -> data.Text:
    """Return Shakespeare's plays with each of the named `splits` cut to `max_length` tokens.

    The experiments scale `max_length` with their number of updates, so that a smoke test of a few
    updates is not evaluated on the whole text.
    """
    text = data.shakespeare()
    return replace(text, **{split: getattr(text, split)[:max_length] for split in splits})


def build_series_windows(series: data.Series, split: str, lags: int) -> Batch:
    """Return the `lags` values before each target of `split`, (lags, N, 1), and ys (1, N, 1)."""
    x, y = series.lagged(split, lags)
    return x.T[:, :, None], y[None]


def create_held_out_rng(split: str) -> np.random.Generator:
    """Return the generator of the "validation" or "test" examples, the same for every model."""
    return np.random.default_rng({"validation": 100, "test": 200}[split])
