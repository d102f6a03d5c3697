"""Type aliases for signatures, and the cache that each cell passes to its backward step."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Params: TypeAlias = dict[str, Array]
State: TypeAlias = tuple[Array, ...]  # state[0] is always h
Cache: TypeAlias = Any  # only the cell that made a cache looks inside it
Function: TypeAlias = Callable[..., Any]  # one that is looked up by name, so of any signature
FunctionNamespace: TypeAlias = Any  # `using`: a module, or any object with functions as attributes

# step(params, x, state) -> state, cache
Step: TypeAlias = Callable[[Params, Array, State], tuple[State, Cache]]
# step_backward(params, cache, dstate) -> dparams, dx, dstate_prev
StepBackward: TypeAlias = Callable[[Params, Cache, State], tuple[Params, Array, State]]
# gradients(params, xs, ys, state) -> loss, dparams, state_T
Gradients: TypeAlias = Callable[[Params, Array, Array, Any], tuple[float, Params, Any]]
# layer(params, xs, mask) -> hs, cache
Layer: TypeAlias = Callable[[Params, Array, Array], tuple[Array, Cache]]
# layer_backward(params, cache, dhs) -> dparams, dxs
LayerBackward: TypeAlias = Callable[[Params, Cache, Array], tuple[Params, Array]]


class RNNCache(NamedTuple):
    """x is (B, D); h_prev and h, the state before and after the step, are (B, H)."""

    x: Array
    h_prev: Array
    h: Array


class LSTMCache(NamedTuple):
    """x is (B, D) and the rest (B, H). i, f, g and o are taken after their activations.

    s is the new cell state itself, not its tanh.
    """

    x: Array
    h_prev: Array
    s_prev: Array
    i: Array
    f: Array
    g: Array
    o: Array
    s: Array


class GRUCache(NamedTuple):
    """x is (B, D) and the rest (B, H). r, z and n are taken after their activations.

    q is what the reset gate multiplies: W_n h_prev + b_hn.
    """

    x: Array
    h_prev: Array
    r: Array
    z: Array
    n: Array
    q: Array


class GRUBeforeCache(NamedTuple):
    """x is (B, D) and the rest (B, H). r, z and n are taken after their activations."""

    x: Array
    h_prev: Array
    r: Array
    z: Array
    n: Array


class CoupledCache(NamedTuple):
    """x is (B, D) and the rest (B, H). f, g and o are taken after their activations."""

    x: Array
    h_prev: Array
    s_prev: Array
    f: Array
    g: Array
    o: Array
    s: Array


class NormCache(NamedTuple):
    """a_hat (..., H) is the input after centring and scaling, and std (..., 1) the divisor."""

    a_hat: Array
    std: Array


CACHES = {
    cache.__name__: cache
    for cache in (RNNCache, LSTMCache, GRUCache, GRUBeforeCache, CoupledCache, NormCache)
}
