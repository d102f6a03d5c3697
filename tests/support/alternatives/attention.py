"""Exercise 10, with loops, Jacobians and one hypothesis at a time."""

import heapq
import math

import numpy as np


def teacher_forced(ys, start):
    inputs = np.roll(ys, 1, axis=0)
    inputs[0] = start
    return inputs


def attention_read(scores, values, mask):
    alpha = np.zeros(scores.shape)
    for b in range(scores.shape[1]):
        real = scores[mask[:, b], b]
        alpha[mask[:, b], b] = np.exp(real - np.logaddexp.reduce(real))
    return sum(weights[:, None] * value for weights, value in zip(alpha, values)), alpha


def attention_read_backward(alpha, values, dcontext):
    dscores, dvalues = np.empty(alpha.shape), np.empty(values.shape)
    for b, weights in enumerate(alpha.T):
        jacobian = np.diag(weights) - np.outer(weights, weights)
        dscores[:, b] = jacobian @ values[:, b] @ dcontext[b]
        dvalues[:, b] = np.outer(weights, dcontext[b])
    return dscores, dvalues


def dot_scores(query, keys):
    return np.column_stack([keys[:, b] @ q for b, q in enumerate(query)])


def dot_scores_backward(query, keys, dscores):
    dquery = np.array([column @ keys[:, b] for b, column in enumerate(dscores.T)])
    return dquery, np.array([np.diag(row) @ query for row in dscores])


def additive_scores(params, query, keys):
    u = np.array([np.tanh((params["A"] @ query.T).T + key + params["b"]) for key in keys])
    return (u * params["w"]).sum(axis=-1), u


def additive_scores_backward(params, query, u, dscores):
    grads = {name: np.zeros_like(value) for name, value in params.items()}
    dquery, dkeys = np.zeros_like(query), np.zeros_like(u)
    for j, b in np.ndindex(dscores.shape):
        dkeys[j, b] = da = dscores[j, b] * params["w"] * (1 - u[j, b]) * (1 + u[j, b])
        grads["w"] += dscores[j, b] * u[j, b]
        grads["b"] += da
        grads["A"] += np.outer(da, query[b])
        dquery[b] += params["A"].T @ da
    return grads, dquery, dkeys


def beam_search(advance, state0, end, width, limit, power):
    beam, done = [(0.0, [], state0)], []
    for length in range(1, limit + 1):
        children = []
        for total, tokens, state in beam:
            probs, after = advance(np.array(tokens[-1:] or [end]), state)
            children += [(total + math.log(p), [*tokens, k], after) for k, p in enumerate(probs[0])]
        beam = []
        for child in heapq.nlargest(width, children, key=lambda child: child[0]):
            (done if child[1][-1] == end or length == limit else beam).append(child)
    scores = np.array([total * len(tokens) ** -power for total, tokens, _ in done])
    order = scores.argsort()[::-1]
    return [np.array(done[k][1]) for k in order], scores[order]
