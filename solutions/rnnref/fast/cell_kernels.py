"""The RNN, LSTM and GRU as in-place kernels. Read their counterparts in functional/ first."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy import add, multiply, subtract, tanh

from rnnlab import Array, Params
from rnnref.fast.fused_unroll import FusedUnroll, flatten_steps
from rnnref.fast.weight_packing import make_matmul, pack_weights


def _differentiate_tanh(y: Array, out: Array) -> Array:
    return subtract(1, multiply(y, y, out), out)


def _differentiate_sigmoid(y: Array, out: Array) -> Array:
    return multiply(subtract(1, y, out), y, out)


def _merge_blocks(blocks: Array) -> Array:
    """Return (T, blocks, H, B) as a view of shape (T, blocks × H, B)."""
    return blocks.reshape(len(blocks), -1, blocks.shape[-1])


class RNN(FusedUnroll):
    """The tanh RNN, whose backward pass needs only h."""

    TAPE_BLOCKS, DERIVATIVE_BLOCKS = 0, 1

    def iterate_forward(self) -> Iterator[None]:
        matmul = make_matmul(pack_weights(self.params, {0: 1.0}, self.dtype), self.B)
        for v, h in zip(self.vs, self.vs[1:, : self.H]):
            tanh(matmul(v, h), h)
            yield

    def compute_derivatives(self, chunk: slice, out: Array) -> None:
        _differentiate_tanh(self.vs[1:][chunk, : self.H], out[:, 0])

    def iterate_backward(self, chunk: slice, derivatives: Array, dstate: Array) -> Iterator[None]:
        matmul, (dh,) = self.backward_matmul, dstate
        for da in derivatives[::-1, 0]:
            matmul(multiply(da, dh, da), dh)
            yield


class LSTM(FusedUnroll):
    """The tape holds s_prev, g, f, i, o and tanh(s), so one product gives f s_prev and i g."""

    TAPE_BLOCKS, DERIVATIVE_BLOCKS = 6, 5

    def iterate_forward(self) -> Iterator[None]:
        tape, H, half = self.tape, self.H, self.half
        M = pack_weights(self.params, {2: 1.0, 1: 0.5, 0: 0.5, 3: 0.5}, self.dtype)
        matmul = make_matmul(M, self.B)
        retained, update = terms = np.empty_like(tape[0, :2])
        views = _merge_blocks(tape[:, 1:5]), tape[:, 2:5], tape[:, :2], tape[:, 2:4]
        for v, h, s, a, gates, s_prev_and_g, f_and_i, o, tanh_s in zip(
            self.vs, self.vs[1:, :H], tape[1:, 0], *views, tape[:, 4], tape[:, 5]
        ):
            tanh(matmul(v, a), a)
            add(multiply(gates, half, gates), half, gates)
            multiply(f_and_i, s_prev_and_g, terms)
            multiply(o, tanh(add(retained, update, s), tanh_s), h)
            yield

    def compute_derivatives(self, chunk: slice, out: Array) -> None:
        """Write the derivatives of s by a_i, a_f and a_g, and then those of h by a_o and s."""
        s_prev, g, f, i, o, tanh_s = self.tape[chunk].swapaxes(0, 1)
        by_i, by_f, by_g, by_o, by_s = out.swapaxes(0, 1)
        for gate, value, derivative in (i, g, by_i), (f, s_prev, by_f), (o, tanh_s, by_o):
            multiply(_differentiate_sigmoid(gate, derivative), value, derivative)
        for gate, value, derivative in (i, g, by_g), (o, tanh_s, by_s):
            multiply(_differentiate_tanh(value, derivative), gate, derivative)

    def iterate_backward(self, chunk: slice, derivatives: Array, dstate: Array) -> Iterator[None]:
        matmul, (dh, ds), blocks = self.backward_matmul, dstate, derivatives[::-1]
        views = blocks[:, :3], blocks[:, 3:], blocks[:, 4], _merge_blocks(blocks[:, :4])
        for f, through_s, through_h, ds_from_h, da in zip(self.tape[chunk][::-1, 2], *views):
            multiply(through_h, dh, through_h)
            multiply(through_s, add(ds, ds_from_h, ds), through_s)
            multiply(ds, f, ds)
            matmul(da, dh)
            yield


class GRU(FusedUnroll):
    """The tape holds r, z, q and n. The reset gate scales W_n's term only, so U_n is separate."""

    TAPE_BLOCKS, DERIVATIVE_BLOCKS = 4, 5

    def iterate_forward(self) -> Iterator[None]:
        tape, vs, H, half = self.tape, self.vs, self.H, self.half
        M = pack_weights(self.params, {0: 0.5, 1: 0.5, 2: 1.0}, self.dtype)
        np.matmul(M[2 * H :, H:], vs[:-1, H:], out=tape[:-1, 3])
        M[2 * H :, H:-1], M[2 * H :, -1] = 0, self.params["b_hn"]
        matmul, scratch = make_matmul(M, self.B), np.empty_like(tape[0, 0])
        views = _merge_blocks(tape[:, :3]), tape[:, :2], *tape.swapaxes(0, 1)
        for v, h_prev, h, a, gates, r, z, q, n in zip(vs, vs[:, :H], vs[1:, :H], *views):
            matmul(v, a)
            add(multiply(tanh(gates, gates), half, gates), half, gates)
            tanh(add(n, multiply(r, q, scratch), n), n)
            add(n, multiply(z, subtract(h_prev, n, scratch), scratch), h)
            yield

    def compute_derivatives(self, chunk: slice, out: Array) -> None:
        """Write the derivatives of h by a_n, a_r, a_z and q, and its partial one by h_prev."""
        r, z, q, n = self.tape[chunk].swapaxes(0, 1)
        by_n, by_r, by_z, by_q, by_h_prev = out.swapaxes(0, 1)
        one_minus_z = subtract(1, z, by_h_prev)
        multiply(_differentiate_tanh(n, by_n), one_minus_z, by_n)
        multiply(subtract(self.vs[1:][chunk, : self.H], n, by_z), one_minus_z, by_z)
        multiply(by_n, r, by_q)
        multiply(multiply(subtract(1, r, by_r), q, by_r), by_q, by_r)
        by_h_prev[:] = z

    def iterate_backward(self, chunk: slice, derivatives: Array, dstate: Array) -> Iterator[None]:
        matmul, (dh,), blocks = self.backward_matmul, dstate, derivatives[::-1]
        for step, da_hidden, dh_direct in zip(blocks, _merge_blocks(blocks[:, 1:4]), blocks[:, 4]):
            multiply(step, dh, step)
            add(matmul(da_hidden, dh), dh_direct, dh)
            yield

    def backpropagate_weights(self, das: Array, vs: Array, dxs: Array) -> list[Array]:
        """Fill in a chunk's `dxs`, and return its contributions to [U b], W and b_hn."""
        H, rows = self.H, flatten_steps(das[:, :4])
        da_input, da_hidden = rows[: 3 * H], rows[H:]
        np.matmul(da_input.T, self._reordered_U, out=dxs)
        return [da_input @ vs[H:].T, da_hidden @ vs[:H].T, rows[3 * H :] @ vs[-1]]

    @cached_property
    def _reordered_U(self) -> Array:
        """U with its blocks in the order of the derivatives: n, r, z."""
        return np.roll(self.params["U"], self.H, axis=0)

    def unpack_gradients(self, *totals: Array) -> Params:
        dUb, dW, db_hn = totals
        dUb = np.roll(dUb, -self.H, axis=0)
        return {"U": dUb[:, :-1], "W": dW, "b": dUb[:, -1], "b_hn": db_hn}
