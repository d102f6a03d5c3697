"""What `train` checks: its arguments, each batch, and what its callbacks return."""

from typing import Any

import numpy as np

from rnnlab.argument_validation import ArgumentError
from rnnlab.checks.comparison import describe_value, find_mismatch, format_mismatch
from rnnlab.model.masks import Batch, Masked, to_masked
from rnnlab.types import Params

_CALLBACK_HINTS = {"gradients": " Pass model.gradients.", "clip": " `max_norm` sets the limit."}
_CALLBACK_RESULTS = {
    "gradients": ("loss", "dparams", "state"),
    "penalty": ("term", "grads"),
    "clip": ("grads", "norm"),
    "optimiser": ("params", "memory"),
}


def check_callbacks(**callbacks: object) -> None:
    """Raise an ArgumentError unless each of `callbacks` is a function, None or False."""
    for name, callback in callbacks.items():
        if callback is not None and callback is not False and not callable(callback):
            hint = _CALLBACK_HINTS.get(name, "")
            raise ArgumentError(
                name, f"is {describe_value(callback)}, but it must be a function.{hint}"
            )


def check_unused_options(requirement: str, **is_given: object) -> None:
    """Raise an ArgumentError for the first given option, since each needs `requirement`."""
    for name in filter(is_given.get, is_given):
        raise ArgumentError(name, f"has no effect without {requirement}.")


def check_batches(batches: object) -> None:
    """Raise an ArgumentError if `batches` is itself one batch."""
    if isinstance(batches, tuple) and any(isinstance(b, np.ndarray | Masked) for b in batches):
        raise ArgumentError(
            "batches",
            "is one pair, but it must yield pairs (xs, ys). To train on it at every update, pass "
            "itertools.repeat((xs, ys)).",
        )


def unpack_batch(step: int, batch: Any) -> tuple[Batch, Batch]:
    """Return xs and ys of `batch`, whose real values must be finite. Padding may hold anything."""
    try:
        xs, ys = [batch] if isinstance(batch, Masked) else batch  # a Masked is also a pair
    except (TypeError, ValueError):
        description = "one Masked array" if isinstance(batch, Masked) else describe_value(batch)
        raise ArgumentError(
            "batches", f"yielded {description} as batch {step + 1}, not a pair (xs, ys)."
        ) from None
    for name, item in {"xs": xs, "ys": ys}.items():
        if not _is_finite(name, item, xs):
            raise ArgumentError(name, f"of batch {step + 1} must be an array with no NaN or inf.")
    return xs, ys


def check_first_gradients(result: Any, params: Params, carry_state: bool) -> None:
    """Check the first `result` of `gradients`, where NaN or inf is a bug, not divergence."""
    _check_structure("gradients", result, params)
    loss, grads, state = result
    expected = {name: params[name] for name in grads}
    actual = {name: _widen_dtype(grad) for name, grad in grads.items()}
    if mismatch := (
        find_mismatch("The loss", _widen_dtype(loss), 0.0)
        or find_mismatch("dparams", actual, expected)
    ):
        raise ArgumentError("gradients", f"returned an invalid result. {format_mismatch(mismatch)}")
    if carry_state and state is None:
        raise ArgumentError("carry_state", "is True, but gradients returned None as its state.")


def check_callback_result(name: str, result: Any, params: Params) -> None:
    """Check that the `result` of callback `name` is a pair whose dict has `params`' shapes."""
    for key, array in _check_structure(name, result, params).items():
        shape, is_zero = np.shape(params[key]), name == "penalty" and not np.any(array)
        if np.shape(array) != shape and not is_zero:
            raise ArgumentError(name, f"returned shape {np.shape(array)} for {key!r}, not {shape}.")


def to_validation_loss(result: Any) -> float:
    """Return the `result` of `validate` as a float, or raise an ArgumentError."""
    if result is None or isinstance(result, tuple | dict) or np.size(result) != 1:
        raise ArgumentError("validate", f"must return one loss, not {describe_value(result)}.")
    return float(np.ravel(result)[0])


def _is_finite(name: str, batch: Batch, xs: Batch) -> bool:
    """Whether `batch` is numeric, and finite at the real steps of both itself and `xs`."""
    values = batch.values if isinstance(batch, Masked) else batch
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biufc":
        return False
    if not (is_finite := np.isfinite(values)).all():
        for source in (batch, xs):
            if isinstance(source, Masked) and np.shape(source.mask) == values.shape[:2]:
                is_finite[~to_masked(source, name).mask] = True
    return bool(is_finite.all())


def _check_structure(name: str, result: object, params: Params) -> Params:
    """Check the length of callback `name`'s `result`, and the keys of its dict, and return that."""
    item_names = _CALLBACK_RESULTS[name]
    if not isinstance(result, tuple | list) or len(result) != len(item_names):
        raise ArgumentError(
            name, f"must return {', '.join(item_names)}, not {describe_value(result)}."
        )
    index = 1 if name in ("gradients", "penalty") else 0
    if not isinstance(result[index], dict) or not result[index].keys() <= params.keys():
        raise ArgumentError(
            name, f"must return {item_names[index]} as a dict with keys among {', '.join(params)}."
        )
    return result[index]


def _widen_dtype(value: Any) -> Any:
    """Convert float32, which training allows and `find_mismatch` rejects, to float64."""
    return value.astype(float) if getattr(value, "dtype", None) == np.float32 else value
