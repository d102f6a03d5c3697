"""The first part of a model, which maps the data to a vector at each step."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rnnlab.argument_validation import check_range, check_shape, validate_tokens
from rnnlab.model.parameters import sample_uniform_weights
from rnnlab.model.part_interface import NO_GRADIENT, ForwardContext, Part
from rnnlab.types import Array, Cache, Params


@dataclass(frozen=True)
class Features(Part):
    """The input for xs (T, B, D) that are vectors already."""

    D: int

    is_position_wise = True

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        return {}, self.D

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        check_shape("xs", xs, ("T", "B", self.D))
        check_range("len(xs)", len(xs), 1)
        return xs.astype(context.dtype, copy=False), None

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        return {}, dhs


@dataclass(frozen=True)
class OneHot(Features):
    """One-hot vectors for xs (T, B) that are tokens from 0 to D - 1."""

    role = "input"
    required_functions = ("one_hot",)

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        vectors = context["one_hot"](validate_tokens("xs", xs, self.D), self.D)
        return vectors.astype(context.dtype), None


@dataclass(frozen=True)
class Embedding(Part):
    """A learned vector for each token of xs (T, B), from 0 to K - 1.

    The vectors are the rows of "E" (K, D), which is initialised as a standard Gaussian.
    """

    K: int
    D: int

    role = "input"
    is_position_wise = True
    required_functions = ("embedding", "embedding_backward")

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        return {"E": rng.standard_normal((self.K, self.D))}, self.D

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        return context["embedding"](params["E"], validate_tokens("xs", xs, self.K)), xs

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        return {"E": context["embedding_backward"](params["E"], cache, dhs)}, NO_GRADIENT


@dataclass(frozen=True)
class Patches(Part):
    """A convolution with a ReLU over images xs (..., side, side), flattened in row-major order.

    There are F filters of `size` × `size` pixels, applied `stride` pixels apart. The parameters are
    "C" (F, size²) and "b_C".
    """

    side: int
    size: int
    stride: int
    F: int

    role = "input"
    is_position_wise = True
    required_functions = ("affine", "affine_backward")

    def check_configuration(self) -> None:
        check_range("size", self.size, 1, self.side)

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        pixel_count, output_side = self.size**2, (self.side - self.size) // self.stride + 1
        filters = sample_uniform_weights(rng, (self.F, pixel_count), pixel_count)
        return {"C": filters, "b_C": np.zeros(self.F)}, output_side**2 * self.F

    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array | None
    ) -> tuple[Array, Cache]:
        check_shape("images", xs, (*xs.shape[:-2], self.side, self.side))
        windows = sliding_window_view(xs, (self.size, self.size), axis=(-2, -1))
        windows = windows[..., :: self.stride, :: self.stride, :, :]
        rows = windows.reshape(-1, self.size**2).astype(context.dtype, copy=False)
        features = np.maximum(context["affine"](rows, params["C"], params["b_C"]), 0)
        return features.reshape(*xs.shape[:-2], -1), (rows, features > 0)

    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        rows, is_active = cache
        _, dC, db = context["affine_backward"](
            rows, params["C"], is_active * dhs.reshape(is_active.shape)
        )
        return {"C": dC, "b_C": db}, NO_GRADIENT
