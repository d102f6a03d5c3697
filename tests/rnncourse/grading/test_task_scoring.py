"""Synthetic code that passes its check earns its points or manual review, never a final 0."""

import json
import os
import random
from collections import Counter

import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rnncourse.course.assignment import Assignment
from rnncourse.database.results import CellOutcome
from rnncourse.demo import synthetic_submissions
from rnncourse.sandbox.job_runner import Sandbox
from rnncourse.sandbox.limits import Judge
from rnncourse.submissions.code_extraction.uncertainty import Uncertainty
from rnnlab import check
from rnnlab.answer_store.answers_file import format_sections
from rnnlab.checks.stored_formats import get_task_name
from rnnref.mistakes import MISTAKES
from support.cli_runner import CourseCli
from support.extraction.constructs import CONSTRUCTS, SCRATCH_CELLS
from support.extraction.generator import CHECK, SETUP, build_scenario, generate_scenario
from support.extraction.grading import (
    PASS_MARKER,
    grade_notebook,
    grade_scenario,
    grade_task,
    run_checks,
)
from support.helpers import (
    ASSIGNMENTS,
    ROOT,
    find_cell,
    get_max_scores,
    get_task_scores,
    insert_cells,
    run_command,
    submit_notebook,
)
from support.without_syscalls import WITHOUT_LANDLOCK

pytestmark = pytest.mark.xdist_group("extraction")
NOTEBOOK_COUNT = int(os.environ.get("NOTEBOOK_COUNT", 30))  # raise it for a wider search

# Constructs whose effect the submitted files do not determine, or that the sandbox cannot repeat.
MANUAL_REVIEW_CONSTRUCTS = {
    "cell that raises",
    "await on a timer",
    "%store",
    "%env",
    "shell output",
    "push",
    "last result",
    "%%writefile twice",
    "optional data file",
}
AFFINE = "def affine(x, W, b):\n    return x @ W.T + b"
WRONG_AFFINE = "def affine(x, W, b):\n    return x @ W.T"
SCALED_AFFINE = "def affine(x, W, b):\n    return scale(x @ W.T + b)"
PASSED_OUTPUT = f"{PASS_MARKER} all 3 cases.\nPoints: 1 of 1\n"
FAILED_OUTPUT = "✗ affine fails case 1 of 3 (a batch).\nPoints: 0 of 1\n"


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with Sandbox(Judge(), tmp_path_factory.mktemp("course")) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def warmup():
    return Assignment("00_warmup", ROOT / "solutions", 0)


@pytest.fixture(scope="module")
def grade_affine(warmup, sandbox):
    def grade(*sources, output="", python_version=None, files=None):
        check_cell = new_code_cell(
            CHECK, outputs=[new_output("stream", text=output)] if output else []
        )
        cells = [new_code_cell(s) if isinstance(s, str) else s for s in [SETUP, *sources]]
        metadata = (
            {"language_info": {"name": "python", "version": python_version}}
            if python_version
            else {}
        )
        notebook = new_notebook(cells=[*cells, check_cell], metadata=metadata)
        return grade_task("affine", notebook, warmup, sandbox, files)

    return grade


@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_construct_earns_its_points(construct, warmup, sandbox):
    result = grade_scenario(build_scenario(construct), warmup, sandbox)
    assert result.score == (None if construct in MANUAL_REVIEW_CONSTRUCTS else 1), result.message


@pytest.mark.slow
def test_no_generated_notebook_that_passes_its_check_gets_a_final_zero(warmup, sandbox, tmp_path):
    rng = random.Random(0)
    scenarios = [generate_scenario(rng) for _ in range(NOTEBOOK_COUNT)]
    counts = Counter()
    for scenario, output in zip(scenarios, run_checks(scenarios, tmp_path)):
        if PASS_MARKER in output:
            # Only the saved output can show that a cell was different when it ran.
            needs_output = scenario.history != "in order"
            result = grade_scenario(scenario, warmup, sandbox, output if needs_output else "")
            assert result.score != 0, (scenario, result.message)
            counts["points" if result.score else "manual review"] += 1
    print(f"{len(scenarios)} generated; of those that pass their check: {dict(counts)}")
    assert counts.total() > 0.8 * len(scenarios)
    assert counts["points"] > counts["manual review"]


@pytest.mark.parametrize("construct", ["list.insert", "global", "exec", "%time", "%run", "module"])
def test_wrong_answer_is_final_once_everything_it_needs_has_run(construct, warmup, sandbox):
    result = grade_scenario(build_scenario(construct, "2"), warmup, sandbox, FAILED_OUTPUT)
    assert result.score == 0, result.message


@pytest.mark.parametrize("answer", [WRONG_AFFINE, "", "def affine(x, W, b):\n    return = 1"])
def test_forged_output_earns_no_points(grade_affine, answer):
    assert grade_affine(answer).score == 0
    result = grade_affine(answer, output=PASSED_OUTPUT)
    assert (result.score, result.outcome) == (None, CellOutcome.UNDECIDED)
    assert Uncertainty.SAVED_SCORE_IS_HIGHER.format_sentence() in result.message


def test_partial_score_is_final_unless_the_saved_check_shows_more(warmup, sandbox, capsys):
    def build_source(dW):
        return f"def affine_backward(x, W, dy):\n    return dy @ W, {dW}, np.zeros(len(W))"

    def grade(checked_source, submitted_source):
        exec(checked_source, namespace := {"np": np})
        check("affine_backward", namespace)
        outputs = [new_output("stream", text=capsys.readouterr().out)]
        cells = [new_code_cell(submitted_source), new_code_cell("", outputs=outputs)]
        return grade_task("affine_backward", new_notebook(cells=cells), warmup, sandbox).score

    one_correct, two_correct = build_source("0 * W"), build_source("dy.T @ x")
    assert 0 < grade(one_correct, one_correct) < grade(two_correct, two_correct)
    assert grade(two_correct, one_correct) is None


def test_unrelated_files_leave_a_wrong_answer_final(grade_affine):
    files = {"plot.py": b"import os\nos.remove('loss.png')", "loss.png": b"", "a/plot.py": b"("}
    assert grade_affine(WRONG_AFFINE, files=files).score == 0


def test_saved_pass_does_not_excuse_failing_the_hidden_cases(grade_affine):
    lookup = """def affine(x, W, b):
    cases = rnnlab.checks.task_cases.load_task("affine").cases
    return next(c.expected for c in cases if np.array_equal(c.args["x"], x))"""
    assert grade_affine(lookup, output=PASSED_OUTPUT).score == 0


@pytest.mark.parametrize(
    "cells",
    [
        [SCALED_AFFINE],
        ["scale = lambda y: y", "scale = lambda y: 2 * y", SCALED_AFFINE],
    ],
    ids=["helper deleted", "helper defined twice"],
)
def test_kernel_state_is_uncertain_unless_the_saved_check_failed_too(grade_affine, cells):
    assert grade_affine(*cells).score is None
    assert grade_affine(*cells, output=FAILED_OUTPUT).score == 0


@pytest.mark.parametrize("python_version", [None, "3.99.0"])
@pytest.mark.parametrize(
    "helper",
    [
        "def scale[T](y: T) -> T:\n    return y",
        "type Output = np.ndarray\nscale = lambda y: y",
        'sizes = {"H": 4}\nprint(f"{sizes["H"]}")\nscale = lambda y: y',
        'scale = lambda y: y\nmessage = t"{scale}"',
    ],
)
def test_newer_syntax_in_a_helper_cell_is_no_final_zero(grade_affine, helper, python_version):
    result = grade_affine(
        "scale = np.zeros_like", helper, SCALED_AFFINE, python_version=python_version
    )
    assert result.score != 0


def test_newer_syntax_in_a_scratch_cell_changes_nothing(grade_affine):
    scratch = 'p = {"W": np.eye(2)}\nprint(f"{affine(p["W"], p["W"], 0)}")'
    assert grade_affine(AFFINE, scratch, python_version="3.99.0").score == 1
    assert grade_affine(WRONG_AFFINE, scratch, python_version="3.99.0").score == 0


@pytest.mark.parametrize(
    "cells",
    [
        ["from numpy import float_ as scale", SCALED_AFFINE],
        ["def scale(y):\n    return np.float_(y)", SCALED_AFFINE],
        ["# %%time\n" + "".join(f"# {line}\n" for line in AFFINE.splitlines())],
        [new_markdown_cell(AFFINE)],
        ["run = rnnlab.train(None)\nscale = lambda y: y * run.k", SCALED_AFFINE],
    ],
    ids=["older import", "older NumPy", "commented by an export", "text cell", "trained value"],
)
def test_code_that_grading_cannot_repeat_goes_to_manual_review(grade_affine, cells):
    assert grade_affine(*cells).score is None


def test_outcome_is_typed(grade_affine):
    assert grade_affine(AFFINE).outcome is CellOutcome.PASSED
    assert grade_affine(WRONG_AFFINE).outcome is CellOutcome.FAILED
    assert grade_affine(SCALED_AFFINE).outcome is CellOutcome.UNDECIDED


def test_text_of_an_exception_does_not_cause_manual_review(grade_affine):
    text = "NameError: name 'scale' is not defined. It was removed in the event loop."
    assert grade_affine(f"def affine(x, W, b):\n    raise ValueError({text!r})").score == 0


def test_missing_function_of_a_newer_python_goes_to_manual_review(grade_affine):
    cells = ["import math", "def affine(x, W, b):\n    return math.newer_function(x)"]
    assert grade_affine(*cells).score == 0
    assert grade_affine(*cells, python_version="3.99.0").score is None


def test_termination_message_names_the_task_and_the_limit(grade_affine):
    result = grade_affine(
        "def affine(x, W, b):\n    [open(str(k), 'w').close() for k in range(101)]"
    )
    assert result.message.startswith(
        "✗ affine exceeded the scratch directory's limit of 100 files."
    )


def test_package_is_found_beside_a_notebook_in_a_subdirectory(grade_affine):
    files = {"work/utils/acts.py": b"def scale(y):\n    return y", "numpy/notes.py": b"1 / 0"}
    assert grade_affine("from utils.acts import scale", SCALED_AFFINE, files=files).score == 1


def serialize_notebook(*sources):
    return json.dumps(new_notebook(cells=[*map(new_code_cell, sources)])).encode()


def make_readout_use_affine(notebook):
    find_cell(notebook, "readout").source = (
        "def readout(params, hs):\n"
        '    affine = rnnlab.answers("affine").affine\n'
        '    return np.stack([affine(h, params["V"], params["c"]) for h in hs])'
    )
    return notebook


@pytest.mark.parametrize(
    ("files", "has_own_answer"),
    [
        ({"my_answers (1).py": format_sections({"affine": AFFINE}).encode()}, True),
        ({"00_warmup.ipynb": serialize_notebook(f"%%time\n{AFFINE}")}, True),
        ({"00_warmup.ipynb": serialize_notebook(WRONG_AFFINE)}, False),
        ({"catch_up_00_warmup.py": format_sections({"affine": AFFINE}).encode()}, False),
        ({"00_warmup_solved.ipynb": serialize_notebook(AFFINE)}, False),
        ({"my_answers.py": b"# %% answer: affine\nimport rnnlab\n"
          b"affine = rnnlab.answers('affine').affine"}, False),
        ({}, False),
    ],
    ids=["saved", "notebook", "wrong", "catch-up", "solutions", "circular", "none"],
)  # fmt: skip
@pytest.mark.slow
def test_answers_come_only_from_the_students_own_code(released, sandbox, files, has_own_answer):
    notebook = make_readout_use_affine(
        synthetic_submissions.build_answered_notebook(released, "01_rnn")
    )
    assignment = Assignment("01_rnn", released / "source/01_rnn", 0)
    result = grade_task("readout", notebook, assignment, sandbox, files)
    assert result.score == (get_max_scores("01_rnn")["readout"] if has_own_answer else None), (
        result.message
    )


def test_answers_come_from_the_same_notebook(warmup, sandbox):
    forward = "def affine(x, W, b):\n    return x @ W.T + b"
    backward = """def affine_backward(x, W, dy):
    return rnnlab.answers("affine").affine(dy, W.T, 0), dy.T @ x, dy.sum(axis=0)"""
    notebook = new_notebook(cells=[*map(new_code_cell, [SETUP, forward, backward])])
    result = grade_task("affine_backward", notebook, warmup, sandbox)
    assert result.score == get_max_scores("00_warmup")["affine_backward"], result.message


@pytest.mark.slow
def test_answers_come_from_the_students_own_earlier_submission(course):
    notebook = make_readout_use_affine(
        synthetic_submissions.build_answered_notebook(course, "01_rnn")
    )
    submit_notebook(
        course,
        "with",
        "00_warmup",
        synthetic_submissions.build_answered_notebook(course, "00_warmup"),
    )
    for student in ("with", "without"):
        submit_notebook(course, student, "01_rnn", notebook)
    CourseCli(course)("grade 01_rnn")
    assert get_task_scores(course, "01_rnn", "with") == get_max_scores("01_rnn")
    assert get_task_scores(course, "01_rnn", "without") == get_max_scores("01_rnn") | {
        "readout": None
    }


@pytest.mark.slow
def test_submitted_code_is_found_without_landlock(course):
    constructs = ["relative imports", "namespace package", "%run", "rnnlab.answers", "data file"]
    for index, construct in enumerate(constructs):
        scenario, directory = build_scenario(construct), course / f"submitted/{index}/00_warmup"
        files = scenario.files | {"00_warmup.ipynb": serialize_notebook(*scenario.saved_cells)}
        for path, data in files.items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_bytes(data)
    run_command(course, *WITHOUT_LANDLOCK, "rnncourse", "grade", "00_warmup")
    scores = [
        get_task_scores(course, "00_warmup", str(index))["affine"]
        for index in range(len(constructs))
    ]
    assert scores == [1, 1, 1, 1, None]


def add_ordinary_scratch_work(notebook, assignment):
    """Try out each task, edit the experiments, and give the set-up cell another site's address."""
    insert_cells(
        notebook, "setup", *SCRATCH_CELLS, "!pip install numpy\nfrom google.colab import drive"
    )
    setup = find_cell(notebook, "setup")
    setup.source = setup.source.replace('_unpack("")', '_unpack("kit.zip")')
    for name in get_max_scores(assignment):
        insert_cells(
            notebook, name, f"out = {name}(x, W)\nprint(out)\nplt.plot(out)\n%timeit {name}(x, W)"
        )
    experiments = [item for item in notebook.cells if "experiment" in item.metadata.get("tags", [])]
    for experiment in experiments[::2]:
        experiment.source = experiment.source.replace("if my:\n", "if my:\n    print(x)\n")


@pytest.mark.parametrize("name", ASSIGNMENTS)
@pytest.mark.slow
def test_ordinary_wrong_and_blank_answers_are_final(released, sandbox, name):
    assignment = Assignment(name, released / "source" / name, 0)
    mistakes = {item.task: item for item in MISTAKES if item.task in get_max_scores(name)}
    wrong = synthetic_submissions.build_answered_notebook(released, name, mistakes.values())
    blank = synthetic_submissions.read_course_notebook(released, "release", name)

    def grade(notebook):
        add_ordinary_scratch_work(notebook, name)
        results = grade_notebook(notebook, assignment, sandbox)
        return {get_task_name(cell_id): result for cell_id, result in results}

    for task, result in grade(wrong).items():
        assert result.outcome is CellOutcome.FAILED, result.message
        assert result.score < get_max_scores(name)[task]
        assert result.mistake_id == mistakes[task].id
    for result in grade(blank).values():
        assert (result.score, result.outcome) == (0, CellOutcome.FAILED), result.message
        assert "not written yet" in result.message
