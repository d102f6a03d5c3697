"""The worker. It runs one job's code and replies with plain data; it compares and scores nothing.

Requests are pickled tuples, and each reply is one line of `rnnlab.array_codec`.

    Request                      Reply
    the job, always first        ("ready",) or ("unavailable", reason)
    ("define", statements)       ("ready",), after running them with new globals
    ("call", name, cases)        ("outcomes", outcomes)
    ("locate", task, values, cell) ("findings", findings)
    ("log",)                     ("log", definition failures, call failures, flags...)
    ("test", names)              ("rpc", message), and finally ("tested", error type, flag)
    ("rpc", message)             ("rpc", message)

Instead of any later reply, a worker may send ("needs_module", name) or ("needs_answer", name) and
exit. The autograder then starts a new worker that has it.
"""

import builtins
import importlib
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import NoReturn

import numpy as np

import rnnlab
from rnncourse.sandbox.child import module_loading, rpc
from rnncourse.sandbox.child.exception_classification import is_environment_error
from rnncourse.sandbox.child.isolation import IsolationMode, WorkerIsolation
from rnnlab import array_codec, magics, task_check
from rnnlab.answer_store import answers_file, store
from rnnlab.checks import execution, output_conversion, partial_credit, task_cases
from rnnlab.checks.execution import CallOutcome, Failure, FailureKind
from rnnlab.checks.fault_localization import locator
from rnnlab.checks.fault_localization.reference_values import Entry
from rnnlab.errors import RnnlabError
from rnnlab.pytree import Tree, flatten_tree

MAX_REPLY_BYTES = 16 << 20
MAX_LOGGED_FAILURES = 100  # of definitions, and as many of calls
_COMMON_MODULES = ["copy", "itertools", "math", "numpy.linalg", "numpy.random", "time"]


class _Namespace:
    """The globals of some statements, and the exceptions that they and their functions raised."""

    def __init__(self, variables: dict[str, object]) -> None:
        self.variables, self.has_environment_error = variables, False
        self.definition_failures, self.call_failures = list[Failure](), list[Failure]()

    def execute_statements(self, statements: Iterable[module_loading.CompiledStatement]) -> None:
        """Run every one of `statements`, as a notebook continues after a failed cell."""
        with execution.capture_output():
            for statement in statements:
                try:
                    module_loading.execute_statement(statement, self.variables)
                except (Exception, SystemExit) as error:
                    self._classify_exception(error)
                    self.definition_failures.append(execution.capture_exception(error))

    def run_cases(self, function: object, cases: list[dict[str, Tree]]) -> list[Tree]:
        """Call `function` with the arguments in each of `cases`, and serialize the outcomes."""
        outcomes = []
        for arguments in cases:
            outcomes.append(outcome := self._call_function(function, arguments))
            leaves = flatten_tree({"result": outcome.result}).values()
            if sum(getattr(leaf, "nbytes", 0) for leaf in leaves) > MAX_REPLY_BYTES:
                # Encoding the result could use up the CPU time limit.
                return [
                    execution.serialize_outcome(
                        CallOutcome(failure=Failure(FailureKind.RESULT_TOO_LARGE))
                    )
                ] * len(cases)
        return [execution.serialize_outcome(outcome) for outcome in outcomes]

    def locate_faults(
        self, task: task_cases.Task, intermediates: list[Entry], source: str
    ) -> list[tuple[object, ...]]:
        """Run the answer to `task`, and serialize the findings in its cell, `source`."""
        if not callable(function := self.variables.get(task.name)):
            return []
        outcomes = partial_credit.run_cases(task, function)
        findings = locator.locate_faults(task, intermediates, source, self.variables, outcomes)
        return list(map(tuple, findings))

    def get_variable(self, name: str) -> object:
        """Return the global `name`. A failed import may be why it is undefined, so report that."""
        if name in self.variables:
            return self.variables[name]
        error_types = {failure.error_type for failure in self.definition_failures}
        raise ModuleNotFoundError if "ModuleNotFoundError" in error_types else NameError

    def _call_function(self, function: object, arguments: dict[str, Tree]) -> CallOutcome:
        """Blame a missing definition on the first statement that failed, if one did."""
        if not callable(function):
            return CallOutcome(
                failure=[*self.definition_failures, Failure(FailureKind.NOT_CALLABLE)][0]
            )
        outcome = execution.call_function(function, arguments, self._classify_exception)
        if outcome.failure and outcome.error_type:
            self.call_failures.append(outcome.failure)
        if outcome.error_type == "NameError" and self.definition_failures:
            return CallOutcome(failure=self.definition_failures[0])
        return outcome

    def _classify_exception(self, error: BaseException) -> None:
        self.has_environment_error |= is_environment_error(error)


class _LazyAnswers:
    """What `rnnlab.answers` returns in grading. The autograder finds each function on first use."""

    def __init__(
        self, sources: dict[str, tuple[str, ...] | None], request_answer: Callable[[str], NoReturn]
    ) -> None:
        self._sources, self._request_answer = sources, request_answer

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._sources:
            self._request_answer(name)
        sources, self._sources[name] = self._sources[name] or (), None  # it may refer to itself
        namespace = _Namespace({"__name__": answers_file.ANSWERS_FILE.stem})
        namespace.execute_statements(
            (f"<{name} {index}>", source, None) for index, source in enumerate(sources)
        )
        if not callable(function := namespace.variables.get(name)):
            raise FileNotFoundError(f"no submitted file has a {name} that passes its check")
        with suppress(OSError, RnnlabError):  # without Landlock, the public cases cannot be read
            function = output_conversion.wrap_answer(task_cases.load_task(name), function)
        setattr(self, name, function)
        return function


class Worker:
    """Created once, in the zygote. Each fork then calls `serve_job` on its own copy.

    The constructor does all that no job affects, since a fork pays for each page that it changes.
    """

    def __init__(self, isolation: WorkerIsolation) -> None:
        for module_name in _COMMON_MODULES:
            importlib.import_module(module_name)
        self._isolation, self._answer_sources = isolation, dict[str, tuple[str, ...] | None]()
        self._finder = module_loading.ModuleFinder(partial(self._request_restart, "needs_module"))
        answers = _LazyAnswers(self._answer_sources, partial(self._request_restart, "needs_answer"))
        vars(rnnlab)["answers"] = vars(store)["answers"] = lambda *names: answers
        magics.run_script = partial(magics.run_script, read_source=self._finder.read_script)
        # A notebook's own checks must not spend a task's CPU time on the search.
        vars(task_check)["find_faulty_lines"] = lambda *args: ("", [])
        vars(builtins)["display"] = print  # as in a notebook
        self._namespace = _create_main_namespace()
        np.random.seed(0)  # noqa: NPY002  (regrading must give the same scores)

    def serve_job(self, descriptor: int) -> None:
        """Read a job from the socket `descriptor`, finish the isolation, and answer requests."""
        self._reader, self._writer = open(descriptor, "rb"), open(descriptor, "wb")  # noqa: SIM115
        statements, modules, preloaded_modules, cpu_seconds, answers = pickle.load(self._reader)
        self._answer_sources.update(answers)
        random.seed(0)  # here, since `random` reseeds each fork
        is_sealed = self._isolation.mode is IsolationMode.SEALED
        try:
            self._isolation.restrict_for_imports(cpu_seconds)
            self._finder.install_hook(modules, preloaded_modules, is_sealed)
            self._isolation.restrict_for_student_code()
        except OSError as error:
            return self._send_reply("unavailable", str(error))
        self._send_reply("ready")

        request = pickle.load(self._reader)
        if request[0] == "test":
            return self._send_reply("tested", *self._run_custom_test(statements, request[1]))
        namespace, function = self._namespace, None
        namespace.execute_statements(statements)
        while True:
            match request:
                case ("define", statements):
                    namespace = _create_main_namespace()
                    namespace.execute_statements(statements)
                    self._send_reply("ready")
                case ("call", name, cases):
                    function = namespace.variables.get(name)
                    self._send_reply("outcomes", namespace.run_cases(function, cases))
                case ("locate", task, intermediates, source):
                    self._send_reply(
                        "findings", namespace.locate_faults(task, intermediates, source)
                    )
                case ("log",):
                    self._send_reply(
                        "log",
                        [*map(tuple, namespace.definition_failures[:MAX_LOGGED_FAILURES])],
                        [*map(tuple, namespace.call_failures[:MAX_LOGGED_FAILURES])],
                        namespace.has_environment_error,
                        callable(function),
                    )
                case ("rpc", message):
                    rpc.Peer(self._exchange_rpc, namespace.get_variable).serve_forever(message)
            request = pickle.load(self._reader)

    def _run_custom_test(
        self, statements: list[module_loading.CompiledStatement], student_names: list[str]
    ) -> tuple[str, bool]:
        """Return the type of the test's first exception, and whether a call modified an input."""
        student = rpc.Peer(self._exchange_rpc)
        try:
            self._namespace.variables |= student.fetch_variables(student_names)
        except Exception as error:
            return type(error).__name__, False
        self._namespace.execute_statements(statements)
        failures = self._namespace.definition_failures
        return failures[0].error_type if failures else "", student.has_modified_argument

    def _send_reply(self, *fields: object) -> None:
        self._writer.write(array_codec.dumps(fields).encode() + b"\n")
        self._writer.flush()

    def _exchange_rpc(self, message: str) -> str:
        self._send_reply("rpc", message)
        return str(pickle.load(self._reader)[1])

    def _request_restart(self, reply_type: str, name: str) -> NoReturn:
        self._send_reply(reply_type, name)
        os._exit(0)


def _create_main_namespace() -> _Namespace:
    sys.modules["__main__"] = ModuleType("__main__")
    return _Namespace(vars(sys.modules["__main__"]))
