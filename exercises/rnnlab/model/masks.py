"""Padded batches: arrays with a mask of the real steps, as inputs, targets or decoder tokens."""

from typing import NamedTuple, TypeAlias

import numpy as np

from rnnlab.argument_validation import ArgumentError, check_shape, validate_tokens
from rnnlab.checks.comparison import describe_value
from rnnlab.types import Array

END_TOKEN = 0  # ends a decoder's target, and is the first token that the decoder reads


class Masked(NamedTuple):
    """values (T, B, ...) and mask (T, B), which is True where a value is real.

    Masked inputs are padded sequences. Masked targets are those that the loss should count.
    """

    values: Array
    mask: Array


Batch: TypeAlias = Array | Masked


def to_masked(batch: Batch, name: str) -> Masked:
    """Validate `batch`, the argument `name`, and return its values with a boolean mask."""
    values = batch.values if isinstance(batch, Masked) else batch
    if not isinstance(values, np.ndarray) or values.ndim < 2:
        raise ArgumentError(
            name,
            f"is {describe_value(values)}, but it must be an array of shape (T, B, ...), or "
            "Masked(values, mask).",
        )
    if values.dtype.kind not in "biufO":
        raise ArgumentError(name, f"has dtype {values.dtype}, but it must hold real numbers.")
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise ArgumentError(name, "is a numpy.ma array. Use Masked(values, mask), True where real.")
    if not isinstance(batch, Masked):
        return Masked(values, np.ones(values.shape[:2], bool))
    check_shape(f"{name}.mask", mask := np.asarray(batch.mask), values.shape[:2])
    if mask.dtype != bool and not np.isin(mask, (0, 1)).all():
        raise ArgumentError(f"{name}.mask", "must hold only True and False, or 1 and 0.")
    return Masked(values, mask.astype(bool, copy=False))


def zero_padding(values: Array, mask: Array) -> Array:
    """Return `values` with 0 where `mask` is False, since NaN there would reach the gradients."""
    if not mask.all():
        values = values.copy(order="K")
        values[~mask] = 0
    return values


def has_inner_padding(mask: Array) -> bool:
    """Return whether any sequence in `mask` (T, B) has a padded step before a real one."""
    return bool((mask[1:] > mask[:-1]).any())


def select_targets(ys: Batch, aligned_inputs: Batch | None = None) -> Masked:
    """Return `ys` with a mask of the targets that the loss counts.

    If `aligned_inputs` has a step for each target, the targets at its padded steps never count.
    """
    values, mask = to_masked(ys, "ys")
    if isinstance(aligned_inputs, Masked) and np.shape(aligned_inputs.mask) == mask.shape:
        mask = mask & np.asarray(aligned_inputs.mask, bool)
    if not mask.any():
        raise ArgumentError("ys", "has no target: its mask is False everywhere.")
    return Masked(values, mask)


def count_unmasked(batch: Masked) -> int:
    """Return the number of scalars at the real steps of `batch`."""
    return int(np.count_nonzero(batch.mask)) * batch.values[0, 0].size


def read_decoder_tokens(ys: Batch, K: int) -> Masked:
    """Validate `ys` (T, B) as tokens under `K`, and replace trailing padding with END_TOKEN.

    A masked token before a real one is not padding: the decoder reads it, and the loss omits it.
    """
    values, mask = to_masked(ys, "ys")
    is_read = np.logical_or.accumulate(mask[::-1])[::-1]
    tokens = validate_tokens("ys", zero_padding(values, is_read), K)
    if (tokens[is_read & ~mask] == END_TOKEN).any():
        raise ArgumentError("ys", "has padding before a real token. Pad targets only at their end.")
    return Masked(tokens, mask)


def read_decoder_targets(ys: Batch, K: int) -> Masked:
    """Apply `read_decoder_tokens`, and reject unmasked padding, which a loss would count."""
    tokens, mask = select_targets(read_decoder_tokens(ys, K))
    is_end = tokens[-2:] == END_TOKEN
    if not isinstance(ys, Masked) and len(is_end) == 2 and is_end[1].all() and is_end[0].any():
        raise ArgumentError(
            "ys",
            f"is padded with {END_TOKEN} in sequence {is_end[0].argmax()}, which the loss would "
            f"count. Pass Masked(ys, mask), with mask True through the first {END_TOKEN}.",
        )
    return Masked(tokens, mask)
