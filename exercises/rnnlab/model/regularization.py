"""Dropout, an L1 penalty and layer normalisation, on the outputs of a layer or an input."""

from dataclasses import dataclass

import numpy as np

from rnnlab.argument_validation import ArgumentError, check_dropout_probability
from rnnlab.model.parameters import add_prefix, select_prefix
from rnnlab.model.part_interface import ForwardContext, Wrapper
from rnnlab.types import Array, Cache, Params


@dataclass(frozen=True)
class Dropout(Wrapper):
    """In training, zeroes each output of `layer` with probability `p`.

    With `per_sequence`, all steps of a sequence share one dropout mask.
    """

    p: float
    per_sequence: bool = False

    required_functions = ("dropout",)

    def __post_init__(self) -> None:
        check_dropout_probability("p", self.p)

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        hs, cache = self.layer.forward(context, params, xs, mask)
        scale: Array | float = 1.0
        if context.rng and self.p:
            uniforms = context.rng.random(hs.shape)
            dropped, scale = context["dropout"](hs, uniforms, self.p, self.per_sequence)
            if context.child_offsets is not None:
                is_feature = np.arange(hs.shape[2]) < hs.shape[2] - 2
                dropped, scale = np.where(is_feature, dropped, hs), np.where(is_feature, scale, 1)
            hs = dropped
        return hs.astype(context.dtype, copy=False), (cache, np.asarray(scale, context.dtype))

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        layer_cache, scale = cache
        return self.layer.backward(context, params, layer_cache, dhs * scale)


@dataclass(frozen=True)
class Sparse(Wrapper):
    """In training, adds `strength` times the L1 norm of `layer`'s outputs to the loss."""

    strength: float

    required_functions = ("l1_penalty",)

    def check_configuration(self) -> None:
        if not 0 <= self.strength < np.inf:
            raise ArgumentError(
                "strength", f"is {self.strength}, but it must be finite and at least 0."
            )

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        hs, cache = self.layer.forward(context, params, xs, mask)
        dpenalty = np.zeros_like(hs)
        if context.rng:
            features = mask, slice(None if context.child_offsets is None else -2)
            penalty, dpenalty[features] = context["l1_penalty"](hs[features], self.strength)
            context.penalty += penalty
        return hs, (cache, dpenalty)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        layer_cache, dpenalty = cache
        return self.layer.backward(context, params, layer_cache, dhs + dpenalty)


@dataclass(frozen=True)
class Normalised(Wrapper):
    """Layer normalisation of `layer`'s outputs, with parameters "norm.gamma" and "norm.beta"."""

    required_functions = ("layer_norm", "layer_norm_backward")

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        params, width = self.layer.init(rng, D)
        if select_prefix("norm", params):
            raise ArgumentError(
                "Normalised.layer",
                'already has parameters named "norm.gamma" and "norm.beta". To normalise its '
                "outputs as well, write Normalised(Stack([layer])).",
            )
        return params | create_norm_params(width), width

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        hs, layer_cache = self.layer.forward(context, _omit_norm_params(params), xs, mask)
        ys, norm_cache = context["layer_norm"](select_prefix("norm", params), hs)
        return ys, (layer_cache, norm_cache)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        dnorm, dhs = context["layer_norm_backward"](select_prefix("norm", params), cache[1], dhs)
        dparams, dxs = self.layer.backward(context, _omit_norm_params(params), cache[0], dhs)
        return dparams | add_prefix("norm", dnorm), dxs


def create_norm_params(width: int) -> Params:
    """Return the initial parameters of a layer normalisation over `width` units."""
    return {"norm.gamma": np.ones(width), "norm.beta": np.zeros(width)}


def _omit_norm_params(params: Params) -> Params:
    return {name: value for name, value in params.items() if not name.startswith("norm.")}
