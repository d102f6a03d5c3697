"""Call a student's function once, and record its result, failure and output as plain data."""

import io
import linecache
import re
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from enum import StrEnum, auto
from pathlib import Path
from types import FrameType, ModuleType
from typing import NamedTuple, TypeAlias

import numpy as np

from rnnlab.checks.comparison import find_modified_input
from rnnlab.pytree import Tree, copy_as_plain_data

TaskFunction: TypeAlias = Callable[..., Tree]

MAX_OUTPUT_LENGTH = 2000  # characters
_MAX_FIELD_LENGTH = 400  # characters in each string of a deserialized Failure
_LIBRARY_DIRECTORIES = (str(Path(__file__).parents[1]), str(Path(np.__file__).parent))
_REFERENCE_PATTERN = re.compile(r"""(?<![\w."'])[A-Za-z_]\w*(?:\.\w+|\[[-+\w"':, ]+\])*""")
_ASSIGNMENT_TARGETS_PATTERN = re.compile(r"^[\w, ()]+ = ")


class FailureKind(StrEnum):
    """Why a call has no result to compare."""

    EXCEPTION = auto()
    NOT_IMPLEMENTED = auto()
    INPUT_MODIFIED = auto()
    NOT_CALLABLE = auto()
    RESULT_TOO_LARGE = auto()


class Failure(NamedTuple):
    """A call that gave no result. `format_failure` makes its message."""

    kind: FailureKind
    error_type: str = ""  # the exception's class name
    error_message: str = ""  # the exception's own text
    name: str = ""  # the modified input, the undefined name, or the module that the error is about
    source_line: str = ""  # the student's last line in the traceback
    shapes: str = ""  # of the arrays that `source_line` reads, for display: "x is (2, 3)"


class CallOutcome(NamedTuple):
    """The result or the failure of one call, and what it printed."""

    result: Tree = None
    failure: Failure | None = None
    output: str = ""

    @property
    def error_type(self) -> str:
        """The class name of the exception that the call raised, or an empty string."""
        return self.failure.error_type if self.failure else ""


_FAILURE_MESSAGES = {
    FailureKind.NOT_IMPLEMENTED: "Replace `raise NotImplementedError()` with your code, "
    "and run both cells.",
    FailureKind.INPUT_MODIFIED: "The function changed its input {name}, which the caller still "
    "needs. `a += b` and `a[...] = b` write into a; `a = a + b` makes a new array.",
    FailureKind.NOT_CALLABLE: "It is not a function.",
    FailureKind.RESULT_TOO_LARGE: "Its result is far larger than the task's.",
}


class _TruncatingBuffer(io.StringIO):
    """A buffer that keeps only its first `MAX_OUTPUT_LENGTH` characters."""

    def write(self, text: str) -> int:
        if (capacity := MAX_OUTPUT_LENGTH - self.tell()) >= 0:
            super().write(text if len(text) <= capacity else text[:capacity] + " [cut]")
        return len(text)


@contextmanager
def capture_output() -> Iterator[io.StringIO]:
    """Capture stdout, stderr and warnings: nbgrader gives 0 to a cell that writes to stderr."""
    buffer = _TruncatingBuffer()
    with redirect_stdout(buffer), redirect_stderr(buffer), warnings.catch_warnings():
        warnings.simplefilter("default")
        warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}")
        yield buffer


def call_function(
    function: TaskFunction,
    args: dict[str, Tree],
    on_exception: Callable[[BaseException], object] | None = None,
) -> CallOutcome:
    """Call `function` with copies of `args` by position. `on_exception` receives any exception."""
    copies = copy_as_plain_data(args)
    with capture_output() as buffer:
        try:
            result = copy_as_plain_data(function(*copies.values()))
        except (Exception, SystemExit) as error:
            if on_exception:
                on_exception(error)
            failure = (
                Failure(FailureKind.NOT_IMPLEMENTED, NotImplementedError.__name__)
                if isinstance(error, NotImplementedError)
                else capture_exception(error)
            )
            return CallOutcome(None, failure, buffer.getvalue())
    if path := find_modified_input(args, copy_as_plain_data(copies)):
        return CallOutcome(None, Failure(FailureKind.INPUT_MODIFIED, name=path), buffer.getvalue())
    return CallOutcome(result, None, buffer.getvalue())


def capture_exception(error: BaseException) -> Failure:
    """Record `error`, with the student's last line in its traceback and the shapes in that line."""
    message = " ".join(str(error).split())[:300]
    frames = list(traceback.walk_tb(error.__traceback__))
    name = _get_error_name(error, frames[-1][0].f_code.co_freevars if frames else ())
    failure = Failure(FailureKind.EXCEPTION, type(error).__name__, message, name)
    for frame, line_number in reversed(frames):
        if not frame.f_code.co_filename.startswith(_LIBRARY_DIRECTORIES):
            line = linecache.getline(frame.f_code.co_filename, line_number).strip()[:200]
            return failure._replace(source_line=line, shapes=_describe_shapes(frame, line))
    return failure


def format_failure(failure: Failure) -> str:
    """Return the message that explains `failure` to the student."""
    if failure.kind in _FAILURE_MESSAGES:
        return _FAILURE_MESSAGES[failure.kind].format(name=failure.name)
    origin = f"The line `{failure.source_line}`" if failure.source_line else "The call"
    exception = ": ".join(filter(None, [failure.error_type, failure.error_message.rstrip(".")]))
    context = f" In that line, {failure.shapes}." if failure.shapes else ""
    return f"{origin} raised {exception}.{context}"


def serialize_outcome(outcome: CallOutcome) -> tuple[Tree, ...]:
    """Return `outcome` as plain tuples for `array_codec.dumps`."""
    return outcome.result, outcome.failure and tuple(outcome.failure), outcome.output


def deserialize_outcome(data: object) -> CallOutcome:
    """Rebuild an outcome from untrusted `data`, and truncate its strings.

    Raises ValueError unless `data` has the form that `serialize_outcome` gives.
    """
    match data:
        case (result, None, str(output)):
            return CallOutcome(result, None, output[: MAX_OUTPUT_LENGTH + 10])
        case (_, failure, str(output)):
            return CallOutcome(None, deserialize_failure(failure), output[: MAX_OUTPUT_LENGTH + 10])
    raise ValueError("data is not a serialized CallOutcome")


def deserialize_failure(data: object) -> Failure:
    """Rebuild a failure from untrusted `data`, or raise ValueError."""
    match data:
        case (str(kind), str(), str(), str(), str(), str()):
            return Failure(FailureKind(kind), *(text[:_MAX_FIELD_LENGTH] for text in data[1:]))
    raise ValueError("data is not a serialized Failure")


def _get_error_name(error: BaseException, free_variables: tuple[str, ...]) -> str:
    """Return the undefined global or the module that `error` is about, if there is one."""
    match error:
        case NameError(name=str(name)) if name not in free_variables:
            return name
        case ImportError(name=str(name)) | AttributeError(obj=ModuleType(__name__=str(name))):
            return name
    return ""


def _describe_shapes(frame: FrameType, line: str) -> str:
    """List the shape of each array that `line` reads, such as x, cache.h or params["W"].T."""
    shapes = {}
    # The assignment's targets still hold their old values, if any.
    for expression in _REFERENCE_PATTERN.findall(_ASSIGNMENT_TARGETS_PATTERN.sub("", line)):
        while expression:  # x.sum is not an array, but x is
            with suppress(Exception):
                if isinstance(
                    value := eval(expression, frame.f_globals, frame.f_locals), np.ndarray
                ):
                    shapes[expression] = value.shape
                    break
            expression = expression[: max(0, expression.rfind("."), expression.rfind("["))]
    return ", ".join(f"{expression} is {shape}" for expression, shape in shapes.items())
