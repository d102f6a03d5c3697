"""Equivalent representations of a correct result pass, and a rejected one is explained."""

import nbformat
import numpy as np
import pytest

import rnnref
from rnnlab.checks.comparison import TOLERANCE, MismatchKind
from rnnlab.checks.diagnosis import CheckStatus
from rnnlab.checks.partial_credit import passes_all_cases
from rnnlab.checks.task_cases import load_task
from rnnref.mistakes import MISTAKES_BY_ID
from rnnref.tasks import TASKS, CaseSampler
from support.helpers import ASSIGNMENTS, ROOT, diagnose_function


def convert_to_lists(tree):
    if isinstance(tree, dict):
        return {key: convert_to_lists(child) for key, child in tree.items()}
    if isinstance(tree, tuple | list):
        return getattr(type(tree), "_make", list)(map(convert_to_lists, tree))
    is_convertible = isinstance(tree, np.ndarray) and tree.dtype != np.float32
    return tree.tolist() if is_convertible else tree


def return_lists(function):
    return lambda *args: convert_to_lists(function(*args))


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.slow
def test_lists_pass_for_arrays_and_tuples(name):
    answer = return_lists(TASKS[name].function)
    assert diagnose_function(load_task(name), answer).status is CheckStatus.PASSED
    assert passes_all_cases(TASKS[name].build_task(CaseSampler.from_seed(0)), answer)


def test_a_list_of_rows_passes_for_a_matrix():
    assert passes_all_cases(load_task("generate"), lambda *args: list(rnnref.generate(*args)))


def test_a_mistake_is_identified_in_a_list():
    mistake = MISTAKES_BY_ID["sample.boundary-on-the-wrong-side"]
    answer = return_lists(mistake.compile_function())
    assert diagnose_function(load_task("sample"), answer).mistake_id == mistake.id


@pytest.mark.parametrize(
    ("name", "convert", "kind", "message"),
    [
        ("sample", lambda tokens: tokens * 1.0, "NOT_INTEGER", "only integers as indices"),
        ("sample", lambda tokens: [*tokens, 0], "SHAPE", "tokens is an array of shape (21,), but"),
        ("sample", lambda tokens: list(map(str, tokens)), "SHAPE", "tokens is a list of 20, but"),
        ("affine", lambda y: (y,), "SHAPE", "y is a tuple of 1, but"),
        ("affine", np.float32, "NOT_FLOAT64", "Rounding in float32 can exceed the tolerance."),
        ("rnn_step", lambda pair: (pair[0], tuple(pair[1])), "STRUCTURE", "its fields by name"),
    ],
)
def test_a_rejected_representation_is_explained(name, convert, kind, message):
    function = TASKS[name].function
    diagnosis = diagnose_function(load_task(name), lambda *args: convert(function(*args)))
    assert diagnosis.mismatch.kind is MismatchKind[kind]
    assert message in diagnosis.message


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_each_exercise_states_the_grading_rules_before_its_first_task(assignment):
    introduction = nbformat.read(ROOT / f"exercises/{assignment}.ipynb", 4).cells[0].source
    rules = introduction.partition("**Grading rules.**")[2]
    assert f"$10^{{{np.log10(TOLERANCE):.0f}}}$" in rules
    assert "Do not modify an argument" in rules
