"""A gradient check for any function, by central differences along a few random directions.

It costs six calls for each array, whatever its size, and it returns a report, not a gradient.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from rnnlab.checks import comparison
from rnnlab.checks.execution import Failure, FailureKind, capture_exception, format_failure
from rnnlab.errors import RnnlabError
from rnnlab.pytree import CONTAINER_TYPES, Tree, flatten_tree, list_children, rebuild_sequence
from rnnlab.types import Array

DIRECTION_COUNT = 3
STEP_SIZE = 1e-5
TOLERANCE = 1e-5

# By path: an array's directional derivatives, and a bound on their rounding error.
Derivatives = dict[str, tuple[Array, float]]


@dataclass(frozen=True, repr=False)
class GradientReport:
    """True when every gradient agrees. Print it, or end a cell with it, to see the table."""

    errors: dict[str, float] = field(default_factory=dict)  # the relative error of each gradient
    wrong: tuple[str, ...] = ()
    unmeasured: tuple[str, ...] = ()  # their disagreement is within the rounding error
    problem: str = ""  # why the check could not run

    def __bool__(self) -> bool:
        return not (self.wrong or self.unmeasured or self.problem)

    def __repr__(self) -> str:
        if self.problem:
            return f"The gradient check could not run. {self.problem}"
        width = max(map(len, [*self.errors, "gradient of"]))
        labels = dict.fromkeys(self.wrong, "WRONG")
        labels |= dict.fromkeys(self.unmeasured, "too small to measure")
        rows = [
            f"{path:{width}}  {error:<7.1e}  {labels.get(path, 'ok')}"
            for path, error in self.errors.items()
        ]
        return "\n".join([f"{'gradient of':{width}}  relative error", *rows])


def gradcheck(
    function: Callable[..., Tree],
    inputs: dict[str, Tree],
    gradients: dict[str, Tree],
    upstream: Tree = None,
) -> GradientReport:
    """Compare the gradients that you derived with numerical derivatives of `function(**inputs)`.

    inputs      the function's arguments by name: arrays, or dicts and tuples of arrays
    gradients   your gradient for each argument to be checked, under the same name
    upstream    the gradient with respect to the function's result, nested as the result is, with
                None for parts that the loss ignores, such as a cache. Leave it out when the
                result, or its first item, is the loss.

        gradcheck(lambda x: np.sum(x**3), {"x": x}, {"x": 3 * x**2})
    """
    try:
        flat_gradients = _validate_gradients(inputs, gradients)
        derivatives = measure_derivatives(function, inputs, list(flat_gradients), upstream)
        return compare_derivatives(derivatives, flat_gradients)
    except RnnlabError as error:
        return GradientReport(problem=str(error))


def measure_derivatives(
    function: Callable[..., Tree], inputs: dict[str, Tree], paths: list[str], upstream: Tree
) -> Derivatives:
    """Measure the loss's directional derivatives with respect to the `inputs` at `paths`.

    `function` and `upstream` define the loss, as in `gradcheck`.
    """
    derivatives, leaves = {}, flatten_tree(inputs)
    arrays = {path: np.asarray(leaves[path], dtype=float) for path in paths}
    for path, directions in _generate_directions(arrays).items():
        differences, magnitude = [], 0.0
        for step in STEP_SIZE * directions:
            above, below = (
                _compute_loss_terms(_call_with(function, inputs, leaves | {path: value}), upstream)
                for value in (arrays[path] + step, arrays[path] - step)
            )
            differences.append((above - below).sum() / (2 * STEP_SIZE))
            magnitude = max(magnitude, float(np.linalg.norm(above)))
        rounding_error = float(4 * np.finfo(float).eps * magnitude / STEP_SIZE)
        derivatives[path] = np.array(differences), rounding_error
    return derivatives


def compare_derivatives(derivatives: Derivatives, gradients: dict[str, Array]) -> GradientReport:
    """Compare the measured `derivatives` with those that `gradients` predict, path by path."""
    errors, wrong, unmeasured = {}, list[str](), list[str]()
    arrays = {path: np.asarray(gradients[path], dtype=float) for path in derivatives}
    for path, directions in _generate_directions(arrays).items():
        measured, rounding_error = derivatives[path]
        predicted = np.array([(arrays[path] * direction).sum() for direction in directions])
        errors[path] = comparison.relative_error(predicted, measured)
        if errors[path] > TOLERANCE:
            is_rounding = np.abs(predicted - measured).max() <= rounding_error
            (unmeasured if is_rounding else wrong).append(path)
    return GradientReport(errors, tuple(wrong), tuple(unmeasured))


def _generate_directions(arrays: dict[str, Array]) -> dict[str, Array]:
    """Return `DIRECTION_COUNT` unit vectors for each of `arrays`, by its shape alone."""
    max_size = max((array.size for array in arrays.values()), default=0)
    # RandomState's stream never changes, so shipped derivatives hold for every version of NumPy.
    stream, directions = np.random.RandomState(0).standard_normal(DIRECTION_COUNT * max_size), {}
    for path, array in arrays.items():
        samples = stream[: DIRECTION_COUNT * array.size].reshape(DIRECTION_COUNT, *array.shape)
        directions[path] = np.array([sample / np.linalg.norm(sample) for sample in samples])
    return directions


def _validate_gradients(inputs: object, gradients: object) -> dict[str, Array]:
    """Return `gradients` by path. Raises RnnlabError unless each fits a valid one of `inputs`."""
    if not (isinstance(inputs, dict) and isinstance(gradients, dict) and gradients):
        raise RnnlabError('Give inputs and gradients as dicts by argument name, such as {"x": x}.')
    leaves, flat_gradients = flatten_tree(inputs), flatten_tree(gradients)
    for path, gradient in flat_gradients.items():
        if path not in leaves:
            raise RnnlabError(
                f"The gradient of {path} is {comparison.describe_value(gradient)}; "
                f"the inputs are {', '.join(leaves)}."
            )
        arrays = {f"The input {path}": leaves[path], f"The gradient of {path}": gradient}
        _validate_arrays(arrays, np.shape(leaves[path]))
    return flat_gradients


def _validate_arrays(arrays: dict[str, Tree], shape: tuple[int, ...], advice: str = "") -> None:
    """Raise RnnlabError, ending with `advice`, unless all `arrays` are finite and have `shape`."""
    for label, array in arrays.items():
        if mismatch := comparison.find_mismatch(label, array, np.zeros(shape)):
            raise RnnlabError(comparison.format_mismatch(mismatch) + advice)


def _call_with(function: Callable[..., Tree], template: Tree, leaves: dict[str, Tree]) -> Tree:
    """Call `function` with copies of `leaves`, nested as in `template`."""
    kwargs = _unflatten_tree(template, iter(leaves.values()))
    try:
        result = function(**kwargs)
    except Exception as error:
        raise RnnlabError(format_failure(capture_exception(error))) from None
    if path := comparison.find_modified_input(leaves, kwargs):
        raise RnnlabError(format_failure(Failure(FailureKind.INPUT_MODIFIED, name=path)))
    return result


def _unflatten_tree(template: Tree, leaves: Iterator[Tree]) -> Tree:
    if isinstance(template, dict):
        return {key: _unflatten_tree(child, leaves) for key, child in template.items()}
    if isinstance(template, tuple | list):
        return rebuild_sequence(template, [_unflatten_tree(child, leaves) for child in template])
    leaf = next(leaves)
    return leaf.copy() if isinstance(leaf, np.ndarray) else leaf


def _compute_loss_terms(result: Tree, upstream: Tree) -> Array:
    """Return the terms that sum to the loss. Differencing before summing loses fewer digits."""
    if upstream is not None:
        return np.concatenate([np.zeros(0), *_weight_outputs("result", result, upstream)])
    loss = result[0] if isinstance(result, tuple) else result
    is_array = isinstance(loss, list | tuple) or (isinstance(loss, np.ndarray) and loss.ndim > 0)
    advice = " For an array, pass its gradient as `upstream`." if is_array else ""
    _validate_arrays({"The result": loss}, (), advice)
    return np.array([loss], dtype=float)


def _weight_outputs(path: str, output: Tree, upstream: Tree) -> Iterator[Array]:
    """Yield each array of `output` times its `upstream` gradient. The rest are not inspected."""
    if isinstance(upstream, CONTAINER_TYPES):
        outputs = dict(list_children(output, path)) if isinstance(output, CONTAINER_TYPES) else {}
        for child_path, gradient in list_children(upstream, path):
            if gradient is not None:
                yield from _weight_outputs(child_path, outputs.get(child_path, ()), gradient)
    elif isinstance(output, CONTAINER_TYPES):
        raise RnnlabError(f"`upstream` has a gradient for {path}, but the function returns none.")
    else:
        arrays = {f"The {path}": output, f"The upstream gradient of {path}": upstream}
        _validate_arrays(arrays, np.shape(output))
        yield np.ravel(upstream * output)
