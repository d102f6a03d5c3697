"""A task's cases and metadata, and the loader of the public ones in `rnnlab/cases/`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rnnlab import array_codec
from rnnlab.checks.fingerprint import Fingerprint
from rnnlab.errors import RnnlabError
from rnnlab.pytree import Tree
from rnnlab.types import Array

CASES_DIRECTORY = Path(__file__).parents[1] / "cases"


class Case(NamedTuple):
    """The arguments of one call by name, and the reference's result."""

    title: str
    args: dict[str, Tree]
    expected: Tree


class GradientCheckSpec(NamedTuple):
    """How to check the first case of a backward task numerically."""

    forward_task: str  # the task that it differentiates
    inputs: dict[str, Tree]  # the forward task's arguments
    upstream: Tree  # the gradient with respect to the forward task's outputs
    input_paths: dict[str, str]  # path of each gradient -> path of its forward input
    derivatives: dict[str, tuple[Array, float]]  # `measure_derivatives` of the reference


class Axis(NamedTuple):
    """The meaning of an output's first axis."""

    label: str = "step"
    start: int = 1  # the number that the book gives to index 0
    is_backward: bool = False  # the last index is computed first


class OutputLayout(NamedTuple):
    """What error localization needs to know of a task's outputs."""

    order: tuple[str, ...] = ()  # paths in order of computation; the rest follow as returned
    gates: Mapping[str, str] = {}  # the row blocks of U, W and b: letter -> name
    steps: Mapping[str, Axis] = {}  # the outputs that have a time axis


class MistakeFingerprint(NamedTuple):
    """A catalogued mistake as students get it, without its edits to the reference."""

    id: str
    title: str
    hint: str
    fingerprint: Fingerprint


class Task(NamedTuple):
    """One graded function, with a set of cases."""

    name: str
    assignment: str
    points: float
    output_names: list[str]
    cases: list[Case]
    layout: OutputLayout
    gradient_check: GradientCheckSpec | None = None
    mistakes: tuple[MistakeFingerprint, ...] = ()

    def has_all_outputs(self, result: object) -> bool:
        """Return whether `result` holds one value for each of `output_names`."""
        if len(self.output_names) == 1:
            return result is not None
        return isinstance(result, tuple | list) and len(result) == len(self.output_names)

    def name_outputs(self, result: Tree) -> dict[str, Tree]:
        """Return the outputs in `result` by name."""
        return dict(zip(self.output_names, result if len(self.output_names) > 1 else [result]))


# The case files are generated together with this code, so class names can serve as their tags.
RECORD_TYPES = {
    record_type.__name__: record_type
    for record_type in (Case, GradientCheckSpec, Axis, OutputLayout, MistakeFingerprint, Task)
}


@cache
def load_task(name: str) -> Task:
    """Return the task `name` with its public cases. Raises RnnlabError if there is none."""
    if name not in {path.stem for path in CASES_DIRECTORY.glob("*.json")}:
        raise RnnlabError(f"There is no task called {name!r}. Give the function's name, in quotes.")
    return array_codec.loads((CASES_DIRECTORY / f"{name}.json").read_bytes(), RECORD_TYPES)
