"""Toy cells and layers, and toy functions that run a cell over a sequence."""

import numpy as np

from rnnlab.types import Array, Cache, Params, State


def validate_state(name: str, state: State, part_count: int) -> State:
    """Return `state`, the argument `name`, or raise ValueError unless it has `part_count` parts."""
    if not isinstance(state, tuple | list) or len(state) != part_count:
        actual = f"has {len(state)}" if isinstance(state, tuple | list) else "is not a tuple"
        raise ValueError(f"{name} must be a tuple of {part_count} for this cell, but it {actual}")
    return state


def pendulum_step(params: Params, x: Array, state: State) -> tuple[State, Cache]:
    """Step H pendulums driven by `x`. `state` has two parts: angle h and velocity v."""
    h, v = validate_state("state", state, 2)
    v_new = params["drag"] * v - params["pull"] * np.sin(h) + np.inner(x, params["push"])[:, None]
    return (h + 0.3 * v_new, v_new), (x, h, v)


def pendulum_step_backward(
    params: Params, cache: Cache, dstate: State
) -> tuple[Params, Array, State]:
    """Return dparams, dx and dstate_prev for one `pendulum_step`."""
    x, h, v = cache
    dh, dv = validate_state("dstate", dstate, 2)
    dv = dv + 0.3 * dh
    dforce = dv.sum(axis=1)
    dparams = {"drag": (dv * v).sum(0), "pull": -(dv * np.sin(h)).sum(0), "push": dforce @ x}
    dstate_prev = (dh - dv * params["pull"] * np.cos(h), dv * params["drag"])
    return dparams, np.outer(dforce, params["push"]), dstate_prev


def leaky_step(params: Params, x: Array, state: State) -> tuple[State, Cache]:
    """Step H leaky integrators of the sum of `x`. `state` has one part."""
    (h,) = validate_state("state", state, 1)
    return (params["keep"] * h + x.sum(axis=1, keepdims=True),), (x, h)


def leaky_step_backward(params: Params, cache: Cache, dstate: State) -> tuple[Params, Array, State]:
    """Return dparams, dx and dstate_prev for one `leaky_step`."""
    x, h = cache
    (dh,) = validate_state("dstate", dstate, 1)
    dx = np.ones_like(x) * dh.sum(axis=1, keepdims=True)
    return {"keep": (dh * h).sum(0)}, dx, (dh * params["keep"],)


def cascade_step(params: Params, x: Array, state: State) -> tuple[State, Cache]:
    """Step a `state` of three parts of any widths, each driven by the next and the last by `x`.

    The cache is a dict, so code that indexes a cache by position fails.
    """
    sources = (*validate_state("state", state, 3)[1:], x)
    new_state = tuple(
        decay * part + source.mean(axis=1, keepdims=True)
        for decay, part, source in zip(params["decay"], state, sources)
    )
    return new_state, {"input": x, "state": tuple(state)}


def cascade_step_backward(
    params: Params, cache: Cache, dstate: State
) -> tuple[Params, Array, State]:
    """Return dparams, dx and dstate_prev for one `cascade_step`."""
    state, dstate = cache["state"], validate_state("dstate", dstate, 3)
    *dsources, dx = (
        np.ones_like(source) * dpart.sum(axis=1, keepdims=True) / source.shape[1]
        for source, dpart in zip((*state[1:], cache["input"]), dstate)
    )
    ddecay = np.array([np.vdot(dpart, part) for dpart, part in zip(dstate, state)])
    paths = zip(params["decay"], dstate, [0, *dsources])
    return {"decay": ddecay}, dx, tuple(decay * dpart + dsource for decay, dpart, dsource in paths)


def leaky_gradients(
    params: Params, xs: Array, ys: Array, state: State | None
) -> tuple[float, Params, State]:
    """Return the loss Σ_t gain · y_t · h_t of `leaky_step`, its gradient and the final state.

    ys is (T, B, H), or (T, B) for one target that all units share. A state of None means zeros.
    """
    state0 = (np.zeros((xs.shape[1], len(params["keep"]))),) if state is None else state
    (h,) = validate_state("state", state0, 1)
    dh_dkeep = np.zeros_like(h)  # carried forward in time
    dkeep, dgain = np.zeros_like(params["keep"]), np.zeros_like(params["gain"])
    for x, y in zip(xs, np.atleast_3d(ys), strict=True):
        dh_dkeep = h + params["keep"] * dh_dkeep
        (h,), _ = leaky_step(params, x, (h,))
        dkeep += params["gain"] * (y * dh_dkeep).sum(0)
        dgain += (y * h).sum(0)
    return float(params["gain"] @ dgain), {"keep": dkeep, "gain": dgain}, (h,)


def leaky_solver(fs: Array, us: Array, h0: Array) -> tuple[Array, Cache]:
    """Return the states of the linear recurrence h_t = f_t h_(t-1) + u_t, computed step by step."""
    states = [h0]
    for f, u in zip(fs, us, strict=True):
        states.append(u + f * states[-1])
    return np.array(states[1:]), ()


def tree_node_step(params: Params, x: Array, state: State) -> tuple[State, Cache]:
    """Combine two children's concatenated `state` (B, 2H) and `x` asymmetrically into (B, H)."""
    (children,) = validate_state("state", state, 1)
    H = len(params["left"])
    h = (
        params["left"] * children[:, :H]
        + np.sin(children[:, H:])
        + np.inner(x, params["push"])[:, None]
    )
    return (h,), (x, children)


def tree_node_step_backward(
    params: Params, cache: Cache, dstate: State
) -> tuple[Params, Array, State]:
    """Return dparams, dx and dstate_prev for one `tree_node_step`."""
    x, children = cache
    (dh,) = validate_state("dstate", dstate, 1)
    H, dforce = len(params["left"]), dh.sum(axis=1)
    dparams = {"left": (dh * children[:, :H]).sum(0), "push": dforce @ x}
    dchildren = np.column_stack([dh * params["left"], dh * np.cos(children[:, H:])])
    return dparams, np.outer(dforce, params["push"]), (dchildren,)


def cumsum_layer(params: Params, xs: Array, mask: Array) -> tuple[Array, Cache]:
    """Return a cumulative sum over the real steps of `xs`, which reveals the layer's direction."""
    return np.cumsum(np.sin(xs @ params["A"]) * mask[..., None], axis=0), (xs, mask)


def cumsum_layer_backward(params: Params, cache: Cache, dhs: Array) -> tuple[Params, Array]:
    """Return dparams and dxs for `cumsum_layer`."""
    xs, mask = cache
    suffix_sums = np.einsum("ts,sbh->tbh", np.tri(len(xs)).T, dhs)
    da = suffix_sums * mask[..., None] * np.cos(xs @ params["A"])
    return {"A": np.einsum("tbd,tbh->dh", xs, da)}, da @ params["A"].T


def cosine_layer(params: Params, xs: Array, mask: Array) -> tuple[Array, Cache]:
    """Apply an element-wise function to `xs`, with no recurrence."""
    return np.cos(xs + params["phase"]) * mask[..., None], (xs, mask)


def cosine_layer_backward(params: Params, cache: Cache, dhs: Array) -> tuple[Params, Array]:
    """Return dparams and dxs for `cosine_layer`."""
    xs, mask = cache
    dxs = -dhs * mask[..., None] * np.sin(xs + params["phase"])
    return {"phase": np.einsum("tbd->d", dxs)}, dxs
