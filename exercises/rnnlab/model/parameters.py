"""A model's dict of parameters: initial weights, and the prefix of each part's names."""

from collections.abc import Mapping

import numpy as np

from rnnlab.types import Array, Params


def sample_uniform_weights(
    rng: "np.random.Generator", shape: tuple[int, int], fan_in: int
) -> Array:
    """Return a matrix of `shape`, uniform on ±1/√`fan_in`."""
    return rng.uniform(-1, 1, shape) / np.sqrt(fan_in)


def create_readout_params(rng: "np.random.Generator", K: int, H: int) -> Params:
    """Return the initial "V" and "c" of a readout from `H` features to `K` outputs."""
    return {"V": sample_uniform_weights(rng, (K, H), H), "c": np.zeros(K)}


def add_prefix(prefix: str | int, params: Params) -> Params:
    """Rename "U" to "prefix.U" and so on, so that a whole model's parameters are one dict."""
    return {f"{prefix}.{name}": value for name, value in params.items()}


def select_prefix(prefix: str | int, params: Params) -> Params:
    """Invert `add_prefix`, and omit the entries of `params` that lack `prefix`."""
    start = f"{prefix}."
    return {k.removeprefix(start): v for k, v in params.items() if k.startswith(start)}


def flatten_params(params_by_prefix: Mapping[str, Params]) -> Params:
    """Merge several parts' parameters into one dict, each part's under its prefix."""
    return {
        f"{prefix}.{name}": value
        for prefix, params in params_by_prefix.items()
        for name, value in params.items()
    }
