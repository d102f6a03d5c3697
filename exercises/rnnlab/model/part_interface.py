"""The base classes of a model's parts, and the context that they share during a pass."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import DTypeLike

from rnnlab.checks.task_cases import CASES_DIRECTORY
from rnnlab.errors import RnnlabError
from rnnlab.types import Array, Cache, Function, FunctionNamespace, Params, State

NO_GRADIENT: Array = np.empty(0)  # the dxs of a part that reads tokens or images


@dataclass(eq=False)
class MissingFunctionsError(RnnlabError):
    """`using` lacks the functions `names`."""

    names: list[str]
    is_using_none: bool

    def __str__(self) -> str:
        summary = f"This model needs {', '.join(self.names)}"
        if self.is_using_none:
            return (
                f"{summary}, but `using` is None. rnnlab.answers(...) returns None until every "
                "function that it names has passed its check."
            )
        tasks = [name for name in self.names if (CASES_DIRECTORY / f"{name}.json").is_file()]
        quoted_tasks = ", ".join(f'"{name}"' for name in tasks)
        fixes = [f"Add {quoted_tasks} to rnnlab.answers(...)."] if tasks else []
        fixes += [
            f"No exercise asks for {name}: define it, and set my.{name} = {name}."
            for name in self.names
            if name not in tasks
        ]
        return " ".join([f"{summary}, which `using` lacks.", *fixes])


class StateMismatchError(RnnlabError):
    """A carried state does not fit the model or the batch."""


@dataclass
class ForwardContext:
    """What the parts share during one forward and backward pass.

    `context["scan"]` looks up a function in `using`.
    """

    using: FunctionNamespace
    rng: "np.random.Generator | None" = None  # None outside training, which disables dropout
    dtype: DTypeLike = float
    initial_states: list[Array] | None = None  # those that no layer has popped yet; None for zeros
    final_states: list[Array] = field(default_factory=list)
    caches: list[Cache] = field(default_factory=list)  # of the latest recurrent layer
    needs_caches: bool = False  # rules out shortcuts, which produce none
    penalty: float = 0.0
    # The last two input columns, (T, B, 2), until a Recursive layer has read them as its tree.
    child_offsets: Array | None = None
    # Iterated only after a failed lookup, to report every missing function at once.
    required_functions: Iterable[str | Function] = ()

    def __getitem__(self, name: str | Function) -> Function:
        if (function := self.find_function(name)) is None:
            names = [*self.required_functions, name]
            missing = {str(other) for other in names if self.find_function(other) is None}
            raise MissingFunctionsError(sorted(missing), self.using is None)
        return function

    def find_function(self, name: str | Function) -> Function | None:
        """Return the function `name` of `using`, or None. A callable `name` is its own result."""
        return name if callable(name) else getattr(self.using, name, None)

    def pop_initial_state(self, count: int, shape: tuple[int, ...]) -> State:
        """Remove and return the next `count` arrays of the carried state, or zeros of `shape`."""
        if self.initial_states is None:
            return tuple(np.zeros(shape, self.dtype) for _ in range(count))
        state, self.initial_states = self.initial_states[:count], self.initial_states[count:]
        if (shapes := [np.shape(array) for array in state]) != [shape] * count:
            raise StateMismatchError(
                f"The state does not fit: this layer gets the shapes {shapes}, and needs {count} "
                f"of shape {shape}. A state can be carried only between batches of one size."
            )
        return tuple(map(np.asarray, state))


class Component:
    """A part, a head or a model. Each declares the functions that it looks up in `using`."""

    padding_functions: ClassVar[tuple[str, ...]] = ()  # also required if the batch is padded

    @property
    def required_functions(self) -> Sequence[str | Function]:
        """The functions that it needs to train and predict. Nested parts declare their own."""
        return ()

    def check_configuration(self) -> None:
        """Raise an RnnlabError if a field is invalid.

        A model's `init` calls this. Constructors do not, so that every saved model still loads.
        """


class Part(Component, ABC):
    """An input or a layer, which maps (T, B, ...) to (T, B, width)."""

    # "input" reads the data and "layer" reads vectors. None allows either.
    role: ClassVar[Literal["input", "layer"] | None] = None

    @abstractmethod
    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        """Return the initial parameters and the output width, for inputs of width `D`."""

    @abstractmethod
    def forward(
        self, context: ForwardContext, params: Params, xs: Array, mask: Array
    ) -> tuple[Array, Cache]:
        """Return the outputs hs for `xs`, and a cache. `mask` (T, B) is False at padding."""

    @abstractmethod
    def backward(
        self, context: ForwardContext, params: Params, cache: Cache, dhs: Array
    ) -> tuple[Params, Array]:
        """Return dparams and dxs, given `forward`'s `cache` and the output gradient `dhs`."""

    @property
    def sublayers(self) -> Sequence["Part"]:
        """The parts that this one directly contains, from the bottom up."""
        return ()

    @property
    def direction_pair_count(self) -> int:
        """The outputs are this many equal blocks, each a forward half and then a reverse half.

        It is 0 if no output belongs to a reverse direction alone.
        """
        return self.sublayers[-1].direction_pair_count if self.sublayers else 0

    @property
    def has_lookahead(self) -> bool:
        """Whether an output depends on later inputs."""
        return any(layer.has_lookahead for layer in self.sublayers)

    @property
    def is_position_wise(self) -> bool:
        """Whether it has no recurrence or attention that carries information along the sequence."""
        return bool(self.sublayers) and all(layer.is_position_wise for layer in self.sublayers)

    @property
    def reads_tree(self) -> bool:
        """Whether it is or contains a Recursive layer."""
        return any(layer.reads_tree for layer in self.sublayers)


@dataclass(frozen=True)
class Wrapper(Part):
    """A part that contains one other, `layer`, and by default has its parameters and width."""

    layer: Part

    def init(self, rng: "np.random.Generator", D: int) -> tuple[Params, int]:
        return self.layer.init(rng, D)

    @property
    def sublayers(self) -> Sequence[Part]:
        return (self.layer,)
