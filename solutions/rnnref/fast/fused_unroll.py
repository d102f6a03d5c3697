"""The fast path's forward and backward loops over time, for any cell.

Internally a step's arrays are (units, B), so that each gate is contiguous in memory.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from rnnlab import Array, Params, State
from rnnref.fast.weight_packing import make_matmul

CHUNK_COLUMNS = 512  # steps × sequences in one chunk of the backward pass, to fit the CPU's cache


class FusedUnroll(ABC):
    """A forward pass over xs (T, B, D) with an optional mask (T, B); rnnlab's `UnrolledCell`.

    vs[t] is the column [h_prev; x; 1] of each sequence, so that one product gives every gate.
    tape[t] holds the blocks, each (H, B), that the cell saves at step t. Its first blocks are the
    parts of the previous state other than h.
    """

    TAPE_BLOCKS: ClassVar[int]
    DERIVATIVE_BLOCKS: ClassVar[int]  # that `compute_derivatives` writes

    def __init__(self, params: Params, xs: Array, state0: State, mask: Array | None) -> None:
        (T, B, D), H = xs.shape, params["W"].shape[1]
        self.params, self.H, self.B = params, H, B
        self.backward_matmul = make_matmul(params["W"].T, B)
        self.dtype = np.result_type(xs, *state0, *params.values())
        self.half = np.array(0.5, self.dtype)  # a Python float would be converted at each use
        self.padding = [None] * T if mask is None else [None if m.all() else ~m for m in mask]
        self.vs = vs = np.empty((T + 1, H + D + 1, B), self.dtype)
        self.tape = tape = np.empty((T + 1, self.TAPE_BLOCKS, H, B), self.dtype)
        vs[:T, H:-1], vs[:, -1] = xs.transpose(0, 2, 1), 1
        histories = [vs[:, :H], *(tape[:, k] for k in range(len(state0) - 1))]
        for history, initial_value in zip(histories, state0):
            history[0] = initial_value.T
        for t, (_, is_padded) in enumerate(zip(self.iterate_forward(), self.padding)):
            if is_padded is not None:
                for history in histories:
                    np.copyto(history[t + 1], history[t], where=is_padded)
        self.hs = np.ascontiguousarray(vs[1:, :H].transpose(0, 2, 1))
        self.state = tuple(history[T].T.copy() for history in histories)

    def backward(self, dhs: Array) -> tuple[Params, Array, State]:
        """Return dparams, dxs and the gradient at the initial state, given `dhs` (T, B, H)."""
        (T, B, H), D = dhs.shape, self.params["U"].shape[1]
        # A wide layer gets longer chunks, since accumulating its weight gradients costs more.
        chunk_length = max(1, CHUNK_COLUMNS * max(1, H // 128) // B)
        buffer = np.empty((min(chunk_length, T), self.DERIVATIVE_BLOCKS, H, B), self.dtype)
        dstate = np.zeros((len(self.state), H, B), self.dtype)
        dxs, dh = np.empty((T, B, D), self.dtype), dstate[0]
        totals: list[Array] = []
        for start in reversed(range(0, T, chunk_length)):
            chunk = slice(start, min(start + chunk_length, T))
            derivatives = buffer[: chunk.stop - start]
            self.compute_derivatives(chunk, derivatives)
            steps = self.iterate_backward(chunk, derivatives, dstate)
            upstream = np.ascontiguousarray(dhs[chunk].transpose(0, 2, 1), self.dtype)
            for dh_from_loss, is_padded in zip(upstream[::-1], self.padding[chunk][::-1]):
                dh += dh_from_loss
                if is_padded is None:
                    next(steps)
                else:
                    bypass = dstate * is_padded
                    dstate -= bypass
                    next(steps)
                    dstate += bypass
            contributions = self.backpropagate_weights(
                derivatives, flatten_steps(self.vs[chunk]), dxs[chunk].reshape(-1, D)
            )
            for total, contribution in zip(totals, contributions):
                total += contribution
            totals = totals or contributions
        gradients = self.unpack_gradients(*totals)
        dparams = {
            name: gradients[name].astype(value.dtype, copy=False)
            if name in gradients
            else np.zeros_like(value)
            for name, value in self.params.items()
        }
        return dparams, dxs, tuple(dstate.transpose(0, 2, 1))

    @abstractmethod
    def iterate_forward(self) -> Iterator[None]:
        """Fill in the tape and the h of `vs`, and yield after each step."""

    @abstractmethod
    def compute_derivatives(self, chunk: slice, out: Array) -> None:
        """Write to `out` the local derivatives of `chunk`, which need no upstream gradient."""

    @abstractmethod
    def iterate_backward(self, chunk: slice, derivatives: Array, dstate: Array) -> Iterator[None]:
        """Turn `derivatives` into gradients and update `dstate`, both in place.

        Goes from the last step of `chunk` to its first, and yields after each.
        """

    def backpropagate_weights(self, das: Array, vs: Array, dxs: Array) -> list[Array]:
        """Fill in a chunk's `dxs`, and return its contribution to the gradient of [W U b]."""
        da = flatten_steps(das[:, : len(self.params["W"]) // self.H])
        np.matmul(da.T, self.params["U"], out=dxs)
        return [da @ vs.T]

    def unpack_gradients(self, *totals: Array) -> Params:
        """Return dparams, given the `totals` of what `backpropagate_weights` returned."""
        (dM,) = totals
        return {"U": dM[:, self.H : -1], "W": dM[:, : self.H], "b": dM[:, -1]}


def flatten_steps(steps: Array) -> Array:
    """Return (T, ..., B) as a matrix of T·B columns, so that one product sums over both axes."""
    T, B = len(steps), steps.shape[-1]
    return steps.reshape(T, -1, B).transpose(1, 0, 2).reshape(-1, T * B)
