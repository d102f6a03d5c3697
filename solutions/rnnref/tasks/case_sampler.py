"""Random arrays at scales where no unit saturates and every term of a formula matters."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from rnnlab import Array, Params, State
from rnnlab.pytree import Tree

UPSTREAM_SCALES = (1, 100, 1e-12)  # of the upstream gradient in a backward task's first cases
_PUBLIC_SIZES = (5, 2, 3, 4, 6)


def make_magnitude_sweep() -> Array:
    """Return 48 numbers from 1e-12 to 0.1, evenly spaced in the logarithm.

    They are the same for every seed. An inaccurate formula fails by its rounding errors, which
    random inputs would make exceed the tolerance on some seeds and not on others.
    """
    return np.logspace(-12, -1, 48)


@dataclass(frozen=True)
class CaseSampler:
    """The dimensions and the random arrays of one set of cases. Generators name it `d`.

    T counts steps, B sequences, D input features, H hidden units and K classes. They all differ and
    exceed 1, so that using the wrong axis cannot go unnoticed.
    """

    rng: np.random.Generator
    T: int
    B: int
    D: int
    H: int
    K: int
    is_public: bool = False

    @classmethod
    def for_public_cases(cls) -> "CaseSampler":
        """Return the sampler of the cases that students get."""
        return cls(np.random.default_rng(0), *_PUBLIC_SIZES, is_public=True)

    @classmethod
    def from_seed(cls, seed: int | list[int]) -> "CaseSampler":
        """Return a sampler of hidden cases for `seed`. No dimension has its public size."""
        rng = np.random.default_rng(seed)
        while True:
            sizes = rng.permutation(np.arange(3, 10))[:5]
            if np.all(sizes != _PUBLIC_SIZES):
                return cls(rng, *sizes.tolist())

    def normal(self, *shape: int, scale: float = 1.0) -> Array:
        """Sample an array of `shape` with standard deviation `scale`."""
        return scale * self.rng.standard_normal(shape)

    def weights(self, row_count: int, column_count: int) -> Array:
        """Sample a weight matrix, scaled by its fan-in `column_count`."""
        return self.normal(row_count, column_count, scale=0.8 / np.sqrt(column_count))

    def bias(self, size: int) -> Array:
        """Sample a bias vector of length `size`."""
        return self.normal(size, scale=0.3)

    def state(self, part_count: int, B: int | None = None, scale: float = 0.5) -> State:
        """Sample a state of `part_count` arrays (B, H) with standard deviation `scale`."""
        return tuple(self.normal(B or self.B, self.H, scale=scale) for _ in range(part_count))

    def draw_state(self, B: int, widths: tuple[int, ...]) -> State:
        """Sample a state with a (B, width) part for each of `widths`."""
        return tuple(self.normal(B, width, scale=0.5) for width in widths)

    def draw_scattered_mask(self) -> Array:
        """Sample a mask (T + 1, B), with a gap in sequence 0 and one real step in sequence 1."""
        mask = self.rng.random((self.T + 1, self.B)) < 0.5
        mask[:4, 0] = False, True, False, True
        mask[:, 1] = False
        mask[1, 1:] = True
        return mask

    def run_forward(
        self,
        forward: Callable[..., Tree],
        cases: Iterable[tuple[str, Tree]],
        gradient_count: int = 1,
    ) -> Iterator[tuple[str, Tree, Tree, list[Array]]]:
        """Yield each case's title and arguments, the outputs of `forward`, and upstream gradients.

        A gradient is sampled for each of the first `gradient_count` outputs. The first `cases` get
        the scales `UPSTREAM_SCALES`, and any others the scale 1.
        """
        for (title, args), scale in zip(cases, chain(UPSTREAM_SCALES, repeat(1))):
            outputs = forward(*args)
            upstream = [self.normal(*y.shape, scale=scale) for y in outputs[:gradient_count]]
            yield title, args, outputs, upstream

    def tokens(self, *shape: int) -> Array:
        """Sample an array of `shape` of token ids below K."""
        return self.rng.integers(0, self.K, shape)

    def cell(self, block_count: int) -> Params:
        """Sample the parameters of a cell with `block_count` stacked blocks of H rows."""
        row_count = block_count * self.H
        U, W = self.weights(row_count, self.D), self.weights(row_count, self.H)
        return {"U": U, "W": W, "b": self.bias(row_count)}

    def readout(self) -> Params:
        """Sample the parameters of an output layer."""
        return {"V": self.weights(self.K, self.H), "c": self.bias(self.K)}

    def near_one(self) -> Array:
        """Sample H decay factors, large enough that a state does not vanish in 50 steps."""
        return self.rng.uniform(0.93, 0.99, self.H)
