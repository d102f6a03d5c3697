"""The activation functions that every task may use."""

import numpy as np

from rnnlab.types import Array


def sigmoid(a: Array) -> Array:
    """Return 1 / (1 + exp(-a)), element-wise, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * a)


def softmax(logits: Array) -> Array:
    """Return probabilities along the last axis of `logits`. One that underflows is exactly 0."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights
