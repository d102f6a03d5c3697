"""The one training loop, for the book's experiments and for yours."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rnnlab import browser
from rnnlab.argument_validation import ArgumentError, check_range
from rnnlab.model import masks, trainable
from rnnlab.model.abstract_model import check_params_type
from rnnlab.training import argument_checks as checks
from rnnlab.training.optimizers import rmsprop
from rnnlab.training.progress import ProgressLine
from rnnlab.types import Function, Params

_OMITTED: Any = object()  # unlike clip=None, which disables clipping on purpose


@dataclass(repr=False)
class Run:
    """The result of `train`. Losses and gradients are means over the targets of a batch."""

    params: Params  # after the last update
    best: Params  # those with the lowest validation loss; with no `validate`, the last
    losses: list[float] = field(default_factory=list)  # before each update
    norms: list[float] = field(default_factory=list)  # gradient norms, as `clip` reported them
    validation: dict[int, float] = field(default_factory=dict)  # by the number of updates made
    best_step: int = 0  # the number of updates that produced `best`
    diverged: bool = False
    interrupted: bool = False

    def __repr__(self) -> str:
        if not self.losses:
            return "No updates were made."
        last = np.mean(self.losses[-max(1, len(self.losses) // 20) :])
        return f"Training loss {self.losses[0]:.4g} -> {last:.4g} in {len(self.losses)} updates."


def train(
    gradients: Callable[..., tuple[float, Params, object]],
    params: Params,
    batches: Iterable[tuple[masks.Batch, masks.Batch]],
    *,
    steps: int,
    rate: float,
    optimiser: Callable[..., tuple[Params, object]] = rmsprop,
    anneal: bool = True,
    clip: Callable[[Params, float], tuple[Params, float]] | None = _OMITTED,
    max_norm: float | None = None,
    penalty: Callable[[Params], tuple[float, Params]] | None = None,
    carry_state: bool = False,
    validate: Callable[[Params], float] | None = None,
    every: int = 50,
    stop_below: float = -np.inf,
    patience: float = np.inf,
    keep: Callable[[Params], object] | None = None,
) -> Run:
    """Make up to `steps` updates, one for each batch (xs, ys). `params` itself is not modified.

    gradients    gradients(params, xs, ys, state) -> summed loss, dparams, state; see `Model`.
                 A parameter that gets no gradient is not updated.
    rate         the learning rate
    optimiser    optimiser(params, grads, memory, rate) -> params, memory
    anneal       decay the learning rate linearly to zero over the last third of the steps
    clip         clip(grads, max_norm) -> grads, norm; `max_norm` is 1 by default
    penalty      penalty(params) -> a term to add to the mean loss, and its gradient;
                 `Run.losses` omits the term
    carry_state  start each batch from the previous batch's final state, not from None
    validate     validate(params) -> a validation loss, computed at the start, after `every`
                 updates and at the end; training stops once it is under `stop_below`, or has
                 failed to improve `patience` times in a row
    keep         keep(params) is called with each new best parameters, to save them

    If training is interrupted or diverges, this prints a message and returns the run so far.
    In a browser it makes only a fraction of the updates; see `rnnlab.browser`.
    """
    check_range("steps", steps, 0, is_integer=True)
    check_range("rate", rate, 0)
    check_range("patience", patience, 1)
    if validate:
        check_range("every", every, 1)
    else:
        checks.check_unused_options(
            "`validate`, which gives the validation loss",
            keep=keep,
            patience=patience < np.inf,
            stop_below=stop_below > -np.inf,
        )
    if clip is _OMITTED:
        checks.check_unused_options(
            "`clip`. Pass clip=my.clip_by_global_norm", max_norm=max_norm is not None
        )
        clip = None
    check_range("max_norm", max_norm := 1.0 if max_norm is None else max_norm, 0)
    checks.check_callbacks(
        gradients=gradients,
        optimiser=optimiser,
        clip=clip,
        penalty=penalty,
        validate=validate,
        keep=keep,
    )
    check_params_type(params)
    checks.check_batches(batches)

    trainable.start_run()
    requested_steps, steps = steps, browser.limit_steps(steps)
    run, memory, state, progress = Run(params, params), None, None, ProgressLine(steps)
    if steps < requested_steps:
        run.validation = browser.ShortenedValidation(requested_steps, steps)

    def call_callback(name: str, callback: Function, *args: object) -> Any:
        with np.errstate(all="ignore"):  # divergence is reported once, after the loop
            result = callback(*args)
        if not run.losses:
            checks.check_callback_result(name, result, params)
        return result

    try:
        if validate:
            _record_validation(run, validate, keep)
        for step, batch in zip(range(steps), batches):
            xs, ys = checks.unpack_batch(step, batch)
            with np.errstate(all="ignore"), trainable.collect_loss_reports() as reports:
                result = gradients(run.params, xs, ys, state if carry_state else None)
            if step == 0:
                checks.check_first_gradients(result, params, carry_state)
            loss, grads, state = result
            if not (np.isfinite(loss) and all(np.isfinite(g).all() for g in grads.values())):
                run.diverged = True
                break

            target_count = trainable.count_targets(loss, reports, xs, ys)
            grads = {name: grad / target_count for name, grad in grads.items()}
            if penalty:
                _, dpenalty = call_callback("penalty", penalty, run.params)
                grads = {name: grad + dpenalty.get(name, 0) for name, grad in grads.items()}
            if clip:
                grads, norm = call_callback("clip", clip, grads, max_norm)
                run.norms.append(float(norm))

            current_rate = float(rate) * (min(1.0, 3 * (1 - step / steps)) if anneal else 1.0)
            # An optimiser that works in place must not modify `params` or `run.best`.
            copies = {name: np.copy(run.params[name]) for name in grads}
            updated, memory = call_callback(
                "optimiser", optimiser, copies, grads, memory, current_rate
            )
            run.params = run.params | updated
            run.losses.append(float(loss) / target_count)
            progress.show(run.losses, run.validation)

            if validate and ((step + 1) % every == 0 or step + 1 == steps):
                validation_loss = _record_validation(run, validate, keep)
                stale_count = sum(index > run.best_step for index in run.validation)
                if validation_loss < stop_below or stale_count >= patience:
                    break
        else:
            _report_exhausted_batches(len(run.losses), steps)
        if run.losses and not all(np.isfinite(run.params[name]).all() for name in updated):
            run.diverged = True  # in the last update, which no further loss reveals
        if validate and not run.diverged and len(run.losses) not in run.validation:
            _record_validation(run, validate, keep)  # the batches ran out
    except KeyboardInterrupt:
        run.interrupted = True
    finally:
        progress.clear()
    if not validate:
        run.best, run.best_step = run.params, len(run.losses)
    _print_warnings(run, is_clipped=bool(clip))
    return run


def _record_validation(
    run: Run, validate: Callable[[Params], float], keep: Callable[[Params], object] | None
) -> float:
    """Return the validation loss of `run.params`, after recording it and any new best in `run`."""
    step, best_loss = len(run.losses), np.fmin(run.validation.get(run.best_step, np.inf), np.inf)
    with np.errstate(all="ignore"):
        loss = run.validation[step] = checks.to_validation_loss(validate(run.params))
    if loss < best_loss:  # fmin replaces a NaN, which no loss would be less than
        run.best, run.best_step = run.params, step
        if keep and step:  # an untrained model must not replace a saved one
            keep(run.best)
    return loss


def _report_exhausted_batches(update_count: int, steps: int) -> None:
    if steps and not update_count:
        raise ArgumentError(
            "batches",
            "yielded nothing. An iterator that an earlier run exhausted must be created again.",
        )
    if update_count < steps:
        print(f"`batches` ran out after {update_count} of {steps} updates.")


def _print_warnings(run: Run, is_clipped: bool) -> None:
    if run.diverged:
        advice = "Lower the learning rate" + ("." if is_clipped else ", or clip the gradient.")
        print(f"Training diverged at update {len(run.losses) + 1}. {advice}")
    if run.losses and run.validation and np.isnan(list(run.validation.values())).all():
        print("`validate` returned NaN every time, so the run's .best is the untrained `params`.")
    if run.interrupted:
        print(f"Interrupted. The run's .best holds the parameters after {run.best_step} updates.")
