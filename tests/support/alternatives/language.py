"""Chapter 8, with loops and one-hot products."""

import math

import numpy as np


def embedding(E, tokens):
    return np.eye(len(E))[tokens] @ E


def embedding_backward(E, tokens, dxs):
    return np.array([dxs[tokens == token].sum(axis=0) for token in range(len(E))])


def carried_batches(tokens, T, B):
    N = 0
    while len(tokens) > (N + 1) * T * B:
        N += 1
    xs, ys = np.zeros((N, T, B), int), np.zeros((N, T, B), int)
    for n in range(N):
        for b in range(B):
            first = (b * N + n) * T
            xs[n, :, b] = tokens[first : first + T]
            ys[n, :, b] = tokens[first + 1 : first + T + 1]
    return xs, ys


def perplexity(score, xs, ys, state0, k):
    count, losses = xs.shape[0] * xs.shape[1], []
    while len(xs):
        loss, state0 = score(xs[:k], ys[:k], state0)
        losses.append(loss / math.log(2))
        xs, ys = xs[k:], ys[k:]
    return 2 ** (sum(losses) / count)


def tempered(logits, temperature):
    rows = []
    for row in logits:
        gaps = row - max(row)
        weights = np.exp(gaps / temperature) if temperature else np.where(gaps == 0, 1.0, 0.0)
        rows.append(weights / sum(weights))
    return np.array(rows)


def top_k(probs, k):
    kept = probs.copy()
    for row, old in zip(kept, probs):
        for token, p in enumerate(old):
            if np.count_nonzero(old > p) >= k:
                row[token] = 0
        row /= row.sum()
    return kept
