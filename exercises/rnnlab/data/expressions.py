"""Generated expressions, such as (3 + (1 max 4)), whose values lie between 0 and 4.

An expression is a tuple of tokens in postfix order, 3 1 4 max +, so children precede parents.
Sums and differences wrap round, modulo 5.
"""

import random
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rnnlab.errors import RnnlabError
from rnnlab.model.masks import Masked
from rnnlab.types import Array

VALUES = 5
SYMBOLS = ("0", "1", "2", "3", "4", "min", "max", "+", "-", "(", ")")
Expression = tuple[int, ...]


class Expressions(NamedTuple):
    """The three splits. Each held-out expression is unique, and absent from `train`."""

    train: list[Expression]  # 20,000 with 1 to 6 operators; the small ones repeat
    validation: list[Expression]  # 500 with 4 to 6
    test: dict[int, list[Expression]]  # 500 for each of some numbers of operators


@cache
def expressions() -> Expressions:
    """Generate the dataset, which is the same on every machine."""
    uniform = random.Random(0).random  # the one method whose stream Python promises to keep

    def generate_expression(operators: int) -> Expression:
        if not operators:
            return (int(uniform() * VALUES),)
        left = int(uniform() * operators)
        return (
            *generate_expression(left),
            *generate_expression(operators - 1 - left),
            VALUES + int(uniform() * 4),
        )

    def sample_expressions(count: int, sizes: Sequence[int]) -> list[Expression]:
        return [generate_expression(sizes[int(uniform() * len(sizes))]) for _ in range(count)]

    def sample_unseen(sizes: Sequence[int]) -> list[Expression]:
        results = [
            expression
            for expression in dict.fromkeys(sample_expressions(600, sizes))
            if expression not in seen
        ][:500]
        seen.update(results)
        return results

    train = sample_expressions(20_000, range(1, 7))
    seen = set(train)
    return Expressions(
        train, sample_unseen(range(4, 7)), {n: sample_unseen([n]) for n in (3, 6, 12, 24, 48)}
    )


def children(expression: Expression) -> list[tuple[int, int]]:
    """Return the indices of each token's left and right child, or -1 for none."""
    stack: list[int] = []
    results = []
    for index, token in enumerate(expression):
        right, left = (stack.pop(), stack.pop()) if token >= VALUES else (-1, -1)
        results.append((left, right))
        stack.append(index)
    return results


def values(expression: Expression) -> list[int]:
    """Return the value of every node. The last is the root's."""
    results: list[int] = []
    for token, (left, right) in zip(expression, children(expression)):
        if token >= VALUES:
            p, q = results[left], results[right]
            token = (min(p, q), max(p, q), p + q, p - q)[token - VALUES] % VALUES
        results.append(token)
    return results


def infix(expression: Expression) -> Expression:
    """Return the tokens in infix order, with brackets round every operation."""
    results: list[Expression] = []
    for token, (left, right) in zip(expression, children(expression)):
        results.append(
            (9, *results[left], token, *results[right], 10) if token >= VALUES else (token,)
        )
    return results[-1]


def spell(expression: Expression) -> str:
    """Return `expression` as infix text."""
    return " ".join(SYMBOLS[k] for k in infix(expression)).replace("( ", "(").replace(" )", ")")


def encode(group: Sequence[Expression], form: str = "tree") -> tuple[Masked, Array]:
    """Return one-hot tokens (T, B, 11), padded, and the roots' values (1, B).

    form  "postfix" or "infix" for a sequence model; "tree" is postfix with two more inputs that
          locate the children, for `rnnlab.Recursive`
    """
    if form not in ("tree", "postfix", "infix"):
        raise RnnlabError(f"form is {form!r}, but it should be one of tree, postfix, infix.")
    sequences = [infix(expression) if form == "infix" else expression for expression in group]
    lengths = np.array([len(tokens) for tokens in sequences])
    mask = np.greater.outer(lengths, np.arange(lengths.max()))
    rows = np.eye(len(SYMBOLS), dtype=np.float32)[np.concatenate(sequences)]
    if form == "tree":
        child_indices = np.concatenate([children(expression) for expression in group])
        rows = np.column_stack(
            [rows, (np.nonzero(mask)[1][:, None] - child_indices) * (child_indices >= 0)]
        )
    xs = np.zeros((*mask.shape, rows.shape[1]), np.float32)
    xs[mask] = rows
    return Masked(xs.swapaxes(0, 1), mask.T), np.array(
        [[values(expression)[-1] for expression in group]]
    )


def batches(
    rng: "np.random.Generator", xs: Masked, ys: Array, B: int
) -> Iterator[tuple[Masked, Array]]:
    """Yield random batches endlessly, from the `xs` and `ys` that `encode` returned."""
    while True:
        indices = rng.integers(0, ys.shape[1], B)
        yield Masked(xs.values[:, indices], xs.mask[:, indices]), ys[:, indices]
