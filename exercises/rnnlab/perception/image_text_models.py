"""Image captioning and visual question answering.

A captioner is a language model that is conditioned on an image, and an answerer is a classifier
over a fixed list of answers. Both have an image encoder, an embedding, a GRU and a readout.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from rnnlab.activations import softmax
from rnnlab.argument_validation import ArgumentError, check_range, check_shape, validate_tokens
from rnnlab.checks.comparison import describe_value
from rnnlab.model import Classification, Dropout, Embedding, Recurrent, Sparse
from rnnlab.model.abstract_model import (
    BaseModel,
    check_floating_point,
    explain_wrong_params,
    iterate_components,
)
from rnnlab.model.input_layers import Patches
from rnnlab.model.masks import (
    Batch,
    read_decoder_targets,
    read_decoder_tokens,
    to_masked,
    zero_padding,
)
from rnnlab.model.parameters import (
    create_readout_params,
    flatten_params,
    sample_uniform_weights,
    select_prefix,
)
from rnnlab.model.part_interface import ForwardContext, Part
from rnnlab.model.trainable import collect_loss_reports, report_loss
from rnnlab.model.unroll import unroll_cell
from rnnlab.types import Array, Cache, Function, FunctionNamespace, Params, State


@dataclass
class ImageTextModel(BaseModel):
    """The parameters are "image.C", "words.E", "gru.U", "join.A" and so on, with "V" and "c"."""

    encoder: Patches
    words: Embedding
    H: int
    using: FunctionNamespace = field(repr=False, compare=False)

    own_functions: ClassVar[tuple[str, ...]]  # required besides the GRU's and the readout's

    @property
    def required_functions(self) -> Sequence[str | Function]:
        parts = self._gru, Classification(1)
        return [*self.own_functions, *(name for part in parts for name in part.required_functions)]

    def check_configuration(self) -> None:
        for name, part in {"encoder": self.encoder, "words": self.words}.items():
            if (
                not isinstance(part, Part)
                or isinstance(part, Embedding) != (name == "words")
                or any(isinstance(inner, Dropout | Sparse) for inner in iterate_components(part))
            ):
                raise ArgumentError(
                    name,
                    f"is {part!r}, but {type(self).__name__} takes Patches(...) and "
                    "Embedding(K, D), in that order, and applies no Dropout or Sparse.",
                )
            part.check_configuration()

    def create_params(self, rng: "np.random.Generator") -> Params:
        image_params, feature_count = self.encoder.init(rng, 0)
        parts = {"image": image_params, "words": self.words.init(rng, 0)[0]}
        D, fusion_shapes, (K, width) = self._get_layer_sizes(feature_count)
        parts["gru"], parts["join"] = self._gru.init(rng, D)[0], {}
        for name, shape in fusion_shapes.items():
            weights = sample_uniform_weights(rng, shape, shape[1])
            parts["join"] |= {name: weights, f"b_{name}": np.zeros(shape[0])}
        return create_readout_params(rng, K, width) | flatten_params(parts)

    def mean_loss(self, params: Params, xs: Array, ys: Batch) -> float:
        """Return the mean of the loss that `gradients` sums over the targets `ys`."""
        with collect_loss_reports() as reports:
            loss = self.gradients(params, xs, ys)[0]
        return loss / reports[0][1]

    @abstractmethod
    def gradients(
        self, params: Params, xs: Array, ys: Batch, state: None = None, /
    ) -> tuple[float, Params, None]:
        """Return the summed loss, its gradient and None, since no state is carried."""

    @abstractmethod
    def _get_layer_sizes(
        self, feature_count: int
    ) -> tuple[int, dict[str, tuple[int, int]], tuple[int, int]]:
        """Return the GRU's input width, the shapes of the fusion matrices, and V's shape."""

    @property
    def _gru(self) -> Recurrent:
        return Recurrent("gru", self.H)

    def _encode_images(self, params: Params, images: Array) -> tuple[ForwardContext, Array, Cache]:
        """Return a new context, the image features v (B, N), and the encoder's cache."""
        check_shape("images", images, ("B", "side", "side"))
        context = ForwardContext(
            self.using,
            dtype=params["V"].dtype,
            required_functions=self.iterate_required_functions(is_padded=True),
        )
        return context, *self.encoder.forward(context, select_prefix("image", params), images, None)

    def _embed_tokens(self, context: ForwardContext, params: Params, tokens: Array) -> Array:
        return self.words.forward(context, select_prefix("words", params), tokens, tokens >= 0)[0]

    def _backpropagate_inputs(
        self,
        context: ForwardContext,
        params: Params,
        image_cache: Cache,
        dv: Array,
        tokens: Array,
        dwords: Array,
    ) -> Params:
        """Return the gradients of the image encoder and of the embedding."""
        dimage, _ = self.encoder.backward(context, select_prefix("image", params), image_cache, dv)
        dtable, _ = self.words.backward(context, select_prefix("words", params), tokens, dwords)
        return flatten_params({"image": dimage, "words": dtable})


@dataclass
class Captioner(ImageTextModel):
    """Captioner(Patches(16, 8, 8, 24), Embedding(K, 16), H, using=my)

    The image sets the initial state if `at_start`, and is concatenated to each input if `at_steps`.
    Token 0 is the first input, and ends a caption.
    """

    at_start: bool = True
    at_steps: bool = True

    own_functions = ("condition", "condition_backward", "generate")

    @explain_wrong_params
    def predict(self, params: Params, images: Array, ys: Batch | None = None) -> Array:
        """Return logits (T, B, K) for each token of `ys` (T, B), given the tokens before it.

        By default, `ys` is the model's own greedy output, from `describe`.
        """
        ys = self.describe(params, images) if ys is None else ys
        return self._forward(params, images, read_decoder_tokens(ys, self.words.K).values)[0]

    @explain_wrong_params
    def gradients(
        self, params: Params, images: Array, captions: Batch, state: None = None
    ) -> tuple[float, Params, None]:
        """Return the summed loss of `captions` (T, B) for `images`, its gradient and None."""
        check_floating_point(params)
        ys, mask = read_decoder_targets(captions, self.words.K)
        logits, (context, v, image_cache, tokens, h0, gru) = self._forward(params, images, ys)
        dlogits = np.zeros_like(logits)
        loss, dlogits[mask] = context["softmax_cross_entropy"](logits[mask], ys[mask])

        dreadout, dhs = context["readout_backward"](params, gru.hs, dlogits)
        dgru, dxs, (dh0,) = gru.backward(dhs)
        if not self.at_steps:
            dxs = np.pad(dxs, ((0, 0), (0, 0), (0, v.shape[1])))
        djoin, dwords, dv = context["condition_backward"](
            select_prefix("join", params), v, h0, dxs, dh0 * self.at_start
        )
        dinputs = self._backpropagate_inputs(context, params, image_cache, dv, tokens, dwords)
        dparams = dreadout | flatten_params({"gru": dgru, "join": djoin}) | dinputs
        return report_loss(loss, int(mask.sum())), dparams, None

    @explain_wrong_params
    def describe(self, params: Params, images: Array, longest: int = 16) -> Array:
        """Return greedy captions (`longest`, B) for `images` (B, side, side)."""
        check_range("longest", longest, 1)
        context, v, _ = self._encode_images(params, images)

        def advance(tokens: Array, state: State) -> tuple[Array, State]:
            (x,), _ = self._build_gru_inputs(context, params, tokens[None], v)
            state, _ = context["gru_step"](select_prefix("gru", params), x, state)
            return softmax(context["readout"](params, state[0][None])[0]), state

        start_tokens, unused_uniforms = np.zeros(len(images), int), np.zeros((longest, len(images)))
        _, h0 = self._build_gru_inputs(context, params, start_tokens[None], v)
        return context["generate"](
            advance,
            lambda probs, _: probs.argmax(1),
            start_tokens,
            (h0 * self.at_start,),
            unused_uniforms,
        )

    def _forward(self, params: Params, images: Array, ys: Array) -> tuple[Array, Cache]:
        context, v, image_cache = self._encode_images(params, images)
        check_shape("captions", ys, ("T", len(images)), "Each image needs one caption.")
        tokens = np.vstack([np.zeros_like(ys[:1]), ys[:-1]])
        xs, h0 = self._build_gru_inputs(context, params, tokens, v)
        gru_params, state0 = select_prefix("gru", params), (h0 * self.at_start,)
        gru = unroll_cell(context, "gru_step", "gru_step_backward", gru_params, xs, state0)
        return context["readout"](params, gru.hs), (context, v, image_cache, tokens, h0, gru)

    def _build_gru_inputs(
        self, context: ForwardContext, params: Params, tokens: Array, v: Array
    ) -> tuple[Array, Array]:
        """Return the GRU's inputs xs and the state h0 that the image features `v` give."""
        words = self._embed_tokens(context, params, tokens)
        xs, h0 = context["condition"](select_prefix("join", params), words, v)
        return xs.astype(context.dtype, copy=False) if self.at_steps else words, h0

    def _get_layer_sizes(
        self, feature_count: int
    ) -> tuple[int, dict[str, tuple[int, int]], tuple[int, int]]:
        input_width = self.words.D + feature_count * self.at_steps
        return input_width, {"A": (self.H, feature_count)}, (self.words.K, self.H)


@dataclass
class Answerer(ImageTextModel):
    """Answerer(Patches(16, 8, 8, 24), Embedding(K, 16), H, using=my, M=256, K=17)

    M units fuse the question and the image, and there are K answers. Token 0 is padding.
    """

    M: int
    K: int

    own_functions = ("fuse", "fuse_backward")
    padding_functions = Recurrent.padding_functions

    @staticmethod
    def pack(images: Array, tokens: Batch) -> Array:
        """Return one input array for `train`, in which a row holds an image's pixels and tokens."""
        tokens = zero_padding(*to_masked(tokens, "tokens"))
        check_shape("tokens", tokens, ("T", len(images)), "Each image needs one question.")
        dtype = np.result_type(np.float32, images)  # uint8 or float16 would corrupt large tokens
        return np.hstack([images.reshape(len(images), -1), tokens.T], dtype=dtype)

    @explain_wrong_params
    def predict(self, params: Params, xs: Array) -> Array:
        """Return logits (B, K) for the inputs `xs` from `pack`."""
        return self._forward(params, xs)[0][0]

    @explain_wrong_params
    def gradients(
        self, params: Params, xs: Array, answers: Batch, state: None = None
    ) -> tuple[float, Params, None]:
        """Return the summed loss of `answers` (B,), its gradient and None."""
        check_floating_point(params)
        logits, cache = self._forward(params, xs)
        context, v, image_cache, tokens, hs, gru_cache, u, u_q, u_v = cache
        check_shape("answers", answers, (len(xs),))
        labels = validate_tokens("answers", np.asarray(answers), self.K)
        loss, dlogits = context["softmax_cross_entropy"](logits, labels[None])
        dreadout, (du,) = context["readout_backward"](params, u[None], dlogits)
        dhs = np.zeros_like(hs)
        djoin, dhs[-1], dv = context["fuse_backward"](
            select_prefix("join", params), hs[-1], v, u_q, u_v, du
        )
        dgru, dwords = self._gru.backward(context, select_prefix("gru", params), gru_cache, dhs)
        dinputs = self._backpropagate_inputs(context, params, image_cache, dv, tokens, dwords)
        dparams = dreadout | flatten_params({"gru": dgru, "join": djoin}) | dinputs
        return report_loss(loss, len(labels)), dparams, None

    def _forward(self, params: Params, xs: Array) -> tuple[Array, Cache]:
        side = self.encoder.side
        is_packed = isinstance(xs, np.ndarray) and xs.ndim == 2 and xs.shape[1] > side**2
        if not is_packed or (xs[:, side**2 :] % 1 != 0).any():
            raise ArgumentError(
                "xs",
                f"is {describe_value(xs)}, but it must be pack(images, tokens), for images of "
                f"shape (B, {side}, {side}) and integer tokens (T, B).",
            )
        images, tokens = xs[:, : side**2].reshape(-1, side, side), xs[:, side**2 :].T.astype(int)
        context, v, image_cache = self._encode_images(params, images)
        words = self._embed_tokens(context, params, tokens)
        hs, gru_cache = self._gru.forward(context, select_prefix("gru", params), words, tokens > 0)
        u, u_q, u_v = context["fuse"](select_prefix("join", params), hs[-1], v)
        cache = context, v, image_cache, tokens, hs, gru_cache, u, u_q, u_v
        return context["readout"](params, u[None]), cache

    def _get_layer_sizes(
        self, feature_count: int
    ) -> tuple[int, dict[str, tuple[int, int]], tuple[int, int]]:
        return self.words.D, {"Q": (self.M, self.H), "A": (self.M, feature_count)}, (self.K, self.M)
