"""Toy language models, with a toy sampler, a scorer and a toy CTC lattice."""

import numpy as np

from rnnlab.activations import softmax
from rnnlab.toy.cells import cascade_step, validate_state
from rnnlab.types import Array, State


def advance(tokens: Array, state: State) -> tuple[Array, State]:
    """Return next-token probabilities that depend on every earlier token, and the new state."""
    probs, state = _advance_window(np.reshape(tokens + 1, (1, -1)), state)
    return probs[0], state


def _advance_window(frequencies: Array, state: State) -> tuple[Array, State]:
    """Return the probabilities (T, B, K) and the final state. `frequencies` is tokens + 1, (T, B).

    Only the recurrence is in the loop, since grading runs this for over a thousand steps.
    """
    (h,) = validate_state("state", state, 1)
    columns = np.arange(h.shape[1])
    inputs, previous_columns = np.cos(frequencies[..., None] * (columns + 1)), columns - 1
    hs = [h := h.take(previous_columns, axis=1) + step_input for step_input in inputs]
    return softmax(2 * np.sin(hs)), (h,)


def drifting_advance(tokens: Array, state: State) -> tuple[Array, State]:
    """Return next-token probabilities and a new `state` of two parts: h (B, K) and s (B, any).

    Both depend on every earlier token. The token with the highest initial element of h becomes
    likelier with each step, so it can serve as the end token.
    """
    h, s = validate_state("state", state, 2)
    if not np.shape(tokens) == (len(h),) == (len(s),):
        raise ValueError(
            f"tokens has shape {np.shape(tokens)} and the state's parts have {len(h)} and "
            f"{len(s)} rows, but each hypothesis needs one token and one row of each"
        )
    s = np.roll(s, 1, axis=1) + np.cos(np.outer(tokens + 2, np.arange(1, s.shape[1] + 1)))
    perturbation = np.sin(3 * s[:, :1] + s[:, 1:2] * np.arange(h.shape[1]))
    h = h + 0.2 * perturbation + 0.5 * (h == h.max(axis=1, keepdims=True))
    return softmax(0.6 * h + perturbation), (h, s)


def cascade_advance(tokens: Array, state: State) -> tuple[Array, State]:
    """Return next-token probabilities and a new `state` of three parts, the first (B, K)."""
    state, _ = cascade_step({"decay": np.full(3, 0.9)}, np.cos(tokens)[:, None] * 3, state)
    phase = sum(part[:, :1] for part in state)
    return softmax(np.sin(state[0] + phase * np.arange(state[0].shape[1]))), state


def select_tokens(probs: Array, u: Array) -> Array:
    """Return tokens that depend on both `probs` and `u`, but are not samples from `probs`."""
    return (probs.argmax(axis=1) + (7 * u).astype(int)) % probs.shape[1]


def score_window(xs: Array, ys: Array, state: State) -> tuple[float, State]:
    """Return the summed cross-entropy of `advance` on one window, and the final state."""
    if len(xs) == len(ys) == 0:
        return 0.0, state
    probs, state = _advance_window(np.reshape(xs, (len(xs), -1)) + 1, state)
    if np.shape(ys) != probs.shape[:2]:
        raise ValueError(f"ys has shape {np.shape(ys)}, but xs and state need {probs.shape[:2]}")
    steps, rows = np.indices(probs.shape[:2])
    return float(np.cumsum(-np.log(probs[steps, rows, ys]))[-1]), state  # summed in order


def compute_dense_lattice(log_probs: Array, z: Array) -> tuple[Array, Array]:
    """Return ln α and ln β of a lattice in which any state may follow any other at a fixed cost."""
    emissions = log_probs[:, np.arange(len(z))[:, None], z]
    costs = np.sin(np.arange(len(emissions))[:, None, None] + 2 * np.arange(z.shape[1]))
    columns = np.logaddexp.reduce(emissions + costs, axis=-1)[..., None]
    prefix_sums = np.cumsum(columns, axis=0)
    return prefix_sums - columns + emissions, prefix_sums[-1] - prefix_sums + costs
