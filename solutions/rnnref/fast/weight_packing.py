"""The fast path's packed weight matrices, and their products with one step's columns."""

from collections.abc import Callable

import numpy as np

from rnnlab import Array, Params

# OpenBLAS on AVX-512 repacks the whole matrix before a product of more than MAX_SMALL_PRODUCT
# multiplications. With few columns that costs more than the product, so the rows are tiled.
MAX_SMALL_PRODUCT, MAX_TILED_COLUMNS, MIN_TILE_ROWS = 10**6, 48, 24


def pack_weights(params: Params, scales: dict[int, float], dtype: np.dtype) -> Array:
    """Return the matrix [W U b] of the scaled gates, in one pass over the weights.

    `scales` maps each gate's block index to its factor, in the order of the packed rows. A
    sigmoid's is 1/2, as sigmoid(a) = (1 + tanh(a / 2)) / 2.
    """
    H, D = params["W"].shape[1], params["U"].shape[1]
    M = np.empty((len(scales), H, H + D + 1), dtype)
    for (index, scale), rows in zip(scales.items(), M):
        for name, out in zip("WUb", (rows[:, :H], rows[:, H:-1], rows[:, -1])):
            np.multiply(params[name][index * H : (index + 1) * H], scale, out)
    return M.reshape(-1, H + D + 1)


def make_matmul(matrix: Array, B: int) -> Callable[[Array, Array], Array]:
    """Return matmul(columns, out), which writes `matrix` times B columns to `out`."""
    tile_rows = MAX_SMALL_PRODUCT // (matrix.shape[1] * B) // 8 * 8
    if B > MAX_TILED_COLUMNS or not MIN_TILE_ROWS <= tile_rows < len(matrix):
        return matrix.dot
    tiles = [slice(start, start + tile_rows) for start in range(0, len(matrix), tile_rows)]

    def multiply_tiles(columns: Array, out: Array) -> Array:
        for tile in tiles:
            np.matmul(matrix[tile], columns, out[tile])
        return out

    return multiply_tiles
