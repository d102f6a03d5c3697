"""Exercise 7, with loops, explicit Jacobians and copies changed in place."""

import math

import numpy as np

from rnnlab import NormCache


def zeros_like(params):
    return {name: np.zeros(value.shape) for name, value in params.items()}


def momentum(params, grads, memory, rate, mu=0.9):
    old = memory or zeros_like(params)
    new = {name: mu * old[name] + grads[name] for name in params}
    return {name: value - rate * new[name] for name, value in params.items()}, new


def adagrad(params, grads, memory, rate, eps=1e-10):
    sums = {name: value.copy() for name, value in (memory or zeros_like(params)).items()}
    moved = {name: value.copy() for name, value in params.items()}
    for name in params:
        for index, g in np.ndenumerate(grads[name]):
            sums[name][index] += g * g
            moved[name][index] -= g * (rate / (eps + math.sqrt(sums[name][index])))
    return moved, sums


def adam(params, grads, memory, rate, beta1=0.9, beta2=0.999, eps=1e-8):
    done, m, v = memory or (0, zeros_like(params), zeros_like(params))
    m = {name: m[name] + (1 - beta1) * (grads[name] - m[name]) for name in params}
    v = {name: v[name] + (1 - beta2) * (np.square(grads[name]) - v[name]) for name in params}
    first, second = 1 - math.pow(beta1, done + 1), math.sqrt(1 - math.pow(beta2, done + 1))
    size = rate * second / first
    moved = {n: params[n] - size * m[n] / (v[n] ** 0.5 + eps * second) for n in params}
    return moved, (done + 1, m, v)


def l2_penalty(params, strength):
    total, dparams = 0.0, zeros_like(params)
    for name, value in params.items():
        if len(value.shape) > 1:
            total += 0.5 * strength * np.einsum("ij,ij", value, value)
            dparams[name] += value * strength
    return total, dparams


def l1_penalty(hs, strength):
    dhs = np.zeros(hs.shape)
    dhs[hs > 0], dhs[hs < 0] = strength, -strength
    return np.vdot(dhs, hs), dhs


def dropout(xs, u, p, per_sequence):
    mask = np.stack(
        [np.where(u[0 if per_sequence else t] < p, 0, 1 / (1 - p)) for t in range(len(xs))]
    )
    return mask * xs, mask


def recurrent_dropout(W, u, p):
    mask = np.array([0 if number < p else 1 / (1 - p) for number in u], float)
    return W @ np.diag(mask), mask


def layer_norm(params, a, eps=1e-5):
    std = (np.var(a, axis=-1) + eps)[..., None] ** 0.5
    a_hat = (a - np.average(a, axis=-1)[..., None]) / std
    return params["beta"] + a_hat * params["gamma"], NormCache(a_hat=a_hat, std=std)


def layer_norm_backward(params, cache, dy):
    H = dy.shape[-1]
    dparams, da = zeros_like(params), np.empty(dy.shape)
    for index in np.ndindex(dy.shape[:-1]):
        unit = cache.a_hat[index]
        jacobian = (np.eye(H) - 1 / H - np.outer(unit, unit) / H) / cache.std[index]
        da[index] = jacobian.T @ np.diag(params["gamma"]) @ dy[index]
        dparams["gamma"] += unit * dy[index]
        dparams["beta"] += dy[index]
    return dparams, da
