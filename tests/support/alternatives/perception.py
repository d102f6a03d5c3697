from itertools import groupby

import numpy as np


def condition(params, words, v):
    xs = np.stack([np.hstack([word, v]) for word in words])
    return xs, np.tanh(np.einsum("hn,bn->bh", params["A"], v) + params["b_A"])


def condition_backward(params, v, h0, dxs, dh0):
    D = dxs.shape[2] - v.shape[1]
    da = dh0 * (1 - h0) * (1 + h0)
    dv = np.einsum("bh,hn->bn", da, params["A"])
    for dx in dxs:
        dv += dx[:, D:]
    return {"b_A": sum(da), "A": sum(map(np.outer, da, v))}, dxs[:, :, :D], dv


def fuse(params, q, v):
    factors = [np.tanh(np.inner(x, params[k]) + params["b_" + k]) for k, x in zip("QA", (q, v))]
    return np.prod(factors, axis=0), *factors


def fuse_backward(params, q, v, u_q, u_v, du):
    dparams, dinputs = {}, []
    for name, x, own, other in (("Q", q, u_q, u_v), ("A", v, u_v, u_q)):
        da = du * (other - other * own * own)
        dparams |= {name: np.einsum("bm,bn->mn", da, x), "b_" + name: sum(da)}
        dinputs.append(da.dot(params[name]))
    return dparams, *dinputs


def ctc_best_path(logits):
    return np.array([k for k, _ in groupby(map(np.argmax, logits)) if k > 0])


def _log_sum(terms):
    top = max(terms)
    return top + np.log(sum(np.exp(term - top) for term in terms))


def _sum_transitions(row, s, later):
    return later - s in (0, 1) or (later - s == 2 and row[later] > 0 and row[later] != row[s])


def ctc_alpha_step(log_alpha, log_probs, z):
    new = np.empty(z.shape)
    for b, s in np.ndindex(z.shape):
        terms = [
            log_alpha[b, r] for r in range(max(s - 2, 0), s + 1) if _sum_transitions(z[b], r, s)
        ]
        new[b, s] = _log_sum(terms) + log_probs[b, z[b, s]]
    return new


def ctc_beta_step(log_beta, log_probs, z):
    new = np.empty(z.shape)
    for b, s in np.ndindex(z.shape):
        later = [r for r in range(s, min(s + 3, z.shape[1])) if _sum_transitions(z[b], s, r)]
        new[b, s] = _log_sum([log_beta[b, r] + log_probs[b, z[b, r]] for r in later])
    return new


def ctc_loss(tables, logits, z):
    shifted = logits - logits.max(axis=-1, keepdims=True)
    log_probs = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    both = sum(tables(log_probs, z))
    weights = np.exp(both - both.max(axis=-1, keepdims=True))
    dlogits = np.exp(log_probs)
    for b, s in np.ndindex(z.shape):
        dlogits[:, b, z[b, s]] -= weights[:, b, s] / weights[:, b].sum(axis=-1)
    return -sum(map(_log_sum, both[-1])), dlogits
