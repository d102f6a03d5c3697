"""Register a cell's forward and backward tasks, with the cases that all cells share."""

from collections.abc import Callable

from rnnlab import Params, Step, StepBackward
from rnnref.tasks.spec import BackwardSpec, Cases, CaseSampler, Exercise

CellParams = Callable[[CaseSampler], Params]


def register_cell_tasks(
    exercise: Exercise,
    forward: tuple[Step, float],
    backward: tuple[StepBackward, float],
    sample_params: CellParams,
    part_count: int,
    order: str,
    gates: dict[str, str],
) -> None:
    """Register both tasks of a gated cell. `forward` and `backward` are functions with points."""
    register_step_task(exercise, *forward, sample_params, part_count, order)
    register_step_backward_task(exercise, forward[0], *backward, sample_params, part_count, gates)


def register_step_task(
    exercise: Exercise,
    step: Step,
    points: float,
    sample_params: CellParams,
    part_count: int = 1,
    order: str = "",
) -> None:
    """Register the task of a cell's `step`, whose state has `part_count` arrays.

    `order` names the cache's fields in the order in which the step computes them.
    """
    cache_paths = [f"cache.{field}" for field in order.split()]

    @exercise.task(
        step,
        points,
        "state, cache",
        order=(*cache_paths, *(f"state[{k}]" for k in reversed(range(part_count)))),
    )
    def generate_cases(d: CaseSampler) -> Cases:
        yield "a batch", (sample_params(d), d.normal(d.B, d.D), d.state(part_count))
        yield "a batch of one", (sample_params(d), d.normal(1, d.D), d.state(part_count, B=1))
        large_state = d.state(part_count, scale=3)
        yield (
            "large inputs and states",
            (sample_params(d), d.normal(d.B, d.D, scale=3), large_state),
        )


def register_step_backward_task(
    exercise: Exercise,
    step: Step,
    step_backward: StepBackward,
    points: float,
    sample_params: CellParams,
    part_count: int = 1,
    gates: dict[str, str] | None = None,
) -> None:
    """Register the task of `step_backward`, which differentiates `step`.

    `gates` names the row blocks of its parameters, as in `OutputLayout`.
    """

    @exercise.task(
        step_backward,
        points,
        "dparams, dx, dstate_prev",
        BackwardSpec(
            step,
            {"dparams": "params", "dx": "x", "dstate_prev": "state"},
            lambda params, cache, dstate: (
                (params, cache.x, tuple(cache[1 : 1 + part_count])),
                (dstate, None),
            ),
        ),
        # A bias's gradient is its pre-activation's, summed, so a gate's error shows there first.
        order=("dparams['b']",),
        gates=gates or {},
    )
    def generate_cases(d: CaseSampler) -> Cases:
        for title, B, scale in [
            ("a batch", d.B, 1),
            ("a batch of one", 1, 1),
            ("a large upstream gradient", d.B, 100),
            ("a tiny upstream gradient", d.B, 1e-12),
        ]:
            params = sample_params(d)
            _, cache = step(params, d.normal(B, d.D), d.state(part_count, B))
            yield title, (params, cache, d.state(part_count, B, scale))
