"""The Structural-RNN: recurrent layers on the edges and nodes of a graph, shared by type."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from rnnlab.argument_validation import ArgumentError
from rnnlab.model.parameters import flatten_params, select_prefix
from rnnlab.model.part_interface import ForwardContext, Wrapper
from rnnlab.model.residual import InputWidthError
from rnnlab.types import Array, Cache, Params

Group = tuple[Array, tuple[str, ...]]  # the nodes of one type, and its edge types


@dataclass(frozen=True)
class Structural(Wrapper):
    """A copy of `layer`, with its own weights, for each node type and each edge type.

    kinds     the name of each node's type
    edges     pairs of node indices. An edge's type is the pair of its endpoints' types
    temporal  whether each node also has an edge to itself one step earlier

    The batch axis holds the N nodes of the first example, then those of the second, and so on.
    The output has a block for each node type, of which a node fills only its own, so that the
    model's one V is a separate matrix for each type. There is no padding and no carried state.
    """

    kinds: Sequence[str]
    edges: Sequence[Sequence[int]] = ()
    temporal: bool = True

    role = "layer"
    required_functions = (
        "edge_sums",
        "edge_sums_backward",
        "structural_layer",
        "structural_layer_backward",
    )

    def __post_init__(self) -> None:
        for edge in self.edges:
            if len(edge) != 2 or len(set(edge) & set(range(len(self.kinds)))) != 2:
                raise ArgumentError(
                    "edges", f"holds {edge}, but an edge must join two of {len(self.kinds)} nodes."
                )
        if not all(kind.replace(" ", "_").isidentifier() for kind in self.kinds):
            raise ArgumentError(
                "kinds", f"is {self.kinds!r}, but a name may hold only letters, digits and spaces."
            )

    def check_configuration(self) -> None:
        if isinstance(self.kinds, str) or not len(self.kinds):
            raise ArgumentError("kinds", f"is {self.kinds!r}, but it must list each node's type.")
        pairs = [frozenset(edge) for edge in self.edges]
        for index, edge in enumerate(self.edges):
            if pairs[index] in pairs[:index]:
                raise ArgumentError(
                    "edges",
                    f"has the edge {edge} twice, which would double its features. "
                    "Edges are undirected, so list each pair of nodes once.",
                )

    @property
    def direction_pair_count(self) -> int:
        return len(self.groups) * self.layer.direction_pair_count

    @cached_property
    def links(self) -> dict[str, Array]:
        """The rows (v, p, q) of each spatial edge type: node v reads the edge from p to q.

        The endpoints are sorted by the names of their types, and if those are equal, v is first.
        """
        rows_by_type: dict[str, list[list[int]]] = {}
        for first, second in self.edges:
            for endpoints in ([first, second], [second, first]):
                p, q = sorted(endpoints, key=self.kinds.__getitem__)
                edge_type = f"{self.kinds[p]}-{self.kinds[q]}"
                rows_by_type.setdefault(edge_type, []).append([endpoints[0], p, q])
        return {edge_type: np.array(rows) for edge_type, rows in rows_by_type.items()}

    @cached_property
    def groups(self) -> dict[str, Group]:
        """The node indices and the edge types of each node type."""
        groups = {}
        for kind in dict.fromkeys(self.kinds):
            spatial_types = [name for name in self.links if kind in name.split("-")]
            nodes = np.flatnonzero(np.array(self.kinds) == kind)
            groups[kind] = nodes, (*[f"{kind}/time"] * self.temporal, *spatial_types)
        return groups

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        layers: dict[str, tuple[Params, int]] = {}
        try:
            for kind, (_, edges) in self.groups.items():
                layers |= {e: self.layer.init(rng, 2 * D) for e in edges if e not in layers}
                layers[kind] = self.layer.init(rng, D + sum(layers[edge][1] for edge in edges))
        except InputWidthError as error:
            raise ArgumentError(
                "Structural.layer",
                "gets inputs of different widths at edges and nodes, and a Residual takes one "
                "width only. Start it with a Projection: Stack([Projection(H), Residual(...)]).",
            ) from error
        width = sum(layers[kind][1] for kind in self.groups)
        return flatten_params({name: params for name, (params, _) in layers.items()}), width

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        N, groups = len(self.kinds), self.groups
        if xs.shape[1] % N or not mask.all() or context.initial_states is not None:
            raise ArgumentError(
                "xs",
                f"has {xs.shape[1]} sequences, but a graph of {N} nodes takes {N} sequences for "
                "each example, with no padding and no carried state.",
            )
        xs = xs.reshape(len(xs), -1, N, xs.shape[2])
        features = {name: context["edge_sums"](xs, rows) for name, rows in self.links.items()}
        if self.temporal:
            pairs = np.concatenate([xs, np.concatenate([xs[:1], xs[:-1]])], axis=-1)
            features |= {f"{kind}/time": pairs for kind in groups}
        params_by_type = {name: select_prefix(name, params) for name in [*features, *groups]}
        hs, caches = context["structural_layer"](
            partial(self.layer.forward, context), params_by_type, xs, features, groups
        )
        blocks = hs[:, :, :, None] * self._node_type_mask
        return blocks.reshape(*mask.shape, -1), (params_by_type, xs, features, groups, caches)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        N, type_count, _ = self._node_type_mask.shape
        dblocks = dhs.reshape(len(dhs), -1, N, type_count, dhs.shape[2] // type_count)
        dlayers, dxs, dfeatures = context["structural_layer_backward"](
            partial(self.layer.backward, context),
            *cache,
            (dblocks * self._node_type_mask).sum(axis=3),
        )
        for name, rows in self.links.items():
            dxs = dxs + context["edge_sums_backward"](rows, dfeatures[name])
        if self.temporal:
            dpairs = sum(dfeatures[f"{kind}/time"] for kind in self.groups)
            dcurrent, dprevious = np.split(dpairs, 2, axis=-1)
            dxs = dxs + dcurrent
            dxs[:-1] += dprevious[1:]
            dxs[0] += dprevious[0]  # the first step is its own predecessor
        return flatten_params(dlayers), dxs.reshape(*dhs.shape[:2], -1)

    @cached_property
    def _node_type_mask(self) -> Array:
        """(N, type count, 1): True where a node has that type."""
        return np.equal.outer(self.kinds, list(dict.fromkeys(self.kinds)))[..., None]
