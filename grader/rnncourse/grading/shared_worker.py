"""Try a submission's tasks in one worker, since a fork costs more than most tasks do.

Only a full pass is accepted from it. Every other task then runs in a worker of its own, so no
failure, limit or message depends on this module. docs/sandbox.md gives the reasoning.
"""

import marshal
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from opcode import opmap
from types import CodeType

from rnncourse.course.assignment import TestCell
from rnncourse.grading.case_runner import get_case_runners
from rnncourse.grading.job_builder import JobBuilder
from rnncourse.sandbox.job_runner import Job, compile_statements, encode_request
from rnncourse.sandbox.termination import WorkerTerminated
from rnnlab.answer_store.program_slicing import Statement

_ATTRIBUTE_WRITE_OPCODES = {opmap["STORE_ATTR"], opmap["DELETE_ATTR"]}
_STATEFUL_MODULES = sys.stdlib_module_names - {
    *("abc", "collections", "copy", "functools", "itertools", "math", "operator", "typing"),
    *("array", "select", "trace"),  # also functions of NumPy
}
_EXCLUDED_NAME_PATTERN = re.compile(
    r"__\w+|set\w+|delattr|getattr|eval|exec|globals|locals|vars"  # reflection and settings
    r"|open|save\w*|dump|memmap|tofile"  # files
    r"|answers|check|run_script"  # parts of rnnlab that keep state
    r"|NotImplementedError"  # a stub, which cannot pass
)


def find_passing_slices(
    tests: list[TestCell], builder: JobBuilder
) -> Iterator[tuple[TestCell, tuple[Statement, ...]]]:
    """Yield each of `tests` whose task passes in the shared worker, with the slice that passed."""
    slices = {
        test: next(builder.program.iterate_slices(test.public.name), ())
        for test in tests
        if test.public
    }
    requests = {test: _encode_definitions(slices[test], builder) for test in slices}
    with suppress(WorkerTerminated):
        for index, test in enumerate(filter(requests.get, requests)):
            if index == 0:
                builder.sandbox.start_worker(Job((), is_shared=True))
            builder.sandbox.send_request(requests[test])
            public_runner, hidden_runner = get_case_runners(test)
            public_correct = public_runner.run_cases(builder.sandbox).correct_outputs
            outputs = set(public_runner.task.output_names)
            if public_correct == outputs and hidden_runner.run_cases(builder.sandbox) == outputs:
                yield test, slices[test]


def _encode_definitions(statements: tuple[Statement, ...], builder: JobBuilder) -> bytes:
    """Return the request that runs `statements`, or b"" if they cannot share a worker."""
    job = builder.build_job(statements)
    compiled = compile_statements(job.statements)
    is_shareable = (
        statements
        and not job.data_files
        and builder.program.supporting_files.get_imported_statements(statements) == []
        and all(code and not _needs_own_worker(marshal.loads(code)) for _, _, code in compiled)
    )
    return encode_request("define", compiled) if is_shareable else b""


def _needs_own_worker(code: CodeType) -> bool:
    """Return whether `code`, or a function in it, could change state outside its own globals."""
    return (
        not _ATTRIBUTE_WRITE_OPCODES.isdisjoint(code.co_code[::2])
        or not _STATEFUL_MODULES.isdisjoint(".".join(code.co_names).split("."))
        or any(map(_EXCLUDED_NAME_PATTERN.fullmatch, code.co_names))
        or any(_needs_own_worker(item) for item in code.co_consts if isinstance(item, CodeType))
    )
