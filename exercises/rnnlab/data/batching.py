"""Batches of sequences that differ in length."""

from collections.abc import Callable, Iterator

import numpy as np

from rnnlab.errors import RnnlabError
from rnnlab.model.masks import Masked
from rnnlab.types import Array

Pad = Callable[[tuple[Array, ...]], tuple[Array, Array]]


def buckets(rng: "np.random.Generator", lengths: Array, B: int, pool: int) -> list[Array]:
    """Return the indices of each minibatch, for one epoch.

    The sequences are shuffled, sorted by length within pools of `pool` batches, and split into
    batches, which are shuffled in turn. With a pool of 1 the batches are simply random.
    """
    if B < 1 or pool < 1 or not len(lengths):
        raise RnnlabError(
            f"B ({B}), pool ({pool}) and len(lengths) ({len(lengths)}) must be at least 1."
        )
    order, batches = rng.permutation(len(lengths)), []
    for start in range(0, len(order), B * pool):
        group = order[start : start + B * pool]
        group = group[np.argsort(lengths[group], kind="stable")]
        batches += [group[k : k + B] for k in range(0, len(group), B)]
    return [batches[k] for k in rng.permutation(len(batches))]


def padded_batches(
    rng: "np.random.Generator",
    sequences: tuple[Array, ...],
    targets: Array,
    B: int,
    pad: Pad,
    pool: int = 10,
) -> Iterator[tuple[Masked, Array]]:
    """Yield `buckets` endlessly, for one target per sequence: Masked xs, and ys (1, B, ...).

    targets  one for each sequence
    pad      pad(sequences) -> xs, mask
    """
    if len(targets) != len(sequences):
        raise RnnlabError(f"There are {len(sequences)} sequences, but {len(targets)} targets.")
    lengths = np.fromiter(map(len, sequences), int)
    while True:
        for batch in buckets(rng, lengths, B, pool):
            yield Masked(*pad(tuple(sequences[k] for k in batch))), targets[batch][None]
