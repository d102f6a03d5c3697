"""`Model`, which composes an input, a body and a head."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from rnnlab.argument_validation import ArgumentError, check_shape
from rnnlab.model.abstract_model import BaseModel, check_floating_point, explain_wrong_params
from rnnlab.model.bidirectional_summary import align_layers
from rnnlab.model.heads import FeaturesBackward, Head
from rnnlab.model.masks import (
    Batch,
    Masked,
    count_unmasked,
    select_targets,
    to_masked,
    zero_padding,
)
from rnnlab.model.parameters import add_prefix, create_readout_params, select_prefix
from rnnlab.model.part_interface import ForwardContext, Part, StateMismatchError
from rnnlab.model.trainable import report_loss
from rnnlab.types import Array, Cache, FunctionNamespace, Params, State


@dataclass
class Model(BaseModel):
    """Model(Embedding(K, 32), Recurrent("lstm", 64), Classification(K), using=my)

    `using` holds the functions that the parts require, as `rnnlab.answers` returns them. The
    parameters are one dict: the input's ("input.E"), the body's, and the readout's "V" and "c".
    A state is one tuple of every layer's arrays, from the bottom up, or None for zeros.
    """

    input: Part
    body: Part
    head: Head
    using: FunctionNamespace = field(repr=False, compare=False)

    has_aligned_targets = True  # a target belongs to a step of xs, whose padding masks it
    head_type = Head  # the class that `head` must be an instance of

    def __post_init__(self) -> None:
        self.noise = np.random.default_rng(0)  # the generator of dropout masks

    def init(self, rng: "np.random.Generator", dtype: DTypeLike = float) -> Params:
        """Return initial parameters. `rng` also seeds the dropout, so one seed fixes a whole run.

        The model computes in their `dtype`. float32 is faster, and too coarse for a gradient check.
        """
        params = super().init(rng, dtype)
        (self.noise,) = rng.spawn(1)
        return params

    def create_params(self, rng: "np.random.Generator") -> Params:
        input_params, D = self.input.init(rng, 0)
        body_params, H = self.body.init(rng, D)
        if reserved := sorted(body_params.keys() - select_body_params(body_params).keys()):
            raise ArgumentError(
                "body",
                f'has a parameter {reserved[0]!r}, but the model reserves "V", "c" and "input.*". '
                "Rename that entry of your Cell's extra_params, or that node type.",
            )
        readout_params = create_readout_params(rng, self.head.K, H)
        return add_prefix("input", input_params) | body_params | readout_params

    def check_configuration(self) -> None:
        _check_part("input", self.input, "input")
        _check_part("body", self.body, "layer")
        if not isinstance(self.head, self.head_type):
            example = "Classification" if self.head_type is Head else self.head_type.__name__
            raise ArgumentError(
                "head",
                f"is {self.head!r}, but {type(self).__name__} needs a head such as {example}(K).",
            )
        self.head.check_configuration()

    def unroll(
        self, params: Params, xs: Batch, state: State | None = None
    ) -> tuple[Array, State, list[Cache]]:
        """Return the body's outputs (T, B, width), the final state, and the top layer's caches."""
        parts = self.input, self.body
        context, hs, _, _ = self._forward(parts, params, xs, state, needs_caches=True)
        return hs, tuple(context.final_states), context.caches

    @explain_wrong_params
    def advance(self, params: Params, xs: Batch, state: State | None = None) -> tuple[Array, State]:
        """Return `predict`'s outputs and the final state."""
        context, hs, mask, _ = self._forward(self._get_parts(), params, xs, state)
        features, _ = self._select_features(context, hs, mask, len(hs))
        return context["readout"](params, features), tuple(context.final_states)

    def predict(self, params: Params, xs: Batch, state: State | None = None) -> Array:
        """Return the readout's outputs: (T, B, K), or (1, B, K) for a head that reads once."""
        return self.advance(params, xs, state)[0]

    @explain_wrong_params
    def mean_loss(self, params: Params, xs: Batch, ys: Batch, state: State | None = None) -> float:
        """Return the mean loss over the targets `ys`, with no dropout and no penalty."""
        context, hs, mask, _ = self._forward(self._get_parts(), params, xs, state)
        targets = select_targets(ys, xs if self.has_aligned_targets else None)
        return self._compute_loss(context, params, hs, mask, targets)[0] / count_unmasked(targets)

    @explain_wrong_params
    def gradients(
        self, params: Params, xs: Batch, ys: Batch, state: State | None = None
    ) -> tuple[float, Params, State]:
        """Return the summed training loss, every parameter's gradient, and the final state."""
        check_floating_point(params)
        input_part, body = parts = self._get_parts()
        context, hs, mask, caches = self._forward(parts, params, xs, state, self.noise)
        targets = select_targets(ys, xs if self.has_aligned_targets else None)
        loss, doutputs, features, backward = self._compute_loss(context, params, hs, mask, targets)
        dreadout, dfeatures = context["readout_backward"](params, features, doutputs)
        dbody, dxs = body.backward(
            context, select_body_params(params), caches[1], backward(dfeatures)
        )
        dinput, _ = input_part.backward(context, select_prefix("input", params), caches[0], dxs)
        return (
            report_loss(loss + context.penalty, count_unmasked(targets)),
            add_prefix("input", dinput) | dbody | dreadout,
            tuple(context.final_states),
        )

    @property
    def _has_lookahead(self) -> bool:
        return self.input.has_lookahead or self.body.has_lookahead

    def _get_parts(self) -> Sequence[Part]:
        """Return the input and the body, as the head needs them."""
        parts = self.input, self.body
        return align_layers(parts) if self.head.at == "end" and self._has_lookahead else parts

    def _select_features(
        self, context: ForwardContext, hs: Array, mask: Array, step_count: int
    ) -> tuple[Array, FeaturesBackward]:
        pair_count = self._get_parts()[1].direction_pair_count
        return self.head.select_features(context, hs, mask, step_count, pair_count)

    def _forward(
        self,
        parts: Sequence[Part],
        params: Params,
        xs: Batch,
        state: State | None,
        rng: "np.random.Generator | None" = None,
        needs_caches: bool = False,
    ) -> tuple[ForwardContext, Array, Array, tuple[Cache, Cache]]:
        """Return the context, the body's outputs, the mask, and the caches of the two `parts`."""
        if state is not None and self._has_lookahead:
            raise StateMismatchError("A state cannot be carried into a Bidirectional layer.")
        values, mask = to_masked(xs, "xs")
        if not mask.any(axis=0).all() and len(mask):
            raise ArgumentError("xs", f"has no real step in sequence {mask.any(axis=0).argmin()}.")
        values = zero_padding(values, mask)
        context = self._create_context(params, is_padded=not mask.all())
        context.rng, context.needs_caches = rng, needs_caches
        context.initial_states = None if state is None else list(state)
        if values.ndim == 3 and (self.body.reads_tree or self.input.reads_tree):
            context.child_offsets = values[..., -2:]
        input_part, body = parts
        vectors, input_cache = input_part.forward(
            context, select_prefix("input", params), values, mask
        )
        if vectors.ndim != 3:
            raise ArgumentError(
                "xs",
                f"has shape {values.shape}, but it must have two axes, (T, B), before those of "
                "one step's input.",
            )
        hs, body_cache = body.forward(context, select_body_params(params), vectors, mask)
        if context.initial_states:
            raise StateMismatchError(
                f"The state does not fit: it has {len(context.initial_states)} more arrays than "
                f"this model's {len(context.final_states)}."
            )
        return context, hs, mask, (input_cache, body_cache)

    def _compute_loss(
        self, context: ForwardContext, params: Params, hs: Array, mask: Array, targets: Masked
    ) -> tuple[float, Array, Array, FeaturesBackward]:
        """Return the summed loss, its gradient at the outputs, and `_select_features`' results."""
        ys, is_counted = targets
        is_end_ambiguous = self._has_lookahead or not mask.all()
        if self.head.at == "steps" and len(ys) < len(hs) and is_end_ambiguous:
            raise ArgumentError(
                "ys",
                f"has {len(ys)} steps and xs {len(hs)}, but with padding or two directions the "
                'last steps are not the end. For one target a sequence, give the head at="end".',
            )
        features, backward = self._select_features(context, hs, mask, len(ys))
        outputs = context["readout"](params, features)
        check_shape("ys", ys, outputs.shape[:2] + self.head.get_target_shape(ys))
        if is_counted.all():
            return *self.head.compute_loss(context, outputs, ys), features, backward
        doutputs = np.zeros_like(outputs)
        loss, doutputs[is_counted] = self.head.compute_loss(
            context, outputs[is_counted], ys[is_counted]
        )
        return loss, doutputs, features, backward


def select_body_params(params: Params) -> Params:
    """Return all of `params` but the input's and the readout's."""
    return {k: v for k, v in params.items() if k not in ("V", "c") and not k.startswith("input.")}


def _check_part(name: str, part: object, expected_role: str) -> None:
    """Check `part` and all that it contains. Only the lowest of them can have the role "input"."""
    if not isinstance(part, Part):
        raise ArgumentError(
            name,
            f"has {part!r} in place of an input or a layer. Write Model(input, body, head, using), "
            "and compose several layers with Stack([...]).",
        )
    if part.role not in (None, expected_role):
        raise ArgumentError(
            name,
            f"has {type(part).__name__} in the wrong position. A model starts with one input "
            "(Features, OneHot, Embedding or Patches), and only layers follow it.",
        )
    part.check_configuration()
    for index, layer in enumerate(part.sublayers):
        _check_part(name, layer, "layer" if index else expected_role)
