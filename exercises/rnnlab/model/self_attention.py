"""Causal multi-head self-attention, as a layer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnnlab.argument_validation import ArgumentError
from rnnlab.model.masks import has_inner_padding
from rnnlab.model.part_interface import ForwardContext, Part, StateMismatchError
from rnnlab.model.residual import Projection
from rnnlab.types import Array, Cache, Params

ROTARY_BASE = 10_000  # pair j of a head's d entries rotates by ROTARY_BASE ** (-2 j / d) per step


@dataclass(frozen=True)
class SelfAttention(Part):
    """H outputs, divided equally among `heads`, with rotary position encoding if `rotary`.

    "U" and "b" have the blocks q, k, v. The state is a key-value cache with its mask, so it grows
    with each call, and it cannot be carried past padding. After `Model.unroll`, the caches are one
    array: the top layer's weights, (B, heads, T, S), with each sequence's real steps first.
    """

    H: int
    heads: int = 1
    rotary: bool = True

    role = "layer"

    def __post_init__(self) -> None:
        if self.heads < 1 or self.H < 1 or self.H % (self.heads * (2 if self.rotary else 1)):
            condition = " of an even size" if self.rotary else ""
            raise ArgumentError(
                "H", f"is {self.H}, which cannot be divided among {self.heads} heads{condition}."
            )

    @property
    def required_functions(self) -> Sequence[str]:
        rotation = ["rotate_pairs"] if self.rotary else []
        attention = "causal_attention", "causal_attention_backward"
        return *Projection.required_functions, *attention, *rotation

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        return Projection(3 * self.H).init(rng, D)[0], self.H

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        order: tuple[Array, ...] = ()  # an empty index selects the whole array
        inverse = order
        if has_inner_padding(mask):
            # With the real steps first, the causal mask hides the padding and positions skip it.
            steps, columns = np.argsort(~mask, axis=0, kind="stable"), np.arange(mask.shape[1])
            order, inverse = (steps, columns), (steps.argsort(axis=0), columns)
        hs, cache = self._attend(context, params, xs[order], mask[order])
        return hs[inverse], (cache, order, inverse)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        (projection_cache, angles, qs, ks, vs, weights), order, inverse = cache
        dqs, dks, dvs = context["causal_attention_backward"](
            qs, ks, vs, weights, dhs[order].reshape(qs.shape)
        )
        new_steps = slice(-len(qs), None)  # a carried state is a constant
        blocks = [*self._apply_rotary(context, -angles, dqs, dks[new_steps]), dvs[new_steps]]
        dqkv = np.dstack([block.reshape(dhs.shape) for block in blocks])
        dparams, dxs = Projection(3 * self.H).backward(context, params, projection_cache, dqkv)
        return dparams, dxs[inverse]

    def _attend(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        (T, B), d = mask.shape, self.H // self.heads
        past_length = len(context.initial_states[0]) if context.initial_states else 0
        past_ks, past_vs = context.pop_initial_state(2, (past_length, B * self.heads, d))
        (past_mask,) = context.pop_initial_state(1, (past_length, B))
        full_mask = np.concatenate([past_mask, mask]).astype(bool)
        if has_inner_padding(full_mask):
            raise StateMismatchError(
                "SelfAttention cannot continue from a state that holds padding: it carries "
                "padding only after the end of a sequence."
            )
        qkv, projection_cache = Projection(3 * self.H).forward(context, params, xs, mask)
        # The heads are folded into the batch axis.
        qs, ks, vs = (block.reshape(T, -1, d) for block in np.split(qkv, 3, axis=2))
        frequencies = ROTARY_BASE ** -np.linspace(0, 1, d // 2, False)
        angles = np.outer(range(past_length, past_length + T), frequencies)
        qs, ks = self._apply_rotary(context, angles, qs, ks)
        ks, vs = np.concatenate([past_ks, ks]), np.concatenate([past_vs, vs])
        outputs, weights = context["causal_attention"](qs, ks, vs)
        context.final_states += [ks, vs, full_mask]
        context.caches = [weights.reshape(B, self.heads, T, -1)]
        return outputs.reshape(T, B, self.H), (projection_cache, angles, qs, ks, vs, weights)

    def _apply_rotary(self, context: ForwardContext, angles: Array, *arrays: Array) -> list[Array]:
        if not self.rotary:
            return list(arrays)
        return [context["rotate_pairs"](array, angles.astype(context.dtype)) for array in arrays]
