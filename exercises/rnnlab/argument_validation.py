"""Argument checks that models, `train` and the n-gram models share."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from rnnlab.checks.comparison import describe_value
from rnnlab.errors import RnnlabError
from rnnlab.types import Array


@dataclass(eq=False)
class ArgumentError(RnnlabError):
    """The argument or field `parameter` is invalid. `description` completes the sentence."""

    parameter: str
    description: str

    def __str__(self) -> str:
        return f"{self.parameter} {self.description}".rstrip()


def check_range(
    name: str,
    value: object,
    minimum: float,
    maximum: float = np.inf,
    is_integer: bool = False,
    hint: str = "",
) -> None:
    """Raise an ArgumentError that ends with `hint` unless `minimum` <= `value` <= `maximum`."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    has_type = isinstance(value, Integral) or not is_integer
    if not (isinstance(value, Real) and has_type and minimum <= float(value) <= maximum):
        kind = "an integer" if is_integer else "a number"
        bounds = f"of at least {minimum}" if maximum == np.inf else f"from {minimum} to {maximum}"
        raise ArgumentError(name, f"is {value!r}, but it must be {kind} {bounds}. {hint}")


def check_shape(name: str, value: object, expected: tuple[int | str, ...], hint: str = "") -> None:
    """Raise an ArgumentError that ends with `hint` unless `value` is an array of shape `expected`.

    A string in `expected` names an axis that may have any size.
    """
    if (
        not isinstance(value, np.ndarray)
        or value.ndim != len(expected)
        or any(size != n for size, n in zip(expected, value.shape) if not isinstance(size, str))
    ):
        shape = ", ".join(map(str, expected)) + "," * (len(expected) == 1)
        description = f"is {describe_value(value)}, but it must be an array of shape ({shape})."
        raise ArgumentError(name, f"{description} {hint}")


def check_dropout_probability(name: str, probability: float) -> None:
    """Raise an ArgumentError unless 0 <= `probability` < 1."""
    if not 0 <= probability < 1:
        raise ArgumentError(name, f"is {probability}, but it must be at least 0 and less than 1.")


def validate_tokens(name: str, tokens: Array, K: int) -> Array:
    """Return `tokens`, which must be integers from 0 to `K` - 1 on at most two axes."""
    if tokens.ndim > 2 or tokens.dtype.kind not in "iu" or not tokens.size:
        raise ArgumentError(
            name,
            f"has shape {tokens.shape} and dtype {tokens.dtype}, but it must be a non-empty "
            "integer array of shape (T, B).",
        )
    if (invalid := tokens[(tokens < 0) | (tokens >= K)]).size:
        raise ArgumentError(name, f"holds {invalid[0]}, but this model knows only 0 to {K - 1}.")
    return tokens
