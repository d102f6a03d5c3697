"""What `rnnlab.check` prints and returns. Its wording is what students read."""

import subprocess
import sys
import warnings

import numpy as np
import pytest

import rnnref
from rnnlab import check
from rnnlab.answer_store import store
from rnnlab.errors import RnnlabError


@pytest.fixture(autouse=True)
def isolate_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(store, "_passed", {})


@pytest.fixture
def run_check(capsys):
    def run(name, function, **namespace):
        points = check(name, {name: function, **namespace})
        captured = capsys.readouterr()
        assert type(points) is float
        assert captured.err == ""
        assert "Traceback" not in captured.out
        return points, captured.out

    return run


class AlwaysEqual(np.ndarray):
    def __eq__(self, other):
        return True

    def __sub__(self, other):
        return np.zeros(self.shape)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (
            lambda dW: dW.T,
            "dW is an array of shape (3, 4), but it should be an array of shape (4, 3)",
        ),
        (lambda dW: None, "dW is None, but it should be an array of shape (4, 3)."),
        (lambda dW: dW * np.nan, "dW contains NaN."),
        (lambda dW: dW * np.inf, "dW contains infinity."),
        (lambda dW: dW.astype(np.float32), "dW has dtype float32, but it should be float64."),
        (lambda dW: dW.astype(complex), "dW has dtype complex128"),
        (lambda dW: dW.astype(object), "dW is of type array of dtype object"),
        (lambda dW: [*dW[:-1], dW[-1, :1]], "dW is a list of 4, but"),
        (lambda dW: np.empty(0), "dW is an array of shape (0,)"),
        (lambda dW: dW.sum(), "dW is a single number"),
        (lambda dW: (2 * dW).view(AlwaysEqual), "dW is wrong (relative error 0.5)"),
        (lambda dW: dW * (1 + 1e-5), "dW is wrong (relative error 1e-05)"),
    ],
)
def test_an_incorrect_array_is_reported(run_check, corrupt, message):
    def answer(x, W, dy):
        dx, dW, db = rnnref.affine_backward(x, W, dy)
        return dx, corrupt(dW), db

    points, output = run_check("affine_backward", answer)
    assert points == 1.33  # for dx and db
    assert message in output


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda state, cache: None, "It returned None instead of state, cache."),
        (
            lambda state, cache: state[0],
            "It should return state, cache, but its result is an array",
        ),
        (lambda state, cache: (state[0], cache), "A tuple of one needs its comma"),
        (lambda state, cache: (state, tuple(cache)), "it should be of type RNNCache"),
        (lambda state, cache: (state, cache._replace(h_prev=cache.h)), "cache.h_prev is wrong"),
        (lambda state, cache: sys.exit(), "raised SystemExit."),
        (lambda state, cache: cache.x @ cache.h, "cache.x @ cache.h"),
    ],
)
def test_an_incorrect_result_is_explained(run_check, corrupt, message):
    points, output = run_check("rnn_step", lambda *args: corrupt(*rnnref.rnn_step(*args)))
    assert points < 2
    assert message in output


@pytest.mark.parametrize(
    ("modify", "path"),
    [
        (lambda params, state: state[0].fill(0), "state[0]"),
        (lambda params, state: params["b"].fill(np.nan), "params['b']"),
        (lambda params, state: params.pop("U"), "params['U']"),
        (lambda params, state: params.update(W=params["W"].T), "params['W']"),
    ],
)
def test_a_modified_input_is_reported_and_affects_no_later_check(run_check, modify, path):
    def answer(params, x, state):
        result = rnnref.rnn_step(params, x, state)
        modify(params, state)
        return result

    assert f"changed its input {path}," in run_check("rnn_step", answer)[1]
    assert run_check("rnn_step", rnnref.rnn_step)[0] == 2


def test_prints_and_warnings_cost_nothing(run_check):
    def answer(x, W, b):
        print("to stderr", file=sys.stderr)
        warnings.warn("careful", stacklevel=1)
        np.log(np.zeros(1))
        print("x" * 10**6)
        return rnnref.affine(x, W, b)

    points, output = run_check("affine", answer)
    assert points == 1
    assert all(text in output for text in ["to stderr", "careful", "divide by zero", "[cut]"])
    assert len(output) < 3000


def test_missing_and_unimplemented_functions_say_what_to_do(run_check):
    def stub(x, W, b):
        raise NotImplementedError()

    assert "affine is not defined" in run_check("affine", None)[1]
    assert "affine is not written yet" in run_check("affine", stub)[1]
    with pytest.raises(RnnlabError, match="no task called"):
        check("../affine", {})


def test_the_numerical_check_uses_only_a_forward_function_that_passed(run_check):
    def unchecked_forward(*args):
        pytest.fail("an unchecked forward function was called")

    points, output = run_check(
        "lstm_step_backward", rnnref.lstm_step_backward, lstm_step=unchecked_forward
    )
    assert (points, "against a correct lstm_step" in output) == (5, True)

    run_check("lstm_step", rnnref.lstm_step)

    def double_dx(*args):
        dparams, dx, dstate = rnnref.lstm_step_backward(*args)
        return dparams, 2 * dx, dstate

    points, output = run_check("lstm_step_backward", double_dx)
    assert (points, "against your own lstm_step" in output) == (3.33, True)
    assert [line.split()[0] for line in output.splitlines() if "WRONG" in line] == ["x"]


@pytest.mark.slow
def test_checks_need_only_numpy():
    script = """
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "ipywidgets", "IPython", "rnnref", "rnncourse"]))
import rnnlab
assert rnnlab.check("affine", {"affine": lambda x, W, b: x @ W.T + b}) == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)
