"""Part I, with einsum, loops and a matrix for each gate."""

import math

import numpy as np

from rnnlab import GRUBeforeCache, GRUCache, LSTMCache, RNNCache


def logistic(a):
    return 1 / (1 + np.exp(-a))


def split_gates(params, gates):
    H = params["W"].shape[1]
    return {
        name + gate: params[name][k * H : (k + 1) * H]
        for name in "UWb"
        for k, gate in enumerate(gates)
    }


def sum_outer_products(left, right):
    return sum(np.outer(a, b) for a, b in zip(left, right))


def affine(x, W, b):
    return np.array([[math.fsum(w * row) + bias for w, bias in zip(W, b)] for row in x])


def affine_backward(x, W, dy):
    return [np.einsum("bh,hd->bd", dy, W), sum_outer_products(dy, x), np.ones(len(dy)) @ dy]


def squared_error(outputs, targets):
    return np.linalg.norm((outputs - targets).ravel()) ** 2, -2 * (targets - outputs)


def softmax_cross_entropy(logits, targets):
    loss, dlogits = 0, np.empty_like(logits)
    for index in np.ndindex(targets.shape):
        total = np.logaddexp.reduce(logits[index])
        loss += total - logits[index][targets[index]]
        dlogits[index] = np.exp(logits[index] - total)
        dlogits[index][targets[index]] -= 1
    return loss, dlogits


def numerical_gradient(f, x, eps):
    derivatives = []
    for k in range(x.size):
        x.flat[k] += eps
        above = f(x)
        x.flat[k] -= 2 * eps
        derivatives.append((above - f(x)) / eps / 2)
        x.flat[k] += eps
    return np.reshape(derivatives, x.shape)


def one_hot(tokens, K):
    return np.eye(K)[tokens]


def rnn_step(params, x, state):
    a = np.hstack([params["U"], params["W"]]) @ np.hstack([x, state[0]]).T
    h = 2 * logistic(2 * (a.T + params["b"])) - 1
    return [h], RNNCache(h=h, x=x.copy(), h_prev=state[0])


def scan(step, params, xs, state0):
    hs, caches = np.zeros((len(xs), *state0[0].shape)), [None] * len(xs)
    for t in range(xs.shape[0]):
        state0, caches[t] = step(params, xs[t], state0)
        hs[t] = state0[0]
    return hs, state0, tuple(caches)


def readout(params, hs):
    return np.einsum("kh,tbh->tbk", params["V"], hs) + params["c"][None, None]


def sample(probs, u):
    indices = [np.searchsorted(np.cumsum(row), value, side="right") for row, value in zip(probs, u)]
    return np.minimum(indices, probs.shape[1] - 1).astype(np.int32)


def generate(advance, draw, first, state0, noise):
    if not len(noise):
        return np.zeros((0, len(first)), int)
    probs, state = advance(first, state0)
    token = draw(probs, noise[0])
    return np.vstack([token, generate(advance, draw, token, state, noise[1:])])


def readout_backward(params, hs, dlogits):
    dparams = {"c": np.einsum("tbk->k", dlogits), "V": sum(map(sum_outer_products, dlogits, hs))}
    return dparams, np.einsum("tbk,kh->tbh", dlogits, params["V"])


def rnn_step_backward(params, cache, dstate):
    da = dstate[0] * (1 - cache.h) * (1 + cache.h)
    dparams = {
        "b": sum(da),
        "W": sum_outer_products(da, cache.h_prev),
        "U": sum_outer_products(da, cache.x),
    }
    return dparams, (params["U"].T @ da.T).T, (np.einsum("bi,ij->bj", da, params["W"]),)


def bptt(step_backward, params, caches, dhs, dstate_T):
    T = len(caches)
    dstates, step_grads, dxs = [None] * T + [dstate_T], [None] * T, [None] * T
    for t in range(T, 0, -1):
        dstates[t] = [part.copy() for part in dstates[t]]
        dstates[t][0] += dhs[t - 1]
        step_grads[t - 1], dxs[t - 1], dstates[t - 1] = step_backward(
            params, caches[t - 1], dstates[t]
        )
    return (
        {name: sum(grads[name] for grads in step_grads) for name in params},
        np.array(dxs),
        dstates,
    )


def truncated_bptt(gradients, params, xs, ys, state0, k):
    boundaries, results = list(range(k, len(xs), k)), [(0, dict.fromkeys(params, 0), state0)]
    for x, y in zip(np.split(xs, boundaries), np.split(ys, boundaries)):
        results.append(gradients(params, x, y, results[-1][2]))
    losses, step_grads, states = zip(*results)
    return (
        np.sum(losses),
        {name: sum(grads[name] for grads in step_grads) for name in params},
        states[-1],
    )


def jacobian_product(W, hs):
    J = np.identity(W.shape[0])
    for h in hs[::-1]:
        J = J @ np.diag(1 - h * h) @ W
    return J


def gradient_norm_by_lag(step_backward, params, caches, dstate_T):
    norms = np.empty((len(caches) + 1, len(dstate_T[0])))
    for lag in range(len(norms)):
        if lag:
            *_, dstate_T = step_backward(params, caches[-lag], dstate_T)
        norms[lag] = np.sqrt(sum(np.einsum("bh,bh->b", part, part) for part in dstate_T))
    return norms


def with_spectral_radius(W, radius):
    return radius / max(abs(value) for value in np.linalg.eig(W.T)[0]) * W


def clip_by_global_norm(grads, max_norm):
    norm = np.linalg.norm(np.concatenate([grad.ravel() for grad in grads.values()]))
    if norm <= max_norm:
        return grads, norm
    return {name: grads[name] / (norm / max_norm) for name in sorted(grads)}, norm


def orthogonal(noise):
    columns = []
    for column in noise.T:
        for earlier in columns:
            column = column - (earlier @ column) * earlier
        columns.append(column / np.linalg.norm(column))
    return np.column_stack(columns)


def lstm_step(params, x, state):
    p, (h, s) = split_gates(params, "ifgo"), state
    a = {k: affine(x, p["U" + k], p["b" + k]) + np.inner(h, p["W" + k]) for k in "ifgo"}
    gates = {k: np.tanh(a[k]) if k == "g" else logistic(a[k]) for k in "ifgo"}
    new = gates["i"] * gates["g"] + s * gates["f"]
    return (np.tanh(new) * gates["o"], new), LSTMCache(x=x, h_prev=h, s_prev=s, s=new, **gates)


def lstm_step_backward(params, cache, dstate):
    p, c = split_gates(params, "ifgo"), cache
    ds = dstate[1] + dstate[0] * c.o / np.cosh(c.s) ** 2
    da = {
        "i": (c.i - c.i**2) * c.g * ds,
        "f": (c.f - c.f**2) * c.s_prev * ds,
        "g": (1 - c.g) * (1 + c.g) * c.i * ds,
        "o": (c.o - c.o**2) * np.tanh(c.s) * dstate[0],
    }
    dparams = {
        "U": np.vstack([sum_outer_products(da[k], c.x) for k in da]),
        "W": np.vstack([sum_outer_products(da[k], c.h_prev) for k in da]),
        "b": np.hstack([da[k].sum(0) for k in da]),
    }
    dx, dh = (sum(da[k] @ p[name + k] for k in da) for name in "UW")
    return dparams, dx, (dh, c.f * ds)


def memory_path(fs):
    return np.array([fs[len(fs) - lag :].prod(axis=0) for lag in range(len(fs) + 1)])


def lstm_init(noise_U, noise_W, make_square, forget_bias):
    H = noise_W.shape[1]
    W = np.array(list(map(make_square, noise_W.reshape(4, H, H)))).reshape(-1, H)
    return {
        "b": np.repeat([0, forget_bias, 0, 0], H),
        "W": W,
        "U": noise_U * len(noise_U.T) ** -0.5,
    }


def _compute_gates(p, x, h):
    return (logistic(affine(x, p["U" + k], p["b" + k]) + np.inner(h, p["W" + k])) for k in "rz")


def gru_step(params, x, state):
    p, h = split_gates(params, "rzn"), state[0]
    r, z = _compute_gates(p, x, h)
    q = affine(h, p["Wn"], params["b_hn"])
    n = np.tanh(affine(x, p["Un"], p["bn"]) + q * r)
    return (n + z * (h - n),), GRUCache(x, h, r, z, n, q)


def gru_before_step(params, x, state):
    p, h = split_gates(params, "rzn"), state[0]
    r, z = _compute_gates(p, x, h)
    n = np.tanh(affine(x, p["Un"], p["bn"]) + np.einsum("ij,bj,bj->bi", p["Wn"], r, h))
    return (n + z * (h - n),), GRUBeforeCache(x, h, r, z, n)


def _gru_backward(params, c, dh, candidate):
    """`candidate` turns the gradient at n's pre-activation into dr, dW_n and its part of dh."""
    p = split_gates(params, "rzn")
    dn = (dh - dh * c.z) * (1 - c.n * c.n)
    dr, dWn, dh_prev = candidate(dn, p["Wn"])
    da = {"r": dr * (c.r - c.r**2), "z": (c.h_prev - c.n) * dh * (c.z - c.z**2), "n": dn}
    dparams = {
        "U": np.vstack([sum_outer_products(da[k], c.x) for k in da]),
        "W": np.vstack(
            [sum_outer_products(da["r"], c.h_prev), sum_outer_products(da["z"], c.h_prev), dWn]
        ),
        "b": np.hstack([da[k].sum(0) for k in da]),
    }
    dh_prev = dh_prev + c.z * dh + sum(da[k] @ p["W" + k] for k in "rz")
    return dn, (dparams, sum(da[k] @ p["U" + k] for k in da), (dh_prev,))


def gru_step_backward(params, c, dstate):
    def candidate(dn, Wn):
        return dn * c.q, sum_outer_products(dn * c.r, c.h_prev), (dn * c.r) @ Wn

    dn, result = _gru_backward(params, c, dstate[0], candidate)
    result[0]["b_hn"] = np.einsum("bh,bh->h", dn, c.r)
    return result


def gru_before_step_backward(params, c, dstate):
    def candidate(dn, Wn):
        return dn @ Wn * c.h_prev, np.einsum("bi,bj,bj->ij", dn, c.r, c.h_prev), dn @ Wn * c.r

    return _gru_backward(params, c, dstate[0], candidate)[1]
