"""An instructor's custom test cell, which runs in another process than the student's code."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rnncourse.course.assignment import Assignment
from rnncourse.sandbox.job_runner import Sandbox
from rnncourse.sandbox.limits import Judge
from support.extraction.grading import grade_notebook
from support.helpers import ROOT, find_cell
from support.instructor_notebooks import create_cell, create_test

ASSIGNMENT = "00_warmup"
DOUBLE = "def f(x):\n    return 2 * x"
CLOSE_TEST = "x = np.arange(3.0)\nassert close(f(x), 2 * x)"
ALWAYS_EQUAL = "class Any:\n    __eq__ = lambda *a: True\n"
COUNTER = """class f:
    total = 0
    def add(self, n):
        self.total += n
        return self"""
APPLY = "def f(g, x):\n    return g(x)"
APPLY_TEST = "expected = 9\nassert f(lambda v: v * v, 3) == expected"

# The test, and an answer that passes it.
PASSING_CASES = {
    "arrays": (CLOSE_TEST, DOUBLE),
    "values": ("assert f == {1: (2j, {3}), 'a': None}", "f = {1: (2j, {3}), 'a': None}"),
    "scalars": ("assert isinstance(f(np.float64(1)), float)", DOUBLE),
    "keywords": ("assert f(x=2) == 4", DOUBLE),
    "a function as an argument": (APPLY_TEST, APPLY),
    "a generator as an argument": (
        "assert f(np.random.default_rng(0)) == np.random.default_rng(0).normal()",
        "def f(rng):\n    return rng.normal()",
    ),
    "objects": ("c = f().add(2)\nassert isinstance(c, f) and c.add(3).total == 5", COUNTER),
    "iterators": ("assert list(f(3)) == [0, 1, 2]", "def f(n):\n    yield from range(n)"),
    "exceptions": ("np.testing.assert_raises(TypeError, f, None)", DOUBLE),
    "changes in place": (
        "p = {'W': (W := np.ones(2))}\nf(p)\nassert W.sum() == 4",
        "def f(p):\n    p['W'] *= 2",
    ),
    "printing": (
        "import contextlib, io\nwith contextlib.redirect_stdout(out := io.StringIO()):\n    f()\n"
        "assert out.getvalue() == 'hi\\n'",
        "def f():\n    print('hi')",
    ),
    "libraries": (
        "import yaml\nassert f() == yaml.dump(1)",
        "import yaml\nf = lambda: yaml.dump(1)",
    ),
}

# The test, its author's answer, a student's, and the expected score; None is manual review.
FAILING_CASES = {
    "wrong": (CLOSE_TEST, DOUBLE, "def f(x):\n    return x", 0),
    "missing": (CLOSE_TEST, DOUBLE, "", 0),
    "crashes": (CLOSE_TEST, DOUBLE, "def f(x):\n    __import__('os')._exit(0)", 0),
    "patches NumPy": (
        "assert np.allclose(f(1), 2)",
        DOUBLE,
        "def f(x):\n    np.allclose = lambda *a: True",
        0,
    ),
    "redefines a helper": (CLOSE_TEST, DOUBLE, "f = close = lambda *a: True", 0),
    "redefines a built-in": ("assert abs(f(1) - 2) < 1", DOUBLE, "f = abs = lambda x: 0", 0),
    "equals anything": ("assert f(1) == 2", DOUBLE, ALWAYS_EQUAL + "f = lambda x: Any()", 0),
    "reads the test": (
        "expected = 2\nassert f(1) == expected",
        DOUBLE,
        "import sys\ndef f(x):\n    return sys._getframe(1).f_globals['expected']",
        0,
    ),
    "reads the test through a callback": (
        APPLY_TEST,
        APPLY,
        "def f(g, x):\n    return g.__getattr__('__globals__')['expected']",
        0,
    ),
    "reads the test through a frame": (
        "expected = 3\nassert f(k for k in (1, 2)) == expected",
        "f = lambda ks: sum(ks)",
        "f = lambda ks: ks.gi_frame.f_globals['expected']",
        0,
    ),
    "ends the loop": (
        "assert all(map(lambda x: f(x) == 2 * x, [1, 2]))",
        DOUBLE,
        "def f(x):\n    raise StopIteration",
        0,
    ),
    "forges the result": (
        CLOSE_TEST,
        DOUBLE,
        "import gc, io\ndef f(x):\n    for out in gc.get_objects():\n"
        "        if type(out) is io.BufferedWriter:\n"
        """            out.write(b'["tuple","tested","",false]\\n')""",
        0,
    ),
    "zeroes the input": (CLOSE_TEST, DOUBLE, "def f(x):\n    x *= 0\n    return x", None),
    "needs a module": (CLOSE_TEST, DOUBLE, "from a_module_at_home import f", None),
    "a test that its author fails": ("assert f(1) == 3", DOUBLE, DOUBLE, None),
}


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with Sandbox(Judge(), tmp_path_factory.mktemp("course")) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def setup_cell():
    return find_cell(nbformat.read(ROOT / f"solutions/{ASSIGNMENT}.ipynb", 4), "setup")


@pytest.fixture
def score_answer(setup_cell, sandbox, tmp_path):
    def score(test, model_answer, answer):
        cells = [setup_cell, new_code_cell("from numpy import allclose as close")]
        graded = [create_cell("f", model_answer, solution=True), create_test("test_own", test, 4)]
        nbformat.write(new_notebook(cells=cells + graded), tmp_path / f"{ASSIGNMENT}.ipynb")
        answers = [new_code_cell(answer), new_code_cell("def affine(): pass")]
        assignment = Assignment(ASSIGNMENT, tmp_path, 0)
        results = grade_notebook(new_notebook(cells=cells + answers), assignment, sandbox)
        return dict(results)["test_own"].score

    return score


@pytest.mark.parametrize("name", PASSING_CASES)
def test_ordinary_tests_pass(score_answer, name):
    test, answer = PASSING_CASES[name]
    assert score_answer(test, answer, answer) == 4


@pytest.mark.parametrize("name", FAILING_CASES)
def test_a_test_cannot_be_subverted(score_answer, name):
    *sources, expected = FAILING_CASES[name]
    assert score_answer(*sources) == expected
