"""Wrong answers with their faulty lines, and the accuracy of fault localization on them.

Each entry of a TOML file has a `correct` cell, and bugs that each replace `right` by `wrong`.
"""

import ast
import inspect
import linecache
import random
import signal
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

import rnnlab
from rnnlab.checks import partial_credit
from rnnlab.checks.fault_localization.locator import locate_faults
from rnnlab.checks.fault_localization.reference_values import load_intermediates
from rnnlab.checks.task_cases import load_task
from support.alternatives import ALTERNATIVES
from support.mutation import generate_mutants

MAX_LOCATED_LINES = 3
LSTM_BACKWARD = """\
def lstm_step_backward(params, cache, dstate):
    x, h_prev, s_prev, i, f, g, o, s = cache
    dh, ds = dstate
    ts = np.tanh(s)
    dc = dh * o * (1 - ts**2) + ds
    da_i = dc * g * i * (1 - i)
    da_f = dc * s_prev * f * (1 - f)
    da_g = dc * i * (1 - g**2)
    da_o = dh * ts * o * (1 - o)
    da = np.hstack([da_i, da_f, da_g, da_o])
    db = da.sum(axis=0)
    grads = {"U": da.T @ x, "W": da.T @ h_prev, "b": db}
    return grads, da @ params["U"], (da @ params["W"], dc * f)
"""
WITHOUT_DS, MEAN_FOR_SUM = (" + ds\n", "\n"), ("da.sum(", "da.mean(")


class WrongAnswer(NamedTuple):
    id: str
    task: str
    source: str
    faulty_lines: tuple = ()  # a first and a last line for each bug
    helpers: dict = {}  # noqa: RUF012  (globals from other cells)

    def define_function(self):
        """Run the cell as a notebook would, and return its globals."""
        namespace = {"np": np, "rnnlab": rnnlab, **self.helpers}
        namespace |= {name: getattr(rnnlab, name) for name in _IMPORTED_NAMES}
        file_name = f"<{self.id} {hash(self.source)}>"
        linecache.cache[file_name] = len(self.source), None, self.source.splitlines(True), file_name
        exec(compile(self.source, file_name, "exec"), namespace)
        return namespace

    def locate_faults(self, namespace=None):
        task, namespace = load_task(self.task), namespace or self.define_function()
        outcomes = partial_credit.run_cases(task, namespace[self.task])
        return locate_faults(task, load_intermediates(self.task), self.source, namespace, outcomes)


_IMPORTED_NAMES = ["sigmoid", "softmax", *rnnlab.types.CACHES]


def edit_source(source, *edits):
    """Return `source` with each of `edits`, an old and a new text, applied."""
    for old, new in edits:
        assert source.count(old) == 1
        source = source.replace(old, new)
    return source


def load_wrong_answers(prefix):
    """Return the answers in the files whose names start with `prefix`."""
    paths = sorted(Path(__file__).parent.glob(f"{prefix}*.toml"))
    entries = [
        entry for path in paths for entry in tomllib.loads(path.read_text("utf-8"))["answer"]
    ]
    return list(map(_build_answer, entries))


def sample_mutants(count, seed):
    """Yield up to `count` mutants of each alternative answer that return a wrong result."""
    for name, function in ALTERNATIVES.items():
        definition = ast.parse(inspect.getsource(function)).body[0]
        body = ast.unparse(definition.body[bool(ast.get_docstring(definition)) :]).splitlines()
        mutants, remaining = list(generate_mutants(name, function)), count
        random.Random(f"{seed} {name}").shuffle(mutants)
        for mutant in mutants:
            pairs = enumerate(zip(body, mutant.source.splitlines()[1:]), 2)
            lines = [number for number, (old, new) in pairs if old != new[1:]]
            answer = WrongAnswer(
                f"{name}: {mutant.change}",
                name,
                mutant.source,
                ((lines[0],) * 2,),
                function.__globals__,
            )
            if len(lines) == 1 and _returns_wrong_result(answer):
                yield answer
                if not (remaining := remaining - 1):
                    break


def count_results(answer, findings):
    """Return the counts that the accuracy is computed from, for one answer."""
    ranges = [(finding.first_line, finding.last_line) for finding in findings]
    narrow = [(first, last) for first, last in ranges if last - first < MAX_LOCATED_LINES]
    is_located = all(_overlaps_any(bug, narrow) for bug in answer.faulty_lines)
    kind = "single" if len(answer.faulty_lines) == 1 else "multiple"
    false_count = sum(not _overlaps_any(lines, answer.faulty_lines) for lines in ranges)
    return Counter(
        {kind: 1, f"{kind} located": is_located, "findings": len(ranges), "false": false_count}
    )


def _overlaps_any(lines, ranges):
    return any(first <= lines[1] and lines[0] <= last for first, last in ranges)


def _build_answer(entry):
    source = entry["correct"]
    for bug in entry["bugs"]:
        source = source.replace(bug["right"], bug["wrong"])
    faulty_lines = []
    for text in (bug["wrong"].strip("\n") for bug in entry["bugs"]):
        first_line = source[: source.index(text)].count("\n") + 1
        faulty_lines.append((first_line, first_line + text.count("\n")))
    return WrongAnswer(entry["id"], entry["task"], source, tuple(faulty_lines))


def _returns_wrong_result(answer):
    task = load_task(answer.task)
    signal.signal(signal.SIGVTALRM, _raise_timeout)
    signal.setitimer(signal.ITIMER_VIRTUAL, 1, 1)  # a mutant may loop forever
    outcomes = partial_credit.run_cases(task, answer.define_function()[answer.task])
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    is_correct = partial_credit.find_correct_outputs(task, outcomes) == set(task.output_names)
    return not is_correct and not any(outcome.error_type for outcome in outcomes)


def _raise_timeout(*_):
    raise TimeoutError
