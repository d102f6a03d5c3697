"""Layers that are composed of other layers. Each can replace a `Recurrent`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rnnlab.argument_validation import ArgumentError
from rnnlab.model.parameters import flatten_params, select_prefix
from rnnlab.model.part_interface import ForwardContext, Part, Wrapper
from rnnlab.types import Array, Cache, Params

DIRECTIONS = ("forward", "reverse")


@dataclass(frozen=True)
class Stack(Part):
    """`layers` from the bottom up, with the parameters "1.U", "2.U" and so on."""

    layers: Sequence[Part]

    required_functions = ("stack", "stack_backward")

    def __post_init__(self) -> None:
        if not isinstance(self.layers, Sequence) or not self.layers:
            raise ArgumentError(
                "layers", f"is {self.layers!r}, but it must be a list of at least one layer."
            )

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        params_by_prefix = {}
        for prefix, layer in zip(self._prefixes, self.layers):
            params_by_prefix[prefix], D = layer.init(rng, D)
        return flatten_params(params_by_prefix), D

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        layers = tuple(partial(layer.forward, context) for layer in self.layers)
        return context["stack"](layers, _split_params(self._prefixes, params), xs, mask)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        layers = tuple(partial(layer.backward, context) for layer in self.layers)
        dparams, dxs = context["stack_backward"](
            layers, _split_params(self._prefixes, params), cache, dhs
        )
        return _merge_params(self._prefixes, dparams), dxs

    @property
    def sublayers(self) -> Sequence[Part]:
        return self.layers

    @property
    def _prefixes(self) -> list[str]:
        return [str(index + 1) for index in range(len(self.layers))]


@dataclass(frozen=True)
class Bidirectional(Wrapper):
    """Two copies of `layer`, with the parameters "forward.U", "reverse.U" and so on."""

    role = "layer"
    direction_pair_count = 1
    has_lookahead = True
    is_position_wise = False
    required_functions = ("bidirectional", "bidirectional_backward")

    def __post_init__(self) -> None:
        if self.layer.has_lookahead:
            raise ArgumentError(
                "Bidirectional.layer", "is bidirectional already. For depth, use a Stack."
            )

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        params, widths = zip(*(self.layer.init(rng, D) for _ in DIRECTIONS))
        return _merge_params(DIRECTIONS, params), sum(widths)

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        layer = partial(self.layer.forward, context)
        return context["bidirectional"](layer, _split_params(DIRECTIONS, params), xs, mask)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        dparams, dxs = context["bidirectional_backward"](
            partial(self.layer.backward, context), _split_params(DIRECTIONS, params), cache, dhs
        )
        return _merge_params(DIRECTIONS, dparams), dxs


def _split_params(prefixes: Sequence[str], params: Params) -> tuple[Params, ...]:
    return tuple(select_prefix(prefix, params) for prefix in prefixes)


def _merge_params(prefixes: Sequence[str], params: Sequence[Params]) -> Params:
    return flatten_params(dict(zip(prefixes, params, strict=True)))
