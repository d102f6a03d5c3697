"""The base class of every model that has `init`, and the checks of its sizes and parameters."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from rnnlab.argument_validation import ArgumentError, check_range
from rnnlab.errors import RnnlabError
from rnnlab.model.input_layers import Features
from rnnlab.model.part_interface import Component, ForwardContext
from rnnlab.model.recurrent import Cell, Recurrent
from rnnlab.model.trainable import start_run
from rnnlab.types import Function, FunctionNamespace, Params

Method = TypeVar("Method", bound=Callable[..., object])


class BaseModel(Component, ABC):
    """A `Trainable` dataclass whose fields are its parts, its sizes and `using`."""

    using: FunctionNamespace

    def init(self, rng: "np.random.Generator", dtype: DTypeLike = float) -> Params:
        """Check the configuration, and return initial parameters drawn from `rng`.

        The model computes in their `dtype`. float32 is faster, and too coarse for a gradient check.
        """
        if not isinstance(rng, np.random.Generator):
            raise ArgumentError("rng", f"is {rng!r}, but it must be np.random.default_rng(seed).")
        if np.dtype(dtype).kind != "f":
            raise ArgumentError(
                "dtype", f"is {np.dtype(dtype)}, but it must be float32 or float64."
            )
        for component in iterate_components(self):
            _check_sizes(component)
        self.check_configuration()
        start_run()
        return {name: value.astype(dtype) for name, value in self.create_params(rng).items()}

    @abstractmethod
    def create_params(self, rng: "np.random.Generator") -> Params:
        """Return initial parameters in float64, with no checks and no side effects."""

    def iterate_required_functions(self, is_padded: bool) -> Iterator[str | Function]:
        """Yield every function that the model and its parts declare, for a padded batch or not."""
        for component in iterate_components(self):
            yield from getattr(component, "required_functions", ())
            yield from getattr(component, "padding_functions", ()) if is_padded else ()

    def _create_context(self, params: Params, is_padded: bool = False) -> ForwardContext:
        return ForwardContext(
            self.using,
            dtype=np.result_type(np.float32, *params.values()),
            required_functions=self.iterate_required_functions(is_padded),
        )


def iterate_components(value: object) -> Iterator[object]:
    """Yield `value` if it is a model, part, head or Cell, and then all that it contains."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield value
        value = [getattr(value, f.name) for f in dataclasses.fields(value) if f.name != "using"]
    if isinstance(value, Sequence) and not isinstance(value, str):
        for item in value:
            yield from iterate_components(item)


def list_custom_layers(model: BaseModel) -> list[Recurrent]:
    """Return the layers of `model` that have a custom Cell."""
    components = iterate_components(model)
    return [c for c in components if isinstance(c, Recurrent) and isinstance(c.cell, Cell)]


def check_params_fit(model: BaseModel, params: Params) -> None:
    """Raise an ArgumentError if `params` lacks an array of `model`, or has it in another shape."""
    expected = model.create_params(np.random.default_rng(0))
    # A custom cell's functions may take other arrays than `init` creates.
    is_custom = bool(list_custom_layers(model))
    if is_custom and params.keys() - expected.keys():
        return
    for name, array in expected.items():
        if name not in params:
            raise ArgumentError(f"params[{name!r}]", "is missing, and this model needs it.")
        if not is_custom and (shape := np.shape(params[name])) != array.shape:
            raise ArgumentError(
                f"params[{name!r}]", f"has shape {shape}, but this model needs {array.shape}."
            )


def check_params_type(params: object) -> None:
    """Raise an ArgumentError unless `params` is a dict."""
    if not isinstance(params, dict):
        raise ArgumentError(
            "params",
            f"is of type {type(params).__name__}, but it must be a dict of arrays, such as "
            "model.init(rng) or run.best.",
        )


def check_floating_point(params: Params) -> None:
    """Raise an ArgumentError for an integer array in `params`, which truncates its gradient."""
    for name, value in params.items():
        if (dtype := np.asarray(value).dtype).kind != "f":
            raise ArgumentError(
                f"params[{name!r}]", f"has dtype {dtype}. Convert it with .astype(float)."
            )


def explain_wrong_params(method: Method) -> Method:
    """Decorate method(model, params, ...), so that a failure names a mismatch of the two."""

    @wraps(method)
    def call_method(self: BaseModel, params: Params, *args: object, **kwargs: object) -> object:
        check_params_type(params)
        try:
            return method(self, params, *args, **kwargs)
        except (LookupError, ValueError) as error:
            if not isinstance(error, RnnlabError) and not list_custom_layers(self):
                check_params_fit(self, params)
            raise

    return cast(Method, call_method)


def _check_sizes(component: object) -> None:
    """Check the `int` fields of a built-in `component`, which are all sizes."""
    cls = type(component)
    if dataclasses.is_dataclass(cls) and cls.__module__.startswith("rnnlab."):
        minimum = 0 if cls is Features else 1  # an autonomous RNN has no inputs
        for name in (field.name for field in dataclasses.fields(cls) if field.type is int):
            check_range(
                f"{cls.__name__}.{name}", getattr(component, name), minimum, is_integer=True
            )
