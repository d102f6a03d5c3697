"""The last part of a model: a readout and a loss.

`at` selects the features that the readout is applied to:
"steps"  every step. The targets belong to the last len(ys) steps.
"end"    the output at which each direction has read the whole sequence. The targets have one step.
"mean"   the mean over the real steps. The targets have one step.

`rnnlab.load` gives "last_step" to some models of format 1: it reads every unit at the last real
step, where a reverse direction has seen one input only.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from rnnlab.argument_validation import ArgumentError, check_range, validate_tokens
from rnnlab.model.part_interface import Component, ForwardContext
from rnnlab.types import Array

READOUT_POSITIONS = ("steps", "end", "mean")
LAST_STEP = "last_step"

FeaturesBackward: TypeAlias = Callable[[Array], Array]  # dfeatures -> dhs


@dataclass(frozen=True)
class Head(Component):
    """The base class of heads, which have K outputs. A subclass implements `compute_loss`."""

    K: int
    at: str = "steps"

    loss_functions: ClassVar[tuple[str, ...]] = ()  # what `compute_loss` looks up in `using`

    def __post_init__(self) -> None:
        if self.at not in (*READOUT_POSITIONS, LAST_STEP):
            raise ArgumentError(
                "at", f"is {self.at!r}, but it must be one of {', '.join(READOUT_POSITIONS)}."
            )

    @property
    def required_functions(self) -> Sequence[str]:
        pooling = ["masked_mean"] if self.at == "mean" else []
        return "readout", "readout_backward", *self.loss_functions, *pooling

    def get_target_shape(self, ys: Array) -> tuple[int, ...]:
        """Return the shape that one target of `ys` must have."""
        return ()

    def compute_loss(
        self, context: ForwardContext, outputs: Array, ys: Array
    ) -> tuple[float, Array]:
        """Return the summed loss of `outputs` (..., K) for the targets `ys`, and its gradient."""
        raise NotImplementedError

    def select_features(
        self,
        context: ForwardContext,
        hs: Array,
        mask: Array,
        step_count: int,
        direction_pair_count: int,
    ) -> tuple[Array, FeaturesBackward]:
        """Return the readout's input, taken from `hs` as `at` says, and its backward function.

        With at="steps", it is the last `step_count` steps.
        """
        if self.at == "mean":
            mean, weights = context["masked_mean"](hs, mask)
            return mean[None].astype(hs.dtype), lambda d: (weights[..., None] * d).astype(hs.dtype)
        index: tuple[slice | Array, ...] = (slice(-step_count, None),)
        if self.at != "steps":
            pair_count = direction_pair_count if self.at == "end" else 0
            index = find_end_indices(mask, hs.shape[2], pair_count)

        def backward(dfeatures: Array) -> Array:
            dhs = np.zeros_like(hs)
            dhs[index] = dfeatures
            return dhs

        return hs[index], backward


def find_end_indices(mask: Array, width: int, direction_pair_count: int) -> tuple[Array, ...]:
    """Return the index into hs (T, B, width) that selects each unit's final output, (1, B, width).

    It selects real steps: padding carries the state, but a Normalised layer's output there differs.
    """
    (T, B), units = mask.shape, np.arange(width)
    first, last = mask.argmax(axis=0), T - 1 - mask[::-1].argmax(axis=0)
    is_reverse = units * 2 * direction_pair_count // width % 2 == 1
    return np.where(is_reverse, first[:, None], last[:, None])[None], np.arange(B)[:, None], units


@dataclass(frozen=True)
class Classification(Head):
    """Softmax cross-entropy over K classes, with integer targets (steps, B)."""

    loss_functions = ("softmax_cross_entropy",)

    def compute_loss(
        self, context: ForwardContext, outputs: Array, ys: Array
    ) -> tuple[float, Array]:
        return context["softmax_cross_entropy"](outputs, validate_tokens("ys", ys, self.K))


@dataclass(frozen=True)
class Regression(Head):
    """Squared error of K outputs, with targets (steps, B, K)."""

    loss_functions = ("squared_error",)

    def get_target_shape(self, ys: Array) -> tuple[int, ...]:
        return (self.K,)

    def compute_loss(
        self, context: ForwardContext, outputs: Array, ys: Array
    ) -> tuple[float, Array]:
        return context["squared_error"](outputs, ys.astype(outputs.dtype, copy=False))


@dataclass(frozen=True)
class Ranking(Head):
    """A pairwise ranking loss: one score, to order the batch as its ratings (steps, B) do.

    The loss is scaled so that its mean over the targets is the mean over the ordered pairs.
    """

    K: int = 1
    at: str = "end"

    loss_functions = ("ranking_loss",)

    def compute_loss(
        self, context: ForwardContext, outputs: Array, ys: Array
    ) -> tuple[float, Array]:
        check_range("K", self.K, 1, 1, hint="A ranking has one score.")
        if np.isnan(ys).any():
            raise ArgumentError("ys", "holds NaN, which cannot be ranked. Mask missing ratings.")
        loss, dscores = context["ranking_loss"](outputs.ravel(), ys.ravel())
        tie_counts = np.unique(ys, return_counts=True)[1]
        scale = ys.size / max(1, (ys.size**2 - int(tie_counts @ tie_counts)) // 2)
        return scale * loss, (scale * dscores).reshape(outputs.shape).astype(outputs.dtype)
