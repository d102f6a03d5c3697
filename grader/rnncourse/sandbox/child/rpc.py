"""Remote calls between an instructor's custom test and the student's code, in separate workers.

Numbers, strings, arrays and containers are passed as copies. Any other object, such as a function,
stays in its process and is passed as a `Proxy`. The two sides alternate: a request is answered by
a result, by an error, or first by a request in the other direction, when a callback is called.
"""

import builtins
import operator
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partialmethod
from types import FrameType, ModuleType, TracebackType
from typing import Any, NoReturn

from rnncourse.sandbox.child import rpc_serialization
from rnnlab import array_codec
from rnnlab.checks.comparison import find_modified_input
from rnnlab.checks.execution import capture_output

_READ_OPERATIONS = ("getattr", "getitem", "len", "iter", "next")
# There is no comparison among these, so an object cannot claim to be equal to everything.
_OPERATIONS: dict[str, Callable[..., object]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "matmul", "neg")},
    **{"getitem": operator.getitem, "setitem": operator.setitem, "call": operator.call},
    **{"getattr": getattr, "setattr": setattr, "len": len, "iter": iter, "next": next},
    **{"str": str, "repr": repr, "bool": bool},
    "instancecheck": lambda cls, value: isinstance(value, cls),
}
_ACCESS_DENIED = "The student's code cannot access the test's own objects."


class Proxy:
    """An object in the other process. Its special methods are those in `_OPERATIONS`."""

    _peer: "Peer"
    _index: int

    def __init__(self, peer: "Peer", index: int) -> None:
        vars(self).update(_peer=peer, _index=index)

    def _forward_operation(self, operation: str, /, *args: object, **kwargs: object) -> object:
        if operation == "getattr" and str(args[0]).startswith("__array"):
            raise AttributeError(args[0])  # NumPy would dereference the other process's pointers
        return self._peer.send_request(operation, (self, *args), kwargs)


for _name in _OPERATIONS:
    setattr(Proxy, f"__{_name}__", partialmethod(Proxy._forward_operation, _name))


class Peer:
    """One side. `exchange` sends a message to the other side, and returns that side's next one.

    Only the student's side has `get_variable`. The test's side restricts access to its objects.
    """

    def __init__(
        self, exchange: Callable[[str], str], get_variable: Callable[[str], object] | None = None
    ) -> None:
        self._exchange, self._is_restricted = exchange, get_variable is None
        self._exported: list[object] = [get_variable]
        self._proxies: dict[int, Proxy] = {}
        self.has_modified_argument = False  # whether the other side has, in any call

    def fetch_variables(self, names: Iterable[str]) -> dict[str, object]:
        """Return those of the variables `names` that the other side has defined."""
        variables = {}
        for name in names:
            with suppress(NameError):
                variables[name] = self.send_request("call", (Proxy(self, 0), name), {})
        return variables

    def send_request(
        self, operation: str, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> object:
        """Have the other side apply `operation` to `args`, and return or raise what it does."""
        arguments = [args, kwargs]
        text = self._encode_message("request", operation, arguments)
        while (message := self._decode_message(self._exchange(text)))[0] == "request":
            text = self._handle_request(*message[1:])
        status, value, final_arguments, output = message
        sys.stdout.write(output)
        if operation == "call":  # as if the function had received the arguments themselves
            modified_path = find_modified_input({"": arguments}, {"": final_arguments})
            self.has_modified_argument |= bool(modified_path)
            rpc_serialization.update_in_place(arguments, final_arguments)
        if status == "result":
            return value
        raise _build_exception(value[0], value[1], allow_stop_iteration=operation == "next")

    def serve_forever(self, message: str) -> NoReturn:
        """Answer the request `message`, and all later ones, until this process is killed."""
        while True:
            message = self._exchange(self._handle_request(*self._decode_message(message)[1:]))

    def _handle_request(self, operation: str, arguments: list[Any]) -> str:
        args, kwargs = arguments
        with capture_output() as output:
            try:
                if self._is_restricted and operation != "call":
                    self._check_access(operation, args)
                result = _OPERATIONS[operation](*args, **kwargs if operation == "call" else {})
                return self._encode_message("result", result, arguments, output.getvalue())
            except (Exception, SystemExit) as error:
                base = next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")
                return self._encode_message(
                    "error", (base.__name__, str(error)), arguments, output.getvalue()
                )

    def _check_access(self, operation: str, args: tuple[Any, ...]) -> None:
        """Let a student read an object that the test passed, but not reach the test through it."""
        is_exported = any(args[0] is value for value in self._exported[1:])
        is_private = operation == "getattr" and "_" in args[1][:1]
        if not is_exported or is_private or operation not in _READ_OPERATIONS:
            raise AttributeError(_ACCESS_DENIED)

    def _encode_message(self, *fields: object) -> str:
        return array_codec.dumps(rpc_serialization.serialize_value(fields, self._export_reference))

    def _decode_message(self, text: str) -> Any:
        """Return an untrusted message's fields. A malformed one raises, and so fails the test."""
        return rpc_serialization.deserialize_value(array_codec.loads(text), self._resolve_reference)

    def _export_reference(self, value: object) -> tuple[str, int]:
        if isinstance(value, Proxy):
            return "receiver", value._index
        if self._is_restricted and isinstance(value, FrameType | ModuleType | TracebackType):
            raise AttributeError(_ACCESS_DENIED)
        if id(value) not in map(id, self._exported):
            self._exported.append(value)
        return "sender", [*map(id, self._exported)].index(id(value))

    def _resolve_reference(self, owner: str, index: int) -> object:
        if owner == "receiver":
            return self._exported[index]
        return self._proxies.setdefault(index, Proxy(self, index))


def _build_exception(type_name: str, message: str, allow_stop_iteration: bool) -> Exception:
    """Return the built-in exception `type_name`. A stray StopIteration would end a test's loop."""
    cls = getattr(builtins, type_name, None)
    is_allowed = allow_stop_iteration or cls is not StopIteration
    if isinstance(cls, type) and issubclass(cls, Exception) and is_allowed:
        with suppress(TypeError):  # a few take more than a message
            return cls(message)
    return RuntimeError(message)
