"""A sequence-to-sequence model: an encoder reads a source, and a decoder generates a target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from rnnlab.activations import softmax
from rnnlab.argument_validation import ArgumentError, check_range, check_shape, validate_tokens
from rnnlab.model.abstract_model import BaseModel, check_floating_point, explain_wrong_params
from rnnlab.model.attention_decoder import SCORE_TYPES, AttentionDecoderCell
from rnnlab.model.containers import Bidirectional
from rnnlab.model.heads import Classification
from rnnlab.model.input_layers import Embedding
from rnnlab.model.masks import END_TOKEN, Batch, Masked, read_decoder_targets, read_decoder_tokens
from rnnlab.model.parameters import (
    add_prefix,
    create_readout_params,
    flatten_params,
    sample_uniform_weights,
    select_prefix,
)
from rnnlab.model.recurrent import Recurrent
from rnnlab.model.trainable import report_loss
from rnnlab.types import Array, Cache, Function, FunctionNamespace, Params, State

Advance = Callable[[Array, State], tuple[Array, State]]  # (tokens, state) -> probabilities, state

MAX_LENGTH = 24  # the default number of tokens that greedy decoding generates


class _EncodedSource(NamedTuple):
    cell: AttentionDecoderCell
    cell_params: Params  # including the source's keys and values
    state0: State
    backward: Callable[[Params, State], Params]  # from the gradients of those two to dparams


@dataclass
class EncoderDecoder(BaseModel):
    """EncoderDecoder(27, 40, D=16, H=64, score="additive", using=my)

    The encoder is a bidirectional GRU of H / 2 units each way, and the decoder a GRU of H units.
    `score` is "dot", "additive", or None for no attention. D is the embedding size.

    xs (N, B) are source tokens from 1 to `sources` - 1, padded with 0. ys (T, B) are target tokens
    under K, Masked if they are padded. Each target sequence ends with a real 0, END_TOKEN.
    """

    sources: int
    K: int
    D: int
    H: int
    score: str | None
    using: FunctionNamespace = field(repr=False, compare=False)

    padding_functions = Recurrent.padding_functions

    def __post_init__(self) -> None:
        if self.score not in SCORE_TYPES:
            raise ArgumentError("score", f"is {self.score!r}, but it must be one of {SCORE_TYPES}.")
        if self.H < 2 or self.H % 2:
            raise ArgumentError("H", f"is {self.H}, but it must be even: two directions share it.")
        self._source, self._target = Embedding(self.sources, self.D), Embedding(self.K, self.D)
        self._encoder = Bidirectional(Recurrent("gru", self.H // 2))
        self._head = Classification(self.K, "end")

    @property
    def required_functions(self) -> Sequence[str | Function]:
        parts = self._source, self._encoder, self._encoder.layer, self._head
        attention = [f"{self.score}_scores", "attention_read"] if self.score else []
        return [
            *(name for part in parts for name in part.required_functions),
            *(name + suffix for name in attention for suffix in ("", "_backward")),
            "teacher_forced",
            "generate",
        ]

    def create_params(self, rng: "np.random.Generator") -> Params:
        D, H, units = self.D, self.H, self.H // 2  # additive attention has H / 2 tanh units
        params = flatten_params(
            {
                "source": self._source.init(rng, 0)[0],
                "encoder": self._encoder.init(rng, D)[0],
                "target": self._target.init(rng, 0)[0],
                "decoder": Recurrent("gru", H).init(rng, D + H)[0],
            }
        )
        params |= create_readout_params(rng, self.K, 2 * H)
        if self.score:
            params["M"] = sample_uniform_weights(rng, (H if self.score == "dot" else units, H), H)
        if self.score == "additive":
            A = sample_uniform_weights(rng, (units, H), H)
            (w,) = sample_uniform_weights(rng, (1, units), units)
            params |= add_prefix("score", {"A": A, "b": np.zeros(units), "w": w})
        return params

    def predict(self, params: Params, xs: Array, ys: Batch | None = None) -> Array:
        """Return logits (T, B, K) for each token of `ys`, given the tokens before it.

        By default, `ys` is the model's own greedy output of MAX_LENGTH tokens.
        """
        ys = self._generate(params, xs, MAX_LENGTH) if ys is None else ys
        return self.forced(params, xs, ys)[0]

    @explain_wrong_params
    def forced(self, params: Params, xs: Array, ys: Batch) -> tuple[Array, Array | None]:
        """Return the logits (T, B, K) and any attention weights (T, N, B) under teacher forcing."""
        encoded = self._encode(params, xs)
        hs, caches, _ = self._decode(params, encoded, read_decoder_tokens(ys, self.K))
        alpha = np.stack([cache[0] for cache in caches]) if self.score else None
        return encoded.cell.context["readout"](params, hs), alpha

    def mean_loss(self, params: Params, xs: Array, ys: Batch) -> float:
        """Return the mean loss over the target tokens `ys`, under teacher forcing."""
        targets, mask = read_decoder_targets(ys, self.K)
        logits = self.predict(params, xs, ys)
        loss, _ = self._head.compute_loss(self._create_context(params), logits[mask], targets[mask])
        return loss / int(mask.sum())

    @explain_wrong_params
    def gradients(
        self, params: Params, xs: Array, ys: Batch, state: None = None
    ) -> tuple[float, Params, None]:
        """Return the summed loss, its gradient and None, since no state is carried."""
        check_floating_point(params)
        encoded, (targets, mask) = self._encode(params, xs), read_decoder_targets(ys, self.K)
        hs, caches, inputs = self._decode(params, encoded, Masked(targets, mask))
        context, features = encoded.cell.context, hs[mask][None]
        logits = context["readout"](params, features)
        loss, dlogits = self._head.compute_loss(context, logits, targets[mask][None])
        dhs = np.zeros_like(hs)
        dparams, (dhs[mask],) = context["readout_backward"](params, features, dlogits)
        dcell, dinputs, dstates = context["bptt"](
            encoded.cell.step_backward, encoded.cell_params, caches, dhs, (np.zeros_like(hs[0]),)
        )
        dtarget, _ = self._target.backward(
            context, select_prefix("target", params), inputs, dinputs
        )
        dparams |= add_prefix("target", dtarget) | encoded.backward(dcell, dstates[0])
        return report_loss(loss, int(mask.sum())), dparams, None

    @explain_wrong_params
    def decoder(self, params: Params, xs: Array) -> tuple[Advance, State]:
        """Encode `xs`, and return advance(tokens, state) -> probs, state and the initial state.

        If `xs` holds one source, `advance` takes any number of rows, as beam search needs.
        """
        cell, cell_params, state0, _ = self._encode(params, xs)

        def advance(tokens: Array, state: State) -> tuple[Array, State]:
            if xs.shape[1] not in (1, len(tokens)) or len(tokens) != len(state[0]):
                raise ArgumentError(
                    "tokens",
                    f"has length {len(tokens)}, but there are {len(state[0])} rows of state and "
                    f"{xs.shape[1]} sources. Give one token and one source for each row.",
                )
            validate_tokens("tokens", tokens, self.K)
            shape = (len(xs), len(tokens))
            source = {
                name: np.broadcast_to(cell_params[name], shape + cell_params[name].shape[2:])
                for name in cell_params.keys() & {"keys", "values"}
            }
            beam_cell = replace(cell, mask=np.broadcast_to(cell.mask, shape))
            (x,) = cell.context["embedding"](params["target.E"], tokens[None])
            state, _ = beam_cell.step(cell_params | source, x, state)
            return softmax(cell.context["readout"](params, state[0][None])[0].astype(float)), state

        return advance, state0

    def greedy(self, params: Params, xs: Array, limit: int = MAX_LENGTH) -> list[Array]:
        """Decode each source in `xs` greedily, through END_TOKEN or up to `limit` tokens."""
        rows = self._generate(params, xs, limit).T
        return [row[: np.append(row[:-1], END_TOKEN).argmin() + 1] for row in rows]

    def _generate(self, params: Params, xs: Array, limit: int) -> Array:
        check_range("limit", limit, 1)
        (advance, state0), B = self.decoder(params, xs), xs.shape[1]
        start_tokens, unused_uniforms = np.full(B, END_TOKEN), np.zeros((limit, B))
        return self._create_context(params)["generate"](
            advance, lambda probs, _: probs.argmax(1), start_tokens, state0, unused_uniforms
        )

    def _encode(self, params: Params, xs: Array) -> _EncodedSource:
        check_shape("xs", xs, ("N", "B"), "Sources are padded with 0, and not Masked.")
        mask, H = validate_tokens("xs", xs, self.sources) > 0, self.H
        if not mask.any(axis=0).all():
            raise ArgumentError(
                "xs",
                f"has no token. Source {mask.any(0).argmin()} of this batch is empty.",
            )
        context = self._create_context(params, is_padded=not mask.all())
        source, encoder = select_prefix("source", params), select_prefix("encoder", params)
        vectors, tokens = self._source.forward(context, source, xs, mask)
        values, cache = self._encoder.forward(context, encoder, vectors, mask)
        (summary,), summary_backward = self._head.select_features(context, values, mask, 1, 1)
        weights = {k: v for k, v in params.items() if k.startswith(("decoder.", "score."))}
        memory = {"values": values, "keys": values @ params["M"].T} if self.score else {}

        def backward(dcell: Params, dstate0: State) -> Params:
            dparams = {name: dcell[name] for name in weights}
            dvalues = summary_backward(dstate0[0][None, :, :H] + dstate0[0][None, :, H:])
            if self.score:
                dvalues = dvalues + dcell["values"] + dcell["keys"] @ params["M"]
                dparams["M"] = np.tensordot(dcell["keys"], values, ([0, 1], [0, 1]))
            dencoder, dvectors = self._encoder.backward(context, encoder, cache, dvalues)
            dsource, _ = self._source.backward(context, source, tokens, dvectors)
            return dparams | flatten_params({"encoder": dencoder, "source": dsource})

        cell = AttentionDecoderCell(context, self.score, mask)
        return _EncodedSource(cell, weights | memory, (np.tile(summary, 2),), backward)

    def _decode(
        self, params: Params, encoded: _EncodedSource, ys: Masked
    ) -> tuple[Array, list[Cache], Array]:
        """Return the decoder's states under teacher forcing, its caches and its input tokens."""
        cell, cell_params, state0, _ = encoded
        if (target_count := ys.values.shape[1]) != (B := cell.mask.shape[1]):
            raise ArgumentError(
                "ys", f"does not match xs: there are {B} sources, but {target_count} targets."
            )
        inputs = cell.context["teacher_forced"](ys.values, END_TOKEN)
        vectors, _ = self._target.forward(
            cell.context, select_prefix("target", params), inputs, ys.mask
        )
        hs, _, caches = cell.context["scan"](cell.step, cell_params, vectors, state0)
        return hs, caches, inputs
