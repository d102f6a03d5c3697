"""Exercise 9, with loops, recursion and arithmetic masks."""

import itertools
import math

import numpy as np


def pad(sequences):
    T = max(map(len, sequences))
    columns = [np.pad(s, [(0, T - len(s))] + [(0, 0)] * (s.ndim - 1)) for s in sequences]
    return np.stack(columns, axis=1), np.array([[t < len(s) for s in sequences] for t in range(T)])


def masked_step(step, params, x, state, real):
    new, cache = step(params, x, state)
    m = real.astype(float).reshape(-1, 1)
    return tuple(m * new[k] + (1 - m) * state[k] for k in range(len(state))), cache


def masked_step_backward(step_backward, params, cache, dstate, real):
    dstate_real = [part.copy() for part in dstate]
    for part in dstate_real:
        part[~real] = 0
    dparams, dx, dstate_prev = step_backward(params, cache, tuple(dstate_real))
    return dparams, dx, tuple(b + (d - i) for b, d, i in zip(dstate_prev, dstate, dstate_real))


def masked_mean(hs, mask):
    weights = np.zeros(mask.shape)
    for b, column in enumerate(mask.T):
        weights[column, b] = 1 / np.count_nonzero(column)
    return np.array([hs[column, b].mean(axis=0) for b, column in enumerate(mask.T)]), weights


def stack(layers, params, xs, mask):
    if not layers:
        return xs, ()
    below, caches = stack(layers[:-1], params[:-1], xs, mask)
    hs, cache = layers[-1](params[-1], below, mask)
    return hs, (*caches, cache)


def stack_backward(backwards, params, caches, dhs):
    dparams = [None] * len(params)
    for n in range(len(params) - 1, -1, -1):
        dparams[n], dhs = backwards[n](params[n], caches[n], dhs)
    return tuple(dparams), dhs


def bidirectional(layer, params, xs, mask):
    right, first = layer(params[0], xs, mask)
    left, second = layer(params[1], np.flip(xs, 0), np.flip(mask, 0))
    return np.array([np.hstack([right[t], left[-1 - t]]) for t in range(len(xs))]), (first, second)


def bidirectional_backward(layer_backward, params, caches, dhs):
    H = dhs.shape[-1] // 2
    first, dxs = layer_backward(params[0], caches[0], dhs[..., :H])
    second, dxs_reversed = layer_backward(params[1], caches[1], np.flip(dhs[..., H:], 0))
    return (first, second), np.array([dxs[t] + dxs_reversed[-1 - t] for t in range(len(dhs))])


def ranking_loss(scores, ratings):
    loss, dscores = 0.0, np.zeros(len(scores))
    for pair in itertools.combinations(range(len(scores)), 2):
        worse, better = sorted(pair, key=lambda k: ratings[k])
        if ratings[worse] != ratings[better]:
            margin = scores[better] - scores[worse]
            cost = max(0, -margin) + math.log1p(math.exp(-abs(margin)))
            loss += cost
            dscores[better] += math.expm1(-cost)
            dscores[worse] -= math.expm1(-cost)
    return loss, dscores
