"""Verifying that a saved custom Cell is loaded with the step function that it was saved with.

A file holds only the function's name, which another function may also have. So it also holds a
fingerprint: the function's output for fixed inputs.
"""

import numpy as np

from rnnlab.checkpoint.schema import CellRecord
from rnnlab.checkpoint.serialization import UnsavableError, get_function_name
from rnnlab.errors import RnnlabError
from rnnlab.model.abstract_model import BaseModel, iterate_components, list_custom_layers
from rnnlab.model.cell_probes import try_step
from rnnlab.model.part_interface import ForwardContext
from rnnlab.model.recurrent import CELLS, Recurrent
from rnnlab.types import Array, Params, Step

_ROW_SCALES = np.array([[0.1], [1.0], [30.0]])  # so that saturation and clipping both show
_SAMPLES_PER_ROW = 8


class FingerprintMismatchError(RnnlabError):
    """A step function in `using` differs from the one that the model was saved with."""


def record_fingerprints(model: BaseModel, params: Params) -> list[CellRecord | None]:
    """Return a record for each layer with a custom Cell, or None where it has no fingerprint."""
    return [_record_layer(model, layer, params) for layer in list_custom_layers(model)]


def verify_fingerprints(model: BaseModel, records: list[CellRecord | None]) -> None:
    """Raise an RnnlabError unless `model.using` has the step functions that `records` describes."""
    for layer, record in zip(list_custom_layers(model), records):
        name = layer.cell_spec.step
        if record and not _has_fingerprint(
            layer, ForwardContext(model.using)[name], record["D"], record["fingerprint"]
        ):
            raise FingerprintMismatchError(
                f"its Cell was saved with a function {name} that gives other results than the "
                f"{name} in `using`. Set the original before loading: my.{name} = {name}."
            )


def _record_layer(model: BaseModel, layer: Recurrent, params: Params) -> CellRecord | None:
    find_function = ForwardContext(model.using).find_function
    name, step = get_function_name(layer.cell_spec.step), find_function(layer.cell_spec.step)
    if step is None:
        return None
    # A step function may need its own input width, which is that of one of the matrices U.
    widths = {np.shape(U)[-1] for key, U in params.items() if key.rpartition(".")[2] == "U"}
    D, fingerprint = 0, None
    for D in sorted(widths):
        if fingerprint := _compute_fingerprint(layer, step, D):
            break
    same_name_steps = [
        find_function(other.cell_spec.step)
        for other in iterate_components(model)
        if isinstance(other, Recurrent) and get_function_name(other.cell_spec.step) == name
    ]
    is_ambiguous = fingerprint is None and any(cell.step == name for cell in CELLS.values())
    if is_ambiguous or any(
        other is not step and not _has_fingerprint(layer, other, D, fingerprint)
        for other in same_name_steps
        if other is not None
    ):
        raise UnsavableError(
            f"This model cannot be saved: a file holds only the name {name}, which your Cell's "
            "step function shares with another. Give the function a name of its own."
        )
    return {"D": D, "fingerprint": fingerprint} if fingerprint else None


def _has_fingerprint(layer: Recurrent, step: Step, D: int, expected: list[float] | None) -> bool:
    actual = _compute_fingerprint(layer, step, D)
    if actual is None or expected is None or len(actual) != len(expected):
        return False
    return np.allclose(actual, expected, rtol=1e-4, atol=1e-5, equal_nan=True)


def _compute_fingerprint(layer: Recurrent, step: Step, D: int) -> list[float] | None:
    """Return samples of `step`'s output at `layer`'s sizes, or None if it fails or is random."""
    first, second = _sample_output(layer, step, D), _sample_output(layer, step, D)
    if first is None or second is None or not np.array_equal(first, second, equal_nan=True):
        return None
    return first.ravel().tolist()


def _sample_output(layer: Recurrent, step: Step, D: int) -> Array | None:
    """Saved models hold the result, so these inputs must never change."""
    template, H = layer.init(np.random.default_rng(0), D)
    params = {
        name: _create_pattern(array.shape, index) / np.sqrt(array.shape[-1] or 1)
        for index, (name, array) in enumerate(sorted(template.items()))
    }
    x = _ROW_SCALES * _create_pattern((3, D), -1)
    phases = range(-2, -2 - layer.cell_spec.state_parts, -1)
    state = tuple(_ROW_SCALES * _create_pattern((3, H), phase) for phase in phases)
    output = try_step(step, params, x, state)
    return None if output is None else output[..., :: -(-H // _SAMPLES_PER_ROW)]


def _create_pattern(shape: tuple[int, ...], phase: int) -> Array:
    """Return irregular values in [-1, 1]. A Generator's stream may change with NumPy's version."""
    return np.sin(np.arange(1, np.prod(shape) + 1) ** 1.5 + phase).reshape(shape)
