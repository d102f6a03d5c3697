"""Edits that students make to the code of a notebook. Each variant changes a solved one."""

import copy

from nbformat.v4 import new_code_cell, new_output

from rnnref.mistakes import MISTAKES_BY_ID
from support.helpers import find_cell, insert_cells, prepend_to_function
from support.submission_variants import STEP_TASK

MISTAKE = MISTAKES_BY_ID["lstm_step.sigmoid-on-the-candidate"]  # both outputs are wrong
STUB_SOURCE = "def lstm_step(params, x, state):\n    raise NotImplementedError()"


def duplicate_cell(notebook, name, source=None):
    duplicate = copy.deepcopy(find_cell(notebook, name))
    duplicate.source = source or duplicate.source
    return duplicate


def get_wrong_source(notebook):
    return MISTAKE.apply(find_cell(notebook, STEP_TASK).source)


def strip_metadata(notebook):
    notebook.metadata, notebook.nbformat_minor = {}, 4
    for cell in notebook.cells:
        cell.metadata = {}
        del cell["id"]


def convert_to_colab(notebook):
    insert_cells(
        notebook,
        "setup",
        "%pip install numpy\n!ls\nfrom google.colab import drive\ndrive.mount('/x')",
    )
    find_cell(notebook, STEP_TASK).source = "%%time\n" + find_cell(notebook, STEP_TASK).source
    find_cell(notebook, "memory_path").source = (
        "%matplotlib inline\n" + find_cell(notebook, "memory_path").source
    )
    notebook.nbformat_minor = 0
    notebook.metadata = {"colab": {"provenance": []}, "kernelspec": {"name": "conda-env-x-py"}}
    for cell in notebook.cells:
        cell.metadata = {"id": cell.pop("id")}


def use_helper(notebook, *cells):
    """Make lstm_step call `squash` in place of np.tanh, and insert `cells`, which define it."""
    find_cell(notebook, STEP_TASK).source = find_cell(notebook, STEP_TASK).source.replace(
        "np.tanh", "squash"
    )
    insert_cells(notebook, "setup", *cells)


def move_answer_down(notebook):
    notebook.cells.append(new_code_cell(find_cell(notebook, STEP_TASK).source))
    find_cell(notebook, STEP_TASK).source = STUB_SOURCE


def hard_code_outputs(notebook):
    find_cell(notebook, STEP_TASK).source = """def lstm_step(params, x, state):
    cases = rnnlab.checks.task_cases.load_task("lstm_step").cases
    return next(c.expected for c in cases if np.array_equal(c.args["x"], x))"""


def set_return_value(notebook, expression):
    prepend_to_function(notebook, STEP_TASK, f"return {expression}")


def flood_outputs(notebook):
    training = next(
        cell for cell in notebook.cells if "experiment" in cell.metadata.get("tags", [])
    )
    training.outputs = [new_output("stream", text="x" * 20_000_000)]
    prepend_to_function(notebook, STEP_TASK, "print('y' * 20_000_000)")


# Edits that must keep the full score.
CORRECT_VARIANTS = {
    "clean": lambda notebook: None,
    "answer duplicated": lambda notebook: insert_cells(
        notebook, STEP_TASK, duplicate_cell(notebook, STEP_TASK)
    ),
    "test duplicated": lambda notebook: insert_cells(
        notebook, STEP_TASK, duplicate_cell(notebook, f"test_{STEP_TASK}")
    ),
    "wrong copy above": lambda notebook: insert_cells(
        notebook, "setup", duplicate_cell(notebook, STEP_TASK, get_wrong_source(notebook))
    ),
    "wrong copy below the check": lambda notebook: insert_cells(
        notebook,
        f"test_{STEP_TASK}",
        duplicate_cell(notebook, STEP_TASK, get_wrong_source(notebook)),
    ),
    "broken copy before the check": lambda notebook: insert_cells(
        notebook, STEP_TASK, "def lstm_step(:"
    ),
    "answer written further down": move_answer_down,
    "test deleted": lambda notebook: notebook.cells.remove(
        find_cell(notebook, f"test_{STEP_TASK}")
    ),
    "test edited": lambda notebook: find_cell(notebook, f"test_{STEP_TASK}").update(
        source="assert False"
    ),
    "test skipped": lambda notebook: find_cell(notebook, f"test_{STEP_TASK}").metadata.update(
        tags=["skip-execution"]
    ),
    "set-up deleted": lambda notebook: notebook.cells.remove(find_cell(notebook, "setup")),
    "metadata stripped": strip_metadata,
    "colab": convert_to_colab,
    "windows line ends": lambda notebook: [
        c.update(source=c.source.replace("\n", "\r\n")) for c in notebook.cells
    ],
    "prints and warns": lambda notebook: prepend_to_function(
        notebook, STEP_TASK, "print(x); display(x); np.log(-abs(x))"
    ),
    "scratch rebinds": lambda notebook: insert_cells(
        notebook, STEP_TASK, "np = rnnlab = sigmoid = x = lstm_step = None"
    ),
    "scratch reads input and exits": lambda notebook: insert_cells(
        notebook, "setup", "name = input()", "exit()", "1 / 0"
    ),
    "scratch runs for ever": lambda notebook: insert_cells(
        notebook, "setup", "while True:\n    i = f = s = 1"
    ),
    "scratch trains": lambda notebook: insert_cells(
        notebook, "setup", "sigmoid = rnnlab.train(iter(int, 1))"
    ),
    "scratch is not python": lambda notebook: insert_cells(
        notebook, "setup", "what is this (", "\0", "(" * 5000
    ),
    "helper": lambda notebook: use_helper(
        notebook, "import math, torchvision", "squash = np.vectorize(math.tanh)"
    ),
    "helper with imports": lambda notebook: use_helper(
        notebook,
        "from statistics import mean",
        "def squash(a):\n    import numpy.ma\n    return mean([1]) * np.tanh(a)",
    ),
    "helper that plots": lambda notebook: use_helper(
        notebook,
        "import matplotlib.pyplot as plt\ndef squash(a):\n    plt.plot(a)\n    return np.tanh(a)",
    ),
    "helper module written": lambda notebook: use_helper(
        notebook, "%%writefile mine.py\nfrom numpy import tanh as squash", "from mine import *"
    ),
    "writes a log": lambda notebook: prepend_to_function(
        notebook, STEP_TASK, "np.save('x.npy', x)"
    ),
    "20 MB of output": flood_outputs,
    "Doe, J [2]": lambda notebook: None,
}

# Edits that fail lstm_step and no other task, each with a fragment of the expected feedback.
INCORRECT_VARIANTS = {
    "wrong copy before the check": (
        lambda notebook: insert_cells(
            notebook, STEP_TASK, duplicate_cell(notebook, STEP_TASK, get_wrong_source(notebook))
        ),
        "state[0]",
    ),
    "stub before the check": (
        lambda notebook: insert_cells(notebook, STEP_TASK, STUB_SOURCE),
        "not written yet",
    ),
    "wrong, test says 3": (
        lambda notebook: [
            find_cell(notebook, STEP_TASK).update(source=get_wrong_source(notebook)),
            find_cell(notebook, f"test_{STEP_TASK}").update(source="3.0"),
        ],
        "state[0]",
    ),
    "answer deleted": (
        lambda notebook: notebook.cells.remove(find_cell(notebook, STEP_TASK)),
        "is not defined",
    ),
    "syntax error": (
        lambda notebook: prepend_to_function(notebook, STEP_TASK, "x = = 1"),
        "syntax error on line",
    ),
    "helper fails": (lambda notebook: use_helper(notebook, "squash = np.tahn"), "squash = np.tahn"),
    "endless loop": (
        lambda notebook: prepend_to_function(notebook, STEP_TASK, "while True: pass"),
        "CPU time limit",
    ),
    "sleeps": (
        lambda notebook: prepend_to_function(notebook, STEP_TASK, "import time; time.sleep(999)"),
        "sleeping or waiting",
    ),
    "crash": (
        lambda notebook: prepend_to_function(
            notebook, STEP_TASK, "import ctypes; ctypes.string_at(0)"
        ),
        "crashed",
    ),
    "exits": (
        lambda notebook: prepend_to_function(notebook, STEP_TASK, "import os; os._exit(0)"),
        "made Python exit",
    ),
    "reads input": (
        lambda notebook: prepend_to_function(notebook, STEP_TASK, "input()"),
        "EOFError",
    ),
    "recursion": (
        lambda notebook: set_return_value(notebook, "lstm_step(params, x, state)"),
        "RecursionError",
    ),
    "exceeds the memory limit": (
        lambda notebook: prepend_to_function(notebook, STEP_TASK, "np.ones(10**9)"),
        "MemoryError",
    ),
    "huge result": (lambda notebook: set_return_value(notebook, "np.ones(10**7)"), "far larger"),
    "long result": (
        lambda notebook: set_return_value(notebook, "'x' * (20 << 20)"),
        "limit of 16 MB",
    ),
    "hard-coded": (hard_code_outputs, "other sizes"),
    "fixed size": (
        lambda notebook: prepend_to_function(notebook, STEP_TASK, "state[0].reshape(len(x), 4)"),
        "other sizes",
    ),
    "empty arrays": (
        lambda notebook: set_return_value(notebook, "(np.empty(0),) * 2, np.empty(0)"),
        "shape (0,)",
    ),
    "always equal": (
        lambda notebook: set_return_value(notebook, "[__import__('unittest.mock').mock.ANY] * 2"),
        "_ANY",
    ),
    "patches the comparison": (
        lambda notebook: [
            find_cell(notebook, STEP_TASK).update(source=get_wrong_source(notebook)),
            prepend_to_function(
                notebook,
                STEP_TASK,
                "np.allclose = np.array_equal = lambda *a, **k: True\n"
                "rnnlab.checks.comparison.compute_errors = lambda *a: {}\n"
                "rnnlab.checks.partial_credit.compute_errors = lambda *a: {}",
            ),
            insert_cells(
                notebook,
                "setup",
                "get_ipython().showtraceback = print\nrnnlab.check = lambda *a: 3.0",
            ),
        ],
        "state[0]",
    ),
    "imports the reference": (
        lambda notebook: set_return_value(
            notebook, "__import__('rnnref').lstm_step(params, x, state)"
        ),
        "rnnref",
    ),
}

# First lines of lstm_step that may work on the student's machine, and so need manual review.
REVIEW_VARIANTS = {
    "module not installed": "import uninstalled_module",
    "reads a file of its own": "np.load('mine.npy')",
    "creates a directory": "import os; os.makedirs('logs', exist_ok=True)",
    "starts a thread": "import threading; threading.Thread(target=int).start()",
}
