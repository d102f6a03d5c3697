"""Chapter 8: which text features the units of a character LSTM track.

Units and probes are selected on one text and evaluated on another, so the functions that do both
take a list of two arrays.
"""

import re

import numpy as np

from rnnlab import Array, Model, Params, data

SPEAKER_PATTERN = r"^[A-Z][A-Z ]+(?=\.$)"
BRACKET_PATTERN = r"\[(?:(?!\n\n)[^\]])*"  # a few are never closed, so a blank line ends one too


def compute_match_mask(pattern: str, string: str) -> Array:
    """Return whether each character of `string` lies in a match of `pattern`."""
    mask = np.zeros(len(string), bool)
    for match in re.finditer(pattern, string, re.MULTILINE):
        mask[match.start() : match.end()] = True
    return mask


def extract_features(text: data.Text, xs: Array) -> Array:
    """Return (T, B, 3) for tokens `xs`: position in the line, in a speaker's name, in brackets."""
    string = text.decode(xs.T)
    positions = np.arange(len(string))
    line_starts = np.maximum.accumulate(np.where(compute_match_mask("\n", string), positions, 0))
    masks = [compute_match_mask(pattern, string) for pattern in (SPEAKER_PATTERN, BRACKET_PATTERN)]
    return np.reshape([positions - line_starts, *masks], (3, *xs.T.shape)).T.astype(float)


def collect_cell_states(model: Model, params: Params, xs: Array, chunk_length: int = 200) -> Array:
    """Return tanh of the cell state, (T, B, H), computed `chunk_length` steps at a time."""
    state, cell_states = None, []
    for start in range(0, len(xs), chunk_length):
        _, state, caches = model.unroll(params, xs[start : start + chunk_length], state)
        cell_states += [np.tanh(cache.s) for cache in caches]
    return np.stack(cell_states)


def compute_correlations(signals: Array, features: Array) -> Array:
    """Return the correlations (H, F) of `signals` (T, B, H) with `features` (T, B, F)."""
    a, b = (np.reshape(v - v.mean(axis=(0, 1)), (-1, v.shape[2])) for v in (signals, features))
    norms = np.outer(np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0))
    return a.T @ b / np.maximum(norms, 1e-12)


def select_best_units(signals: list[Array], features: list[Array]) -> tuple[Array, Array, Array]:
    """Return each feature's most correlated unit, its sign, and its held-out correlation."""
    fitted, held_out = map(compute_correlations, signals, features)
    units, feature_indices = np.abs(fitted).argmax(axis=0), np.arange(fitted.shape[1])
    signs = np.sign(fitted[units, feature_indices])
    return units, signs, signs * held_out[units, feature_indices]


def score_linear_probe(signals: list[Array], features: list[Array]) -> Array:
    """Return the held-out correlation of each feature with its ridge regression on all signals."""
    X, targets = (np.reshape(v[0], (-1, v[0].shape[2])) for v in (signals, features))
    X = (X - X.mean(axis=0)).astype(float)
    weights = np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ targets)
    return compute_correlations(signals[1] @ weights, features[1]).diagonal()


def ablate_unit(params: Params, unit: int) -> Params:
    """Return `params` with the output gate of `unit` closed, so nothing reads its cell state."""
    b = params["b"].copy()
    b[3 * params["W"].shape[1] + unit] = -60
    return params | {"b": b}
