"""Chapter 12: the models for expression trees, events and motion capture, and their training."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from rnnlab import (
    Array,
    Classification,
    Features,
    Masked,
    Model,
    NextEvent,
    OneSlope,
    Recurrent,
    Recursive,
    Regression,
    Run,
    Structural,
)
from rnnlab.data import events, expressions, motion
from studies import Functions
from studies.event_simulation import FlooredEvent
from studies.model_training import Batch, train_from_seed


def train_model(
    model: Model,
    make_batches: Callable[[np.random.Generator], Iterable[Batch]],
    validation: Batch,
    seed: int,
    steps: int,
    rate: float,
) -> Run:
    """Train on `make_batches(rng)`. The run's `best` is the best of ten on `validation`."""
    return train_from_seed(
        model,
        make_batches,
        seed,
        steps=steps,
        rate=rate,
        validate=lambda params: model.mean_loss(params, *validation),
        every=max(1, steps // 10),
    )


def build_expression_model(form: str, H: int, *, using: Functions) -> Model:
    """Return a model of H units that evaluates expressions encoded in `form`.

    It is a recursive network for "tree" and "balanced", an LSTM for "postfix" and "infix", and for
    "bag" one step of a vanilla RNN, which is a dense layer.
    """
    is_recursive = form in ("tree", "balanced")
    chain = Recurrent("rnn", H) if form == "bag" else Recurrent("lstm", H, 1.0)
    body = Recursive(H) if is_recursive else chain
    inputs = Features(len(expressions.SYMBOLS) + 2 * is_recursive)
    return Model(inputs, body, Classification(expressions.VALUES, "end"), using)


def encode_expressions(group: list[expressions.Expression], form: str) -> tuple[Masked, Array]:
    """Return the inputs and true targets of `group`, as `expressions.encode` does.

    There are two more forms. "bag" is a single step of token counts. "balanced" keeps the order of
    the digits and operators, but arranges them in a balanced tree.
    """
    if form == "bag":
        xs, ys = expressions.encode(group, "postfix")
        return Masked(xs.values.sum(axis=0, keepdims=True), xs.mask[:1]), ys
    if form != "balanced":
        return expressions.encode(group, form)
    unbracketed = [[token for token in expressions.infix(tree) if token < 9] for tree in group]
    balanced = list(map(_build_balanced_tree, unbracketed))
    return expressions.encode(balanced)[0], expressions.encode(group)[1]


def _build_balanced_tree(tokens: list[int]) -> expressions.Expression:
    if len(tokens) == 1:
        return (tokens[0],)
    root = len(tokens) // 2 | 1  # operators have odd indices
    left, right = map(_build_balanced_tree, (tokens[:root], tokens[root + 1 :]))
    return (*left, *right, tokens[root])


@cache
def _encode_train_and_validation(form: str) -> list[tuple[Masked, Array]]:
    return [encode_expressions(group, form) for group in expressions.expressions()[:2]]


def train_expression_model(
    form: str, H: int, seed: int, steps: int, rate: float, *, using: Functions
) -> tuple[Model, Run]:
    """Return `build_expression_model(form, H)` and its training run."""
    model = build_expression_model(form, H, using=using)
    train, validation = _encode_train_and_validation(form)
    return model, train_model(
        model, lambda rng: expressions.batches(rng, *train, 64), validation, seed, steps, rate
    )


def train_event_model(
    data: events.Events,
    has_floor: bool,
    cell: str,
    H: int,
    seed: int,
    steps: int,
    rate: float,
    *,
    using: Functions,
) -> tuple[Model, Run]:
    """Return the model of Du et al. and its training run on `data`.

    With `has_floor`, the intensity instead decays to a level above 0.
    """
    model_class, head = (Model, FlooredEvent(5)) if has_floor else (OneSlope, NextEvent(4))
    model = model_class(Features(data.xs.shape[2]), Recurrent(cell, H), head, using)
    return model, train_model(
        model, lambda rng: data.windows(rng, 24, 32), data.sequence("validation"), seed, steps, rate
    )


def build_motion_model(
    design: str, H: int, *, using: Functions
) -> tuple[Model, Callable[[Array], Array]]:
    """Return a model of the moving body, and the function that reshapes (T, B, N, D) for it.

    `design` is "whole", "independent", "temporal", "structural" or "unshared".
    """
    lstm = Recurrent("lstm", H, keep_bias=1.0)
    if design == "whole":
        model = Model(Features(5 * 13), lstm, Regression(5 * 6), using)
        return model, lambda array: array.reshape(*array.shape[:2], -1)
    body = {
        "independent": Structural(lstm, motion.PARTS, temporal=False),
        "temporal": Structural(lstm, motion.KINDS),
        "structural": Structural(lstm, motion.KINDS, motion.EDGES),
        "unshared": Structural(lstm, motion.PARTS, motion.EDGES),
    }[design]
    return Model(Features(13), body, Regression(6), using), motion.by_node


def train_motion_model(
    design: str, H: int, noise: float, seed: int, steps: int, rate: float, *, using: Functions
) -> tuple[Callable[[Array], Array], Run]:
    """Train `build_motion_model(design, H)` on inputs with added `noise`.

    Returns the best model, as a function from (T, B, 5, 13) to (T, B, 5, 6), and the run.
    """
    model, reshape = build_motion_model(design, H, using=using)
    xs, ys = motion.held_out("validation", every=8)
    run = train_model(
        model,
        lambda rng: ((reshape(x), reshape(y)) for x, y in motion.batches(rng, 16, noise)),
        (reshape(xs), reshape(ys)),
        seed,
        steps,
        rate,
    )
    return lambda xs: model.predict(run.best, reshape(xs)).reshape(*xs.shape[:3], -1), run
