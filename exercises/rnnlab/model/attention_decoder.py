"""A decoder's cell: a GRU that reads a context vector, then attends to the source for a new one.

Its state is one array, h concatenated with the context vector. The source's "values" and "keys"
are among its parameters, because every step shares them: `bptt` then sums their gradients.
"""

from dataclasses import dataclass

import numpy as np

from rnnlab.model.parameters import add_prefix, select_prefix
from rnnlab.model.part_interface import ForwardContext
from rnnlab.types import Array, Cache, Params, State

SCORE_TYPES = (None, "dot", "additive")


@dataclass(frozen=True)
class AttentionDecoderCell:
    """With `score` None, the context vector is constant. `mask` (N, B) is the source's."""

    context: ForwardContext
    score: str | None
    mask: Array

    def step(self, params: Params, x: Array, state: State) -> tuple[State, Cache]:
        """Return the new state, and a cache whose first item is the attention weights or None."""
        context, H, alpha, units = self.context, state[0].shape[1] // 2, None, None
        h, c = state[0][:, :H], state[0][:, H:]
        (h,), gru_cache = context["gru_step"](
            select_prefix("decoder", params), np.hstack([x, c]), (h,)
        )
        if self.score == "dot":
            scores = context["dot_scores"](h, params["keys"])
        elif self.score:
            scores, units = context["additive_scores"](
                select_prefix("score", params), h, params["keys"]
            )
        if self.score:
            c, alpha = context["attention_read"](scores, params["values"], self.mask)
        return (np.hstack([h, c], dtype=context.dtype),), (alpha, units, h, gru_cache)

    def step_backward(
        self, params: Params, cache: Cache, dstate: State
    ) -> tuple[Params, Array, State]:
        """Return dparams, dx and the previous state's gradient, for the step that made `cache`."""
        context, (alpha, units, h, gru_cache) = self.context, cache
        dh, dc = dstate[0][:, : h.shape[1]], dstate[0][:, h.shape[1] :]
        dparams: Params = {}
        if self.score:
            dscores, dparams["values"] = context["attention_read_backward"](
                alpha, params["values"], dc
            )
            if self.score == "dot":
                dquery, dparams["keys"] = context["dot_scores_backward"](h, params["keys"], dscores)
            else:
                dscore_params, dquery, dparams["keys"] = context["additive_scores_backward"](
                    select_prefix("score", params), h, units, dscores
                )
                dparams |= add_prefix("score", dscore_params)
            dh, dc = dh + dquery, np.zeros_like(dc)  # the previous context vector was replaced
        dgru, dinput, (dh,) = context["gru_step_backward"](
            select_prefix("decoder", params), gru_cache, (dh,)
        )
        D = dinput.shape[1] - h.shape[1]
        dstate_prev = np.hstack([dh, dc + dinput[:, D:]], dtype=context.dtype)
        return dparams | add_prefix("decoder", dgru), dinput[:, :D], (dstate_prev,)
