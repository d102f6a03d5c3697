"""A call's outcome is a record, which survives the sandbox's wire format."""

import numpy as np
import pytest

from rnnlab import array_codec
from rnnlab.checks.execution import (
    MAX_OUTPUT_LENGTH,
    Failure,
    FailureKind,
    call_function,
    deserialize_outcome,
    format_failure,
    serialize_outcome,
)

ARGS = {"x": np.ones((2, 3))}


def raise_not_implemented(x):
    raise NotImplementedError()


def multiply_mismatched_shapes(x):
    print("before")
    return x @ x


@pytest.mark.parametrize(
    ("function", "kind", "error_type"),
    [
        (raise_not_implemented, FailureKind.NOT_IMPLEMENTED, "NotImplementedError"),
        (multiply_mismatched_shapes, FailureKind.EXCEPTION, "ValueError"),
        (lambda x: x.fill(0), FailureKind.INPUT_MODIFIED, ""),
    ],
)
def test_a_failure_is_classified_and_round_trips(function, kind, error_type):
    exceptions = []
    outcome = call_function(function, ARGS, exceptions.append)
    assert (outcome.result, outcome.failure.kind, outcome.error_type) == (None, kind, error_type)
    assert "".join(type(error).__name__ for error in exceptions) == error_type
    assert ARGS["x"].all()
    reply = array_codec.dumps(serialize_outcome(outcome))
    assert deserialize_outcome(array_codec.loads(reply)) == outcome


@pytest.mark.parametrize("kind", FailureKind)
def test_every_kind_of_failure_has_a_message(kind):
    assert format_failure(Failure(kind, "KeyError", name="x")).endswith(".")


@pytest.mark.parametrize(
    "data",
    [
        None,
        (None, None),
        (None, None, 1),
        (None, "text", ""),
        (None, ("no_such_kind", "", "", "", "", ""), ""),
        (None, ("exception", 1, "", "", "", ""), ""),
        (None, ("exception", "", "", "", "", ()), ""),
    ],
)
def test_a_malformed_reply_is_rejected(data):
    with pytest.raises(ValueError, match=r"serialized|FailureKind"):
        deserialize_outcome(data)


def test_a_reply_is_truncated_and_a_failed_call_has_no_result():
    text = "x" * 10**5
    outcome = deserialize_outcome((1.0, ("exception", text, text, text, text, text), text))
    assert outcome.result is None
    assert len(outcome.output) < 2 * MAX_OUTPUT_LENGTH
    assert len(format_failure(outcome.failure)) < MAX_OUTPUT_LENGTH


@pytest.mark.parametrize(
    ("body", "error_type", "name"),
    [
        ("return missing", "NameError", "missing"),
        ("y += 1", "UnboundLocalError", ""),
        ("(lambda: y)(); y = 1", "NameError", ""),
        ("import no_such_module", "ModuleNotFoundError", "no_such_module"),
        ("import math; math.missing", "AttributeError", "math"),
        ("x.missing", "AttributeError", ""),
    ],
)
def test_a_failure_names_the_undefined_global_or_the_module(body, error_type, name):
    exec(f"def answer(x): {body}", namespace := {})
    failure = call_function(namespace["answer"], ARGS).failure
    assert (failure.error_type, failure.name) == (error_type, name)
