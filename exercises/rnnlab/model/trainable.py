"""The interface between a model and `train`: the protocol, target counts and run boundaries."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeAlias, runtime_checkable

from rnnlab.model.masks import Batch, Masked, count_unmasked, select_targets
from rnnlab.types import Array, Params, State

LossReport: TypeAlias = tuple[float, int]  # a summed loss, and the number of its targets

run_index = 0  # tells `rnnlab.save` whether an existing file belongs to an earlier training run
_reports: ContextVar[list[LossReport] | None] = ContextVar("reports", default=None)


@runtime_checkable
class Trainable(Protocol):
    """What every model offers: a Network, Model, EncoderDecoder, Captioner or Answerer."""

    def predict(self, params: Params, xs: Array, /) -> Array:
        """Return the readout's outputs for the inputs `xs`, with no dropout."""

    def mean_loss(self, params: Params, xs: Array, ys: Array, /) -> float:
        """Return the mean loss over the targets `ys`, with no dropout and no penalty."""

    def gradients(
        self, params: Params, xs: Array, ys: Array, state: None = None, /
    ) -> tuple[float, Params, State | None]:
        """Return the summed training loss, its gradient and the final state, if there is one."""


def start_run() -> None:
    """Begin a new training run. `train` and a model's `init` call this."""
    global run_index
    run_index += 1


def report_loss(loss: float, target_count: int) -> float:
    """Return `loss`, and tell a running `train` that it is a sum over `target_count` targets.

    The count is not attached to the loss, since a wrapper's arithmetic would remove it.
    """
    if (reports := _reports.get()) is not None:
        reports.append((float(loss), target_count))
    return float(loss)


@contextmanager
def collect_loss_reports() -> Iterator[list[LossReport]]:
    """Yield a list that receives the arguments of each `report_loss` call in the block."""
    token = _reports.set(reports := list[LossReport]())
    try:
        yield reports
    finally:
        _reports.reset(token)


def count_targets(loss: float, reports: list[LossReport], xs: Batch, ys: Batch) -> int:
    """Return the divisor of the summed `loss` of the batch `xs`, `ys`.

    A loss that comes from one of `reports` has that report's count. One that combines several
    counts the batch's targets as a model does. With no report, Masked targets count by their own
    mask, and plain ones by the inputs'.
    """
    if len(reports) == 1:
        return reports[0][1]
    counts_by_loss = dict(reports)
    # A sum of calls also equals one call's loss if the others are 0.
    if float(loss) in counts_by_loss and loss != sum(term for term, _ in reports):
        return counts_by_loss[float(loss)]
    if isinstance(ys, Masked):
        return count_unmasked(select_targets(ys, xs if reports else None))
    is_padded = isinstance(xs, Masked) and ys.ndim > 1
    return count_unmasked(select_targets(ys, xs)) if is_padded else ys.size
