"""A catalogued mistake is identified when it is made, and never otherwise."""

import re

import pytest

from rnnlab.checks.diagnosis import CheckStatus, Diagnosis, diagnose_outcomes
from rnnlab.checks.execution import CallOutcome, Failure, FailureKind
from rnnlab.checks.fingerprint import compute_fingerprint, is_same_fingerprint
from rnnlab.checks.partial_credit import find_correct_in_case, run_cases
from rnnlab.checks.task_cases import load_task
from rnnref.mistakes import MISTAKES, MISTAKES_BY_ID
from rnnref.tasks import TASKS
from support.alternatives import ALTERNATIVES
from support.helpers import diagnose_function
from support.uncatalogued_answers import CORRECT_SOURCES, WRONG_ANSWERS, define_answer


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake.id)
@pytest.mark.slow
def test_each_catalogued_mistake_is_identified_with_a_reference_to_the_book(mistake):
    task = load_task(mistake.task)
    outcomes = run_cases(task, mistake.compile_function())
    diagnosis = diagnose_outcomes(task, outcomes)
    assert (diagnosis.status, diagnosis.mistake_id) == (CheckStatus.FAILED, mistake.id)
    assert len(diagnosis.correct_outputs) < len(task.output_names)
    assert re.search(rf"{re.escape(mistake.title)}\. .*(\(\d+\.\d+\)|“.+”)", diagnosis.message)
    # The fingerprint of an exception is only its type, which any other bug could share, so the
    # mistake must fail some case without raising one.
    assert any(
        not outcome.error_type and find_correct_in_case(task, case, outcome) < {*task.output_names}
        for case, outcome in zip(task.cases, outcomes)
    )


@pytest.mark.parametrize("name", TASKS)
def test_alternative_correct_answers_get_no_hint(name):
    task = load_task(name)
    message = f"✓ {name} passes all {len(task.cases)} cases."
    expected = Diagnosis(CheckStatus.PASSED, set(task.output_names), message)
    assert diagnose_function(task, ALTERNATIVES[name]) == expected
    if name in CORRECT_SOURCES:
        assert diagnose_function(task, define_answer(name)) == expected


@pytest.mark.parametrize("label", WRONG_ANSWERS, ids=lambda label: label["task"])
def test_uncatalogued_answers_are_localized_and_never_misidentified(label):
    function = define_answer(label["task"], label["edits"])
    diagnosis = diagnose_function(load_task(label["task"]), function)
    failure, location = diagnosis.failure, diagnosis.location
    if "raises" in label:
        assert (failure.error_type, failure.source_line) == (label["raises"], label["line"])
    elif "changes" in label:
        assert failure == Failure(FailureKind.INPUT_MODIFIED, name=label["changes"])
    else:
        assert location.path in label["first"]
        assert "gates" not in label or set(location.gates) == set(label["gates"])
        assert "step" not in label or location.steps[0] == label["step"]
    assert diagnosis.mistake_id == label.get("mistake_id"), label["description"]


def test_a_mistake_with_a_second_bug_is_not_identified():
    mistaken = MISTAKES_BY_ID["lstm_step_backward.s-for-s-prev"].compile_function()

    def answer(*args):
        dparams, dx, dstate = mistaken(*args)
        return dparams, dx * (1 + 1e-4), dstate

    diagnosis = diagnose_function(load_task("lstm_step_backward"), answer)
    assert (diagnosis.mistake_id, diagnosis.location.gates) == (None, ("f",))


def test_a_failures_fingerprint_ignores_its_text():
    def is_same(*failures):
        return is_same_fingerprint(*(compute_fingerprint([CallOutcome(None, f)]) for f in failures))

    exception = Failure(FailureKind.EXCEPTION, "ValueError", "one message", source_line="a = b")
    assert is_same(exception, exception._replace(error_message="another", source_line="c = d"))
    assert not is_same(exception, exception._replace(error_type="KeyError"))
    modified = Failure(FailureKind.INPUT_MODIFIED, name="x")
    assert not is_same(modified, modified._replace(name="W"))
