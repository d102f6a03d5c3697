"""How a task is declared, and how its declaration becomes cases with expected values.

An exercise's module imports all that it needs for its declarations from here.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from rnnlab.checks.execution import TaskFunction
from rnnlab.checks.task_cases import Axis, Case, GradientCheckSpec, OutputLayout, Task
from rnnlab.gradient_check import measure_derivatives
from rnnlab.pytree import Tree, copy_as_plain_data, flatten_tree
from rnnref.tasks.case_sampler import UPSTREAM_SCALES, CaseSampler, make_magnitude_sweep

__all__ = [
    "TASKS",
    "UPSTREAM_SCALES",
    "Arguments",
    "Axis",
    "BackwardSpec",
    "CaseSampler",
    "Cases",
    "Exercise",
    "ForwardCall",
    "TaskFunction",
    "TaskSpec",
    "Tree",
    "make_magnitude_sweep",
]

Arguments = tuple[Tree, ...]
Cases = Iterator[tuple[str, Arguments]]  # a title and positional arguments for each
CaseGenerator = Callable[[CaseSampler], Cases]
ForwardCall = tuple[Arguments, Tree]  # a forward task's arguments and upstream gradient


@dataclass(frozen=True)
class BackwardSpec:
    """Links a task that returns gradients to the forward task that it differentiates."""

    forward: TaskFunction
    input_names: dict[str, str]  # output of the task -> argument of `forward`
    # Takes the task's arguments. The default is for a loss, which is its own forward task.
    get_forward_call: Callable[..., ForwardCall] = lambda *args: (args, None)

    def build_gradient_check(self, task: Task) -> GradientCheckSpec:
        """Measure the derivatives of `forward` for the first case of `task`."""
        forward_args, upstream = self.get_forward_call(*task.cases[0].args.values())
        inputs = _bind_arguments(self.forward, forward_args)
        input_paths = {
            path: argument + path.removeprefix(output)
            for output, argument in self.input_names.items()
            for path in flatten_tree(task.name_outputs(task.cases[0].expected))
            if path == output or path.startswith(f"{output}[")
        }
        derivatives = measure_derivatives(self.forward, inputs, [*input_paths.values()], upstream)
        return GradientCheckSpec(self.forward.__name__, inputs, upstream, input_paths, derivatives)


@dataclass(frozen=True)
class TaskSpec:
    """A task's declaration. `function` is the reference, and gives the task its name."""

    function: TaskFunction
    assignment: str
    points: float
    output_names: list[str]
    generator: CaseGenerator
    backward: BackwardSpec | None
    layout: OutputLayout

    def compile_variant(self, source: str) -> TaskFunction:
        """Return the function defined by `source`, an edited copy of the reference's source."""
        namespace = dict(self.function.__globals__)
        exec(source, namespace)
        return namespace[self.function.__name__]

    def build_task(self, sampler: CaseSampler) -> Task:
        """Return the task with cases from `sampler`.

        Only the public cases get a gradient check, which is slow to build and affects no score.
        """
        function = self.function
        cases = [
            Case(title, _bind_arguments(function, args), copy_as_plain_data(function(*args)))
            for title, args in self.generator(sampler)
        ]
        task = Task(
            function.__name__, self.assignment, self.points, self.output_names, cases, self.layout
        )
        if self.backward and sampler.is_public:
            return task._replace(gradient_check=self.backward.build_gradient_check(task))
        return task


TASKS: dict[str, TaskSpec] = {}


@dataclass(frozen=True)
class Exercise:
    """A built-in assignment, in which tasks are declared."""

    name: str

    def task(
        self,
        function: TaskFunction,
        points: float,
        outputs: str,
        backward: BackwardSpec | None = None,
        *,
        order: tuple[str, ...] = (),
        gates: Mapping[str, str] = {},
        steps: Mapping[str, Axis] = {},
    ) -> Callable[[CaseGenerator], CaseGenerator]:
        """Return a decorator that registers `function` in `TASKS`, with the decorated generator.

        `outputs` names its outputs in order, separated by ", ". `order`, `gates` and `steps` are
        the fields of its `OutputLayout`.
        """

        def register_task(generator: CaseGenerator) -> CaseGenerator:
            layout = OutputLayout(order, gates, steps)
            TASKS[function.__name__] = TaskSpec(
                function, self.name, points, outputs.split(", "), generator, backward, layout
            )
            return generator

        return register_task


def _bind_arguments(function: TaskFunction, args: Arguments) -> dict[str, Tree]:
    return copy_as_plain_data(dict(inspect.signature(function).bind(*args).arguments))
