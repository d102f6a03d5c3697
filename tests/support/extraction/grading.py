"""Check scenarios in IPython, and grade them in the sandbox."""

import json

from nbformat.v4 import new_code_cell, new_notebook, new_output

from rnncourse.grading.task_scoring import score_tests
from rnncourse.submissions import file_selection
from rnnlab.checks.stored_formats import format_pass_marker, get_test_cell_id
from support.extraction.generator import CHECK
from support.extraction.shell import run_notebooks

PASS_MARKER = format_pass_marker("affine")


def run_checks(scenarios, directory):
    """Return what the check of each scenario prints in a real IPython shell."""
    notebooks = []
    for index, scenario in enumerate(scenarios):
        (working_directory := directory / str(index) / "work").mkdir(parents=True)
        for path, data in scenario.files.items():
            (working_directory / path).parent.mkdir(parents=True, exist_ok=True)
            (working_directory / path).write_bytes(data)
        notebooks.append((working_directory, scenario.executed_cells))
    return [outputs[-1] for outputs in run_notebooks(notebooks, directory / "ipython")]


def grade_scenario(scenario, assignment, sandbox, check_output=""):
    """Return the result for affine. `check_output` is saved as the output of its check."""
    outputs = [new_output("stream", text=check_output)] if check_output else []
    cells = [
        new_code_cell(source, outputs=outputs if source == CHECK else [])
        for source in scenario.saved_cells
    ]
    files = {path: data for path, data in scenario.files.items() if not path.startswith(".")}
    return grade_task("affine", new_notebook(cells=cells), assignment, sandbox, files)


def grade_notebook(notebook, assignment, sandbox, files=None):
    """Yield the id and result of each test cell, for `notebook` submitted with `files`."""
    files = {assignment.file_name: json.dumps(notebook).encode(), **(files or {})}
    return score_tests(assignment, file_selection.select_notebook(files, assignment), sandbox)


def grade_task(name, notebook, assignment, sandbox, files=None):
    """Return the result of the task `name`, without grading the tasks after it."""
    results = grade_notebook(notebook, assignment, sandbox, files)
    return next(result for cell_id, result in results if cell_id == get_test_cell_id(name))
