"""Exercise 6, with slices, einsum and a loop over the gates."""

import math

import numpy as np

from rnnlab import CoupledCache, LSTMCache
from support.alternatives.core import logistic, split_gates


def compute_preactivations(params, gates, x, h):
    w = split_gates(params, gates)
    return {
        k: np.einsum("hd,bd->bh", w["U" + k], x) + h.dot(w["W" + k].T) + w["b" + k] for k in gates
    }


def compute_affine_gradients(params, gates, cache, da):
    w = split_gates(params, gates)
    dparams = {
        "b": np.hstack([sum(da[k]) for k in gates]),
        "W": np.vstack([np.einsum("bh,bk->hk", da[k], cache.h_prev) for k in gates]),
        "U": np.vstack([np.einsum("bh,bd->hd", da[k], cache.x) for k in gates]),
    }
    dx, dh = (sum(da[k].dot(w[name + k]) for k in gates) for name in "UW")
    return dparams, dx, dh


def peephole_step(params, x, state):
    h, old = state
    a, P = (
        compute_preactivations(params, "ifgo", x, h),
        [np.diag(row) for row in params["p"].reshape(3, -1)],
    )
    i, f, g = logistic(a["i"] + old @ P[0]), logistic(a["f"] + old @ P[1]), np.tanh(a["g"])
    new = g * i + old * f
    o = logistic(a["o"] + new @ P[2])
    return (np.tanh(new) * o, new), LSTMCache(x=x, h_prev=h, s_prev=old, f=f, i=i, o=o, g=g, s=new)


def peephole_step_backward(params, cache, dstate):
    c, p = cache, dict(zip("ifo", params["p"].reshape(3, -1)))
    da = {"o": (c.o - c.o**2) * np.tanh(c.s) * dstate[0]}
    total = dstate[1].copy()
    total += p["o"] * da["o"]
    total += dstate[0] * c.o / np.cosh(c.s) ** 2
    da["g"] = total * c.i * (1 + c.g) * (1 - c.g)
    dold = c.f * total
    for k, gate, partner in [("i", c.i, c.g), ("f", c.f, c.s_prev)]:
        da[k] = (gate - gate**2) * partner * total
        dold += p[k] * da[k]
    dparams, dx, dh = compute_affine_gradients(params, "ifgo", c, da)
    seen = {"i": c.s_prev, "f": c.s_prev, "o": c.s}
    dparams["p"] = np.ravel([np.einsum("bh,bh->h", da[k], seen[k]) for k in "ifo"])
    return dparams, dx, (dh, dold)


def coupled_step(params, x, state):
    h, old = state
    a = compute_preactivations(params, "fgo", x, h)
    f, g, o = logistic(a["f"]), np.tanh(a["g"]), logistic(a["o"])
    new = old + logistic(-a["f"]) * (g - old)
    return (np.tanh(new) * o, new), CoupledCache(x=x, h_prev=h, s_prev=old, f=f, o=o, g=g, s=new)


def coupled_step_backward(params, cache, dstate):
    c, i = cache, 1 - cache.f
    total = dstate[0] * c.o / np.cosh(c.s) ** 2 + dstate[1]
    df, di = total * c.s_prev, total * c.g
    da = {
        "f": (df - di) * c.f * i,
        "g": total * i * (1 + c.g) * (1 - c.g),
        "o": (c.o - c.o**2) * np.tanh(c.s) * dstate[0],
    }
    dparams, dx, dh = compute_affine_gradients(params, "fgo", c, da)
    return dparams, dx, (dh, c.f * total)


def chrono_bias(noise, T_max):
    H = len(noise)
    b = np.zeros(4 * H)
    for j, share in enumerate(noise):
        u = (1 - share) + share * (T_max - 1)
        b[j], b[H + j] = math.log(1 / u), math.log(u)
    return b
