"""Chapter 10's baseline: align letters with phonemes, then look each letter up by its context.

A letter maps to a chunk of 0, 1 or 2 of the K phonemes. The chunk (p, q) has the id p K + q, with 0
for an empty slot, so a silent letter has the id 0 and a single phoneme keeps its own id.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rnnlab import Array
from rnnlab.data import Pairs

MAX_CONTEXT = 6  # letters on each side


def learn_chunks(pairs: Pairs, letter_count: int, K: int, iterations: int = 3) -> Array:
    """Return log p(chunk | letter), (letter_count, K * K), by Viterbi training on `pairs`.

    The first counts come from the words that have one phoneme for each letter. Each of the
    `iterations` then aligns all the words and counts again.
    """
    one_to_one = [(x, y[:-1]) for x, y in zip(*pairs) if len(x) == len(y) - 1]
    counts = np.full((letter_count, K * K), 0.1)
    np.add.at(counts, tuple(map(np.concatenate, zip(*one_to_one))), 1)
    counts[:, 0] = 0.1 * counts.sum(axis=1)
    for _ in range(iterations):
        alignments = align_words(np.log(counts / counts.sum(axis=1, keepdims=True)), pairs)
        counts = np.full_like(counts, 0.1)
        np.add.at(counts, _flatten_alignments(pairs.sources, alignments), 1)
    return np.log(counts / counts.sum(axis=1, keepdims=True))


def align_words(log_probs: Array, pairs: Pairs) -> list[Array | None]:
    """Return each word's likeliest chunk for each letter, or None if it has too many phonemes."""
    indices_by_lengths = defaultdict(list)
    for index, (x, y) in enumerate(zip(*pairs)):
        indices_by_lengths[len(x), len(y) - 1].append(index)
    alignments: dict[int, Array] = {}
    for (N, T), indices in indices_by_lengths.items():
        if T <= 2 * N:
            xs, ys = (np.array([sequences[index] for index in indices]) for sequences in pairs)
            alignments.update(zip(indices, _run_viterbi(log_probs, xs, ys[:, :-1])))
    return [alignments.get(index) for index in range(len(pairs.sources))]


def _run_viterbi(log_probs: Array, xs: Array, ys: Array) -> Array:
    """Return the likeliest chunks (B, N) for the words `xs` (B, N) with phonemes `ys` (B, T)."""
    (B, T), K = ys.shape, int(log_probs.shape[1] ** 0.5)
    padded = np.pad(ys, ((0, 0), (2, 0)))
    # chunk_ids[size, :, t] is the chunk of that size that ends with the first t phonemes, and
    # scores[:, t] the best score of an alignment that has emitted them.
    chunk_ids = np.stack([0 * padded[:, 1:], padded[:, 1:], K * padded[:, :-1] + padded[:, 1:]])
    scores, backpointers = np.tile(np.where(np.arange(T + 1), -np.inf, 0), (B, 1)), []
    for letters in xs.T:
        candidates = np.full((3, B, T + 1), -np.inf)
        for size in range(3):
            candidates[size, :, size:] = scores[:, : T + 1 - size]
        candidates += log_probs[letters[:, None], chunk_ids]
        scores = candidates.max(axis=0)
        backpointers.append(candidates.argmax(axis=0))
    rows, positions, chunks = np.arange(B), np.full(B, T), []
    for sizes in reversed(backpointers):
        chunks.append(chunk_ids[sizes[rows, positions], rows, positions])
        positions = positions - sizes[rows, positions]
    return np.column_stack(chunks[::-1])


def predict_phonemes(
    train: Pairs, alignments: Sequence[Array | None], words: Sequence[Array], K: int, side: int
) -> list[list[Array]]:
    """Return the pronunciations of `words` for each maximum window size, 1 to 2 MAX_CONTEXT + 1.

    The window grows by one letter at a time on alternate sides, beginning with `side` (1 for the
    right, -1 for the left). A letter gets the most frequent chunk of its widest window that occurs
    in `train`. A tie goes to the narrower window's chunk, if that is among the most frequent.
    """
    train_words = [x for x, chunks in zip(train.sources, alignments) if chunks is not None]
    train_chunks = _flatten_alignments(train.sources, alignments)[1]
    padding, train_count = np.zeros(MAX_CONTEXT, int), len(train_chunks)
    text = np.concatenate([padding, *(np.append(x, padding) for x in (*train_words, *words))])
    positions, word_ends = np.flatnonzero(text), np.cumsum([len(x) for x in words])[:-1]
    window_ids, best_chunks, predictions = np.zeros(len(positions), int), np.zeros(1, int), []
    for size in range(1, 2 * MAX_CONTEXT + 2):
        letters = text[positions + side * (-1) ** size * (size // 2)]
        keys, window_ids = np.unique(window_ids * (text.max() + 1) + letters, return_inverse=True)
        best_chunks = best_chunks[keys // (text.max() + 1)]
        keys, votes = np.unique(window_ids[:train_count] * K * K + train_chunks, return_counts=True)
        windows, chunks = np.divmod(keys, K * K)
        order = np.lexsort((chunks == best_chunks[windows], votes, windows))
        winners = order[np.append(np.diff(windows[order]) > 0, True)]
        best_chunks[windows[winners]] = chunks[winners]
        chunks_by_word = np.split(best_chunks[window_ids[train_count:]], word_ends)
        predictions.append([expand_chunks(word_chunks, K) for word_chunks in chunks_by_word])
    return predictions


def expand_chunks(chunks: Array, K: int) -> Array:
    """Return the phonemes of `chunks`, followed by the end token."""
    phonemes = np.column_stack(np.divmod(chunks, K)).ravel()
    return np.append(phonemes[phonemes > 0], 0)


def get_letter_indices(chunks: Array, K: int) -> Array:
    """Return, for each phoneme of `chunks`, the index of the letter that it is aligned with."""
    return np.repeat(np.arange(len(chunks)), (chunks > 0).astype(int) + (chunks >= K))


def _flatten_alignments(
    words: Sequence[Array], alignments: Sequence[Array | None]
) -> tuple[Array, Array]:
    """Return the letters and the chunks of all the `words` that have an alignment."""
    letters, chunks = zip(*(pair for pair in zip(words, alignments) if pair[1] is not None))
    return np.concatenate(letters), np.concatenate(chunks)
