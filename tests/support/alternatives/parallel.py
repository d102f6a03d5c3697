"""Exercise 13, with loops in place of recursion, einsum and complex numbers."""

import math

import numpy as np


def parallel_scan(fs, us, h0):
    tower = [(fs, us)]
    while (n := len(tower[-1][0]) // 2) > 0:
        f, u = (part[: 2 * n].reshape(n, 2, *h0.shape) for part in tower[-1])
        tower.append((f.prod(axis=1), u[:, 1] + u[:, 0] * f[:, 1]))
    known = [h0]
    for f, u in reversed(tower):
        known = [h0] + [
            known[(t + 1) // 2] if t % 2 else u[t] + f[t] * known[t // 2] for t in range(len(f))
        ]
    return np.array(known[1:]), tuple(tower[1:])


def parallel_scan_backward(solve, fs, h0, hs, dhs):
    later, _ = solve(np.flip(fs, 0), np.flip(fs * dhs, 0), 0 * h0)  # what each step passes back
    passed = np.flip(later, 0)
    total = dhs.copy()
    total[:-1] += passed[1:]
    return total * np.insert(hs[:-1], 0, h0, axis=0), total, passed[0]


def min_gru_gates(params, xs):
    H = len(params["b"]) // 2
    a = np.einsum("hd,tbd->tbh", params["U"], xs) + params["b"]
    return 1 / (1 + np.exp(-a[..., :H])), a[..., H:] / (1 + np.exp(a[..., :H])), a[..., H:]


def min_gru_gates_backward(params, xs, zs, ns, dfs, dus):
    dU, db, dxs = np.zeros_like(params["U"]), np.zeros_like(params["b"]), np.zeros_like(xs)
    for t, z in enumerate(zs):
        dn = dus[t] - z * dus[t]
        da = np.hstack([(z - z * z) * dfs[t] - z * ns[t] * dn, dn])
        dU, db, dxs[t] = dU + da.T.dot(xs[t]), db + da.sum(0), da.dot(params["U"])
    return {"b": db, "U": dU}, dxs


def zero_order_hold(rates, deltas):
    gs = np.array([[math.expm1(r * d) / r if r else d for r in rates] for d in deltas])
    return 1 + rates * gs, gs


def causal_attention(qs, ks, vs):
    (T, B, d), S = qs.shape, len(ks)
    weights = np.zeros((B, T, S))
    for t, q in enumerate(qs):
        scores = (ks[: S - T + t + 1] * q).sum(2) / math.sqrt(d)
        weights[:, t, : len(scores)] = np.exp(scores - np.logaddexp.reduce(scores)).T
    return np.einsum("bts,sbv->tbv", weights, vs), weights


def causal_attention_backward(qs, ks, vs, weights, douts):
    outs = np.einsum("bts,sbv->tbv", weights, vs)
    gaps = np.einsum("tbv,tsbv->bts", douts, vs[None] - outs[:, None])
    dscores = weights * gaps / math.sqrt(ks.shape[-1])
    pairs = [("bts,sbd->tbd", dscores, ks), ("bts,tbd->sbd", dscores, qs)]
    return *(np.einsum(*pair) for pair in pairs), np.einsum("bts,tbv->sbv", weights, douts)


def rotate_pairs(xs, angles):
    points = np.ascontiguousarray(xs).view(complex) * np.exp(1j * angles)[:, None, :]
    return np.stack([points.real, points.imag], axis=-1).reshape(xs.shape)
