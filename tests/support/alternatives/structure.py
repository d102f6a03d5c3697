"""Exercise 12, with a loop wherever the reference has an index."""

import math

import numpy as np


def tree_fold(step, params, xs, empty, children, levels):
    known, caches = {-1: empty}, []
    for level in levels:
        both = np.array([[*known[left], *known[right]] for left, right in children[level]])
        state, cache = step(params, xs[level], (both,))
        known.update(zip(level, state[0]))
        caches += [cache]
    return np.array([known[k] for k in range(len(xs))]), caches


def tree_fold_backward(step_backward, params, xs, children, levels, caches, dhs):
    H = dhs.shape[1]
    total, dxs, shares = dict(enumerate(dhs)) | {-1: 0}, np.zeros(xs.shape), []
    for k in reversed(range(len(levels))):
        arriving = np.array([total[node] for node in levels[k]])
        share, dx, (dboth,) = step_backward(params, caches[k], (arriving,))
        shares.append(share)
        for node, own, row in zip(levels[k], dx, dboth):
            dxs[node] = own
            for child, half in zip(children[node], (row[:H], row[H:])):
                total[child] = total[child] + half
    return {name: sum(share[name] for share in shares) for name in params}, dxs, total[-1]


def wait_loss(a, w, waits):
    loss, da, dw = 0.0, np.zeros(a.shape), np.zeros(a.shape)
    for k in np.ndindex(a.shape):
        start, tau, z = math.exp(a[k]), waits[k], w[k] * waits[k]
        if abs(z) < 1e-3:
            area = start * tau * (1 + z / 2 + z * z / 6)
            moment = start * tau**2 * (1 / 2 + z / 3 + z * z / 8)
        else:
            end = math.exp(a[k] + z)
            area = (end - start) / w[k]
            moment = (tau * end - area) / w[k]
        loss += area - (a[k] + z)
        da[k], dw[k] = area - 1, moment - tau
    return loss, da, dw


def sample_wait(a, w, u, horizon):
    waits = np.full(a.shape, horizon)
    for k in np.ndindex(a.shape):
        needed = -math.log(1 - u[k]) / math.exp(a[k])
        if abs(w[k]) < 1e-11:
            waits[k] = min(needed, horizon)
        elif 1 + w[k] * needed > 0:
            waits[k] = min(math.log(1 + w[k] * needed) / w[k], horizon)
    return waits


def edge_sums(xs, links):
    T, B, N, D = xs.shape
    sums = np.zeros((T, B, N, 2 * D))
    for v, p, q in links:
        sums[:, :, v, :D] += xs[:, :, p]
        sums[:, :, v, D:] += xs[:, :, q]
    return sums


def edge_sums_backward(links, dsums):
    D = dsums.shape[3] // 2
    dxs = np.zeros((*dsums.shape[:3], D))
    for v, p, q in links:
        dxs[:, :, p] += dsums[:, :, v, :D]
        dxs[:, :, q] += dsums[:, :, v, D:]
    return dxs


def _fold(array, nodes):
    return np.stack([array[:, b, v] for b in range(array.shape[1]) for v in nodes], axis=1)


def structural_layer(layer, params, xs, features, groups):
    hs, caches = None, {}
    for kind, (nodes, edges) in groups.items():
        own = _fold(xs, nodes)
        mask = np.ones(own.shape[:2], dtype=bool)
        ran = {edge: layer(params[edge], _fold(features[edge], nodes), mask) for edge in edges}
        ran[kind] = layer(
            params[kind], np.concatenate([own, *(r[0] for r in ran.values())], 2), mask
        )
        caches[kind] = {name: cache for name, (_, cache) in ran.items()}
        if hs is None:
            hs = np.zeros((*xs.shape[:3], ran[kind][0].shape[2]))
        hs[:, :, nodes] = ran[kind][0].reshape(*xs.shape[:2], len(nodes), -1)
    return hs, caches


def structural_layer_backward(layer_backward, params, xs, features, groups, caches, dhs):
    T, B, _, D = xs.shape
    H = dhs.shape[3]
    dparams = {name: {k: 0 * v for k, v in own.items()} for name, own in params.items()}
    dxs, dfeatures = 0 * xs, {name: 0 * array for name, array in features.items()}

    def back(kind, name, dout):
        share, din = layer_backward(params[name], caches[kind][name], dout)
        for key, value in share.items():
            dparams[name][key] += value
        return din

    for kind, (nodes, edges) in reversed(groups.items()):
        din = back(kind, kind, _fold(dhs, nodes))
        dxs[:, :, nodes] += din[:, :, :D].reshape(T, B, -1, D)
        for start, edge in zip(range(D, din.shape[2], H), edges):
            found = back(kind, edge, din[:, :, start : start + H])
            dfeatures[edge][:, :, nodes] += found.reshape(T, B, len(nodes), -1)
    return dparams, dxs, dfeatures
