"""A head and a model for a marked temporal point process."""

from dataclasses import dataclass

import numpy as np

from rnnlab.argument_validation import ArgumentError, check_range, validate_tokens
from rnnlab.model.heads import Head
from rnnlab.model.masks import Batch
from rnnlab.model.part_interface import ForwardContext
from rnnlab.model.sequence_model import Model
from rnnlab.types import Array, Params, State


@dataclass(frozen=True)
class NextEvent(Head):
    """The next event's inter-event time and mark, with targets (steps, B, 2) in that order.

    The K outputs are a and w of the intensity exp(a + w τ), and then a logit for each mark.
    An event is two targets, so the mean loss is half of the loss per event.
    """

    time_output_count = 2  # the outputs that parameterise the intensity
    loss_functions = ("wait_loss", "softmax_cross_entropy")

    def check_configuration(self) -> None:
        check_range(
            "K",
            self.K,
            self.time_output_count + 1,
            hint=f"Give {self.time_output_count} for the event time plus the number of marks.",
        )

    def get_target_shape(self, ys: Array) -> tuple[int, ...]:
        return (2,)

    def compute_loss(
        self, context: ForwardContext, outputs: Array, ys: Array
    ) -> tuple[float, Array]:
        intervals, marks = ys[..., 0].astype(float), ys[..., 1].astype(int)
        if (intervals < 0).any() or (marks != ys[..., 1]).any():
            raise ArgumentError(
                "ys", "must hold an inter-event time of at least 0, and then an integer mark."
            )
        validate_tokens("ys", marks, self.K - self.time_output_count)
        time_outputs, logits = np.split(outputs, [self.time_output_count], axis=-1)
        # float32 has too few digits for the differences of exponentials in the time loss.
        time_loss, dtime = self.compute_time_loss(context, time_outputs.astype(float), intervals)
        mark_loss, dlogits = context["softmax_cross_entropy"](logits, marks)
        return time_loss + mark_loss, np.concatenate([dtime, dlogits], -1).astype(outputs.dtype)

    def compute_time_loss(
        self, context: ForwardContext, outputs: Array, intervals: Array
    ) -> tuple[float, Array]:
        """Return the loss of the inter-event times `intervals`, and its gradient at `outputs`."""
        loss, *gradients = context["wait_loss"](outputs[..., 0], outputs[..., 1], intervals)
        return loss, np.stack(gradients, axis=-1)


class OneSlope(Model):
    """A model with a `NextEvent` head whose w is one number for all histories, as Du et al.'s is.

    That row of V is initialised to zero and gets no gradient, so w is the bias c[1].
    """

    head_type = NextEvent

    def create_params(self, rng: "np.random.Generator") -> Params:
        params = super().create_params(rng)
        params["V"][1] = 0
        return params

    def gradients(
        self, params: Params, xs: Batch, ys: Batch, state: State | None = None
    ) -> tuple[float, Params, State]:
        loss, dparams, state = super().gradients(params, xs, ys, state)
        dparams["V"][1] = 0
        return loss, dparams, state
