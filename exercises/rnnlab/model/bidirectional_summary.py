"""Where a head with at="end" finds the final outputs of both directions.

While the directions are separate units, the head reads each at its own end. A position-wise layer
above them, such as a Projection, mixes them, so no step of its output has seen both ends. For such
a model, `align_layers` moves the reverse direction's final output to the last real step, below the
position-wise layers. At that step they then compute their function of the summary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnlab.model.containers import Stack
from rnnlab.model.heads import find_end_indices
from rnnlab.model.part_interface import ForwardContext, Part, Wrapper
from rnnlab.model.regularization import Dropout, Normalised, Sparse
from rnnlab.model.residual import Residual
from rnnlab.model.structural_rnn import Structural
from rnnlab.types import Array, Cache, Params

_NODE_MARKER = "is_node_layer"


def align_layers(layers: Sequence[Part]) -> Sequence[Part]:
    """Adapt `layers`, given from the bottom up. Return the same object if they need no change."""
    mixing_indices = [index for index, layer in enumerate(layers) if not layer.is_position_wise]
    if not mixing_indices:
        return layers
    top = mixing_indices[-1]
    aligned = _align_part(layers[top])
    if top < len(layers) - 1 and aligned.direction_pair_count:
        aligned = _SummaryAtLastStep(aligned)
    return layers if aligned is layers[top] else [*layers[:top], aligned, *layers[top + 1 :]]


def _align_part(part: Part) -> Part:
    if not part.has_lookahead:
        return part
    if isinstance(part, Stack):
        layers = align_layers(part.layers)
        return part if layers is part.layers else Stack(layers)
    if (
        not isinstance(part, Structural | Residual | Dropout | Normalised | Sparse)
        or (layer := _align_part(part.layer)) is part.layer
    ):
        return part
    if isinstance(part, Structural):
        return _MarkedGraph(replace(part, layer=_NodeOrEdgeLayer(layer, part.layer)))
    return replace(part, layer=layer)


@dataclass(frozen=True)
class _SummaryAtLastStep(Wrapper):
    """`layer`, with each unit's final output at the last real step."""

    direction_pair_count = 0

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        hs, cache = self.layer.forward(context, params, xs, mask)
        source = find_end_indices(mask, hs.shape[2], self.layer.direction_pair_count)
        target = find_end_indices(mask, hs.shape[2], 0)
        aligned = hs.copy()
        aligned[target] = hs[source]
        return aligned, (cache, source, target)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        layer_cache, source, target = cache
        dlayer = dhs.copy()
        dlayer[target] = 0
        dlayer[source] += dhs[target]
        return self.layer.backward(context, params, layer_cache, dlayer)


@dataclass(frozen=True)
class _MarkedGraph(Wrapper):
    """A Structural `layer`, with an empty marker array among the parameters of each node layer.

    `structural_layer` calls one function for nodes and edges, and only nodes feed the head.
    """

    layer: Structural

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        markers = {f"{kind}.{_NODE_MARKER}": np.zeros(0) for kind in self.layer.groups}
        return self.layer.forward(context, params | markers, xs, mask)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        dparams, dxs = self.layer.backward(context, params, cache, dhs)
        return _remove_markers(dparams), dxs


@dataclass(frozen=True)
class _NodeOrEdgeLayer(Wrapper):
    """`layer` if the parameters have the node marker, and otherwise `edge_layer`."""

    edge_layer: Part

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        layer = self.layer if _NODE_MARKER in params else self.edge_layer
        return layer.forward(context, _remove_markers(params), xs, mask)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        if _NODE_MARKER not in params:
            return self.edge_layer.backward(context, params, cache, dhs)
        dparams, dxs = self.layer.backward(context, _remove_markers(params), cache, dhs)
        return dparams | {_NODE_MARKER: params[_NODE_MARKER]}, dxs


def _remove_markers(params: Params) -> Params:
    return {name: value for name, value in params.items() if not name.endswith(_NODE_MARKER)}
