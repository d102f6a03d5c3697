"""Position-wise projections, and the residual blocks that a Transformer is made of."""

from dataclasses import dataclass

import numpy as np

from rnnlab.argument_validation import ArgumentError
from rnnlab.model.containers import Stack
from rnnlab.model.parameters import (
    add_prefix,
    flatten_params,
    sample_uniform_weights,
    select_prefix,
)
from rnnlab.model.part_interface import ForwardContext, Part, Wrapper
from rnnlab.model.regularization import Normalised, create_norm_params
from rnnlab.types import Array, Cache, Params


class InputWidthError(ArgumentError):
    """A Residual's input is not as wide as its layer's output."""


@dataclass(frozen=True)
class Projection(Part):
    """An affine map to H units at each step, followed by a ReLU if `relu`."""

    H: int
    relu: bool = False

    role = "layer"
    is_position_wise = True
    required_functions = ("affine", "affine_backward")

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        return {"U": sample_uniform_weights(rng, (self.H, D), D), "b": np.zeros(self.H)}, self.H

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        rows = xs.reshape(mask.size, -1)
        outputs = context["affine"](rows, params["U"], params["b"])
        if self.relu:
            outputs = np.maximum(outputs, 0)
        return outputs.reshape(*mask.shape, self.H), (rows, outputs > 0 if self.relu else None)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        rows, is_active = cache
        doutputs = dhs.reshape(-1, self.H)
        drows, dU, db = context["affine_backward"](
            rows, params["U"], doutputs * is_active if self.relu else doutputs
        )
        return {"U": dU, "b": db}, drows.reshape(*dhs.shape[:2], -1)


@dataclass(frozen=True)
class Residual(Wrapper):
    """A pre-norm residual connection: xs + layer(layer_norm(xs)).

    Its parameters are "norm.gamma", "norm.beta", and the layer's as "layer.U" and so on.
    """

    role = "layer"
    required_functions = ("layer_norm", "layer_norm_backward")

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        params, width = self.layer.init(rng, D)
        if width != D:
            raise InputWidthError(
                "Residual.layer",
                f"has the output width {width}, but it must equal the input width, {D}. "
                f"End it with Projection({D}).",
            )
        return create_norm_params(D) | add_prefix("layer", params), D

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        normalized, norm_cache = context["layer_norm"](select_prefix("norm", params), xs)
        hs, cache = self.layer.forward(context, select_prefix("layer", params), normalized, mask)
        return xs + hs, (norm_cache, cache)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        dlayer, dnormalized = self.layer.backward(
            context, select_prefix("layer", params), cache[1], dhs
        )
        dnorm, dxs = context["layer_norm_backward"](
            select_prefix("norm", params), cache[0], dnormalized
        )
        return flatten_params({"norm": dnorm, "layer": dlayer}), dhs + dxs


def residual_blocks(mixer: Part, D: int, depth: int) -> Part:
    """Return a body for inputs of width `D`: `depth` blocks, and a final layer normalisation.

    Each block has a copy of the sequence-mixing layer `mixer`, and then a position-wise
    feed-forward network with 4 D hidden units. With `SelfAttention`, this is a causal Transformer.
    """
    mixing = Residual(Stack([mixer, Projection(D)]))
    feed_forward = Residual(Stack([Projection(4 * D, relu=True), Projection(D)]))
    return Normalised(Stack([mixing, feed_forward] * depth))
