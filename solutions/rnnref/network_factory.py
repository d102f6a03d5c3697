"""Whole networks made of the reference functions, and their weights under PyTorch's names."""

from collections.abc import Callable

import numpy as np

from rnnlab import Array, Network, Params
from rnnlab.model.recurrent import CELLS
from rnnref import fast
from rnnref.functional import bptt, cell_variants, gru, layer_normalization, lstm, rnn

_CELL_FUNCTIONS = (
    vars(rnn) | vars(lstm) | vars(gru) | vars(cell_variants) | vars(layer_normalization)
)


def network(cell: str, loss: Callable[[Array, Array], tuple[float, Array]]) -> Network:
    """Return the network with `loss` and a `cell` such as "rnn", "lstm", "gru" or "gru_before"."""
    spec = CELLS[cell]
    return Network(
        step=_CELL_FUNCTIONS[str(spec.step)],
        step_backward=_CELL_FUNCTIONS[str(spec.step_backward)],
        state_parts=spec.state_parts,
        scan=bptt.scan,
        bptt=bptt.bptt,
        readout=rnn.readout,
        readout_backward=rnn.readout_backward,
        loss=loss,
        shortcuts=fast.shortcuts,
    )


def torch_weights(params: Params) -> Params:
    """Return a cell's `params` as the state dict of a one-layer nn.RNN, nn.LSTM or nn.GRU."""
    row_count, H = params["W"].shape
    if row_count == 3 * H and "b_hn" not in params:
        raise ValueError(
            "params has no 'b_hn', but nn.GRU resets after the product and needs that bias."
        )
    hidden_bias = np.zeros(row_count)
    if "b_hn" in params:
        hidden_bias[2 * H :] = params["b_hn"]
    return {
        "weight_ih_l0": params["U"],
        "weight_hh_l0": params["W"],
        "bias_ih_l0": params["b"],
        "bias_hh_l0": hidden_bias,
    }
