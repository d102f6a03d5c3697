"""The runs of toy cells that test `scan`, `bptt` and other tasks that take a cell."""

from collections.abc import Iterator
from typing import NamedTuple

from rnnlab import Array, Cache, Params, State, Step, StepBackward, toy
from rnnref.functional.bptt import scan
from rnnref.tasks.spec import CaseSampler


class ToyRun(NamedTuple):
    """A toy cell with the arguments for running it over a sequence."""

    title: str
    step: Step
    step_backward: StepBackward
    params: Params
    xs: Array
    state0: State

    @property
    def caches(self) -> list[Cache]:
        """The cache of each step."""
        return scan(self.step, self.params, self.xs, self.state0)[2]


def generate_toy_runs(d: CaseSampler) -> Iterator[ToyRun]:
    """Yield runs with states of one and two parts, of one step and of 50 steps."""

    def make_pendulum_run(title: str, T: int, B: int) -> ToyRun:
        pull = d.rng.uniform(0.1, 0.3, d.H)
        params = {"drag": d.near_one(), "pull": pull, "push": d.normal(d.D, scale=0.1)}
        return ToyRun(
            title,
            toy.pendulum_step,
            toy.pendulum_step_backward,
            params,
            d.normal(T, B, d.D),
            d.state(2, B),
        )

    def make_leaky_run(title: str, T: int) -> ToyRun:
        return ToyRun(
            title,
            toy.leaky_step,
            toy.leaky_step_backward,
            {"keep": d.near_one()},
            d.normal(T, d.B, d.D),
            d.state(1),
        )

    yield make_pendulum_run("a cell whose state has two parts", d.T, d.B)
    yield make_leaky_run("a cell whose state has one part", d.T)
    yield make_pendulum_run("one step of one sequence", 1, 1)
    yield make_leaky_run("50 steps", 50)


def make_three_part_run(d: CaseSampler, widths: tuple[int, int, int]) -> ToyRun:
    """Return a run of `toy.cascade_step` with a (B, width) state part for each of `widths`."""
    title = "a state of three parts" + " of different widths" * (len(set(widths)) > 1)
    params, state0 = {"decay": d.rng.uniform(0.5, 0.9, 3)}, d.draw_state(d.B, widths)
    return ToyRun(
        title, toy.cascade_step, toy.cascade_step_backward, params, d.normal(d.T, d.B, d.D), state0
    )
