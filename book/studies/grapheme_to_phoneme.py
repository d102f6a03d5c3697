"""Chapter 10: training an encoder-decoder to pronounce words, decoding, and error rates."""

from collections.abc import Sequence

import numpy as np

from rnnlab import Array, EncoderDecoder, Params
from rnnlab.data import Pairs, Pronunciations
from rnnlab.model.masks import END_TOKEN
from rnnlab.perception import edit_distance
from studies import Functions, Metrics
from studies.model_training import train_from_seed

LENGTH_BIN_EDGES = (4, 6, 8, 10, 12)  # inclusive upper bounds, in letters; a last bin has the rest
MAX_OUTPUT_LENGTH = 24


def train_model(
    data: Pronunciations,
    score: str | None,
    H: int,
    seed: int,
    steps: int,
    rate: float,
    *,
    using: Functions,
) -> tuple[EncoderDecoder, Params]:
    """Return a model with the attention `score`, and its parameters after training on `data`."""
    model = EncoderDecoder(len(data.letters), len(data.phonemes), 24, H, score, using)
    run = train_from_seed(
        model, lambda rng: data.train.batches(rng, 64, using.pad), seed, steps=steps, rate=rate
    )
    return model, run.params


def decode_greedy(model: EncoderDecoder, params: Params, words: Sequence[Array]) -> list[Array]:
    """Return the greedy output for each of `words`."""
    batches = (model.using.pad(tuple(words[k : k + 250]))[0] for k in range(0, len(words), 250))
    return [output for xs in batches for output in model.greedy(params, xs, MAX_OUTPUT_LENGTH)]


def decode_beam(
    model: EncoderDecoder, params: Params, word: Array, width: int
) -> tuple[tuple[Array, ...], Array]:
    """Return a beam of `width` for `word`: outputs, best first, and their log-probabilities."""
    advance, state0 = model.decoder(params, word[:, None])
    return model.using.beam_search(advance, state0, END_TOKEN, width, MAX_OUTPUT_LENGTH, 0.0)


def count_edits(output: Array, target: Array) -> int:
    """Return the edit distance between `output` and `target`, ignoring the end token."""
    return edit_distance(*(tokens[tokens != END_TOKEN].tolist() for tokens in (output, target)))


def compute_error_rates(outputs: Sequence[Array], pairs: Pairs) -> Metrics:
    """Return the word error rate, and the phoneme error rate overall and in each length bin.

    An empty bin has the rate 0.
    """
    edits = np.array([count_edits(*pair) for pair in zip(outputs, pairs.targets, strict=True)])
    lengths, bins = np.array([len(y) - 1 for y in pairs.targets]), assign_length_bins(pairs)
    bin_edits, bin_lengths = (
        np.bincount(bins, counts, len(LENGTH_BIN_EDGES) + 1) for counts in (edits, lengths)
    )
    return {
        "words": np.mean(edits > 0),
        "phonemes": edits.sum() / lengths.sum(),
        "by_length": bin_edits / np.maximum(bin_lengths, 1),
    }


def assign_length_bins(pairs: Pairs) -> Array:
    """Return the index of the length bin of each word in `pairs`."""
    return np.searchsorted(LENGTH_BIN_EDGES, [len(x) for x in pairs.sources])
