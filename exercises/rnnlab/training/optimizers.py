"""Optimisers: update(params, grads, memory, rate) -> params, memory.

`memory` is the optimiser's state, which is None at the first update. `rate` is the learning rate.
"""

import numpy as np

from rnnlab.types import Params


def sgd(params: Params, grads: Params, memory: None, rate: float) -> tuple[Params, None]:
    """Subtract `rate` times `grads` from `params`."""
    return params | {name: params[name] - rate * grad for name, grad in grads.items()}, None


def rmsprop(
    params: Params, grads: Params, memory: Params | None, rate: float
) -> tuple[Params, Params]:
    """Apply `sgd`, with each element of `grads` divided by its moving root mean square."""
    squares = {name: grad**2 for name, grad in grads.items()}
    if memory is not None:
        squares = {name: 0.95 * memory[name] + 0.05 * square for name, square in squares.items()}
    scaled = {name: grad / (np.sqrt(squares[name]) + 1e-8) for name, grad in grads.items()}
    return sgd(params, scaled, None, rate)[0], squares
