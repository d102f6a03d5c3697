"""Chapter 12: two simulated point processes, and an event head whose intensity has a floor."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rnnlab import Array, Cache, NextEvent, Params, State, sigmoid
from rnnlab.data.events import Events
from rnnlab.model.part_interface import ForwardContext
from studies import Functions

# The self-exciting process. Each event adds its mark's jump to the intensity.
BASE_INTENSITY, DECAY_RATE, JUMPS, MARK_1_PROBABILITY = 0.3, 3.0, np.array([1.0, 6.5]), 0.2
# The self-correcting process. Each event subtracts its mark's release from the stress.
LOADING_RATE, RELEASES = 2.0, np.array([1.0, 3.0])


@dataclass(frozen=True)
class FlooredEvent(NextEvent):
    """The intensity exp(a + w τ) + μ. The outputs are a, ln(-w) and ln μ, then the logits."""

    time_output_count = 3

    def compute_time_loss(
        self, context: ForwardContext, outputs: Array, waits: Array
    ) -> tuple[float, Array]:
        """Return the negative log-likelihood of `waits`, and its gradient at `outputs`."""
        a, a_w, a_mu = np.moveaxis(outputs, -1, 0)
        w, floor_integral = -np.exp(a_w), np.exp(a_mu) * waits
        loss, da, dw = context["wait_loss"](a, w, waits)
        log_odds = a_mu - a - w * waits
        fraction = sigmoid(log_odds)  # of the intensity at the event that comes from the floor
        loss += np.sum(floor_integral - np.logaddexp(0, log_odds))
        doutputs = [da + fraction, (dw + fraction * waits) * w, floor_integral - fraction]
        return float(loss), np.stack(doutputs, -1)


def compute_losses(
    head: NextEvent, outputs: Array, ys: Array, *, using: Functions
) -> dict[str, float]:
    """Return the mean losses of `head` for the inter-event time and for the mark."""
    context, outputs = ForwardContext(using), outputs.astype(float)
    time_outputs, waits = outputs[..., : head.time_output_count], ys[..., 0]
    time_loss = head.compute_time_loss(context, time_outputs, waits)[0]
    mark_loss = head.compute_loss(context, outputs, ys)[0] - time_loss
    return {"wait": time_loss / waits.size, "mark": mark_loss / waits.size}


def _step_exciting(using: Functions, params: Params, u: Array, state: State) -> tuple[State, Cache]:
    """Sample the next event as the earlier of the base intensity's and the excitation's."""
    (excitation,) = state
    a, ones = np.log(excitation), np.ones_like(excitation)
    wait = np.minimum(
        using.sample_wait(a, -DECAY_RATE * ones, u[:, 0], np.inf),
        using.sample_wait(np.log(BASE_INTENSITY) * ones, 0 * ones, u[:, 1], np.inf),
    )
    mark = (u[:, 2] < MARK_1_PROBABILITY).astype(int)
    constants = np.log([DECAY_RATE, BASE_INTENSITY, 1 - MARK_1_PROBABILITY, MARK_1_PROBABILITY])
    outputs = np.column_stack([a, np.outer(ones, constants)])
    return (excitation * np.exp(-DECAY_RATE * wait) + JUMPS[mark],), (wait, mark, outputs)


def _step_correcting(
    using: Functions, params: Params, u: Array, state: State
) -> tuple[State, Cache]:
    """Sample the next event. The log intensity is the stress, and high stress favours mark 1."""
    (stress,) = state
    w = np.full_like(stress, LOADING_RATE)
    wait = using.sample_wait(stress, w, u[:, 0], np.inf)
    mark = (u[:, 2] < sigmoid(stress + 1)).astype(int)
    outputs = np.column_stack([stress, w, 0 * w, stress + 1])
    return (stress + LOADING_RATE * wait - RELEASES[mark],), (wait, mark, outputs)


def simulate_process(
    name: str, T: int = 500, B: int = 60, *, using: Functions
) -> tuple[Events, NextEvent, Array]:
    """Simulate B streams of T events. `name` is "exciting" or "correcting".

    Returns the events, split 60/20/20, a head, and the head's outputs (T - 1, B, K) that give the
    true distribution of each next event.
    """
    step, head = {
        "exciting": (_step_exciting, FlooredEvent(5)),
        "correcting": (_step_correcting, NextEvent(4)),
    }[name]
    noise = np.random.default_rng(0).random((T, B, 3))
    samples = using.scan(partial(step, using), {}, noise, (np.ones(B),))[2]
    waits, marks, outputs = map(np.stack, zip(*samples))
    return Events(waits.cumsum(axis=0), marks, (3 * T // 5, 4 * T // 5)), head, outputs[1:]
