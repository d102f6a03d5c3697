"""Saved answers include their helpers and nothing else, and later notebooks find them."""

import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

import rnnlab
from rnnlab.answer_store import answers_file, store

SETUP = "import numpy as np\nimport rnnlab"


@pytest.fixture
def run_notebook(tmp_path, monkeypatch):
    """A function that runs `cells` in `directory` as a new kernel would, and checks `task`."""

    def run(directory, task, *cells):
        (tmp_path / directory).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / directory)
        namespace = {"_ih": [SETUP, *cells]}
        for cell in namespace["_ih"]:
            exec(cell, namespace)
        monkeypatch.setattr(store, "_passed", {})
        points = rnnlab.check(task, namespace)
        store._passed.clear()
        return points

    return run


AFFINE = "def affine(x, W, b):\n    return helper(x, W) + b  # mine"


@pytest.mark.parametrize(
    "cells",
    [
        ["def helper(x, W): return x @ W.T", AFFINE],
        [AFFINE, "def helper(x, W): return 0", "helper = lambda x, W: x @ W.T"],
        ["from numpy import *", "def helper(x, W): return inner(x, W)", AFFINE],
        ["import functools", "helper = functools.partial(np.einsum, 'bd,hd->bh')", AFFINE],
        ["F = {}\nF['f'] = np.inner", "def helper(x, W): return F['f'](x, W)", AFFINE],
        ["k = 0; k += 1", "class A:\n  f = lambda _, x, W: k * x @ W.T", "helper = A().f", AFFINE],
        ["try:\n  from nowhere import helper\nexcept ImportError:\n  helper = np.inner", AFFINE],
        ["F = [0]", "F.insert(0, np.inner)", "def helper(x, W): return F[0](x, W)", AFFINE],
        ["def load():\n  global helper\n  helper = np.inner", "load()", AFFINE],
        ["def same(f): return f", "@same\ndef helper(x, W): return x @ W.T", AFFINE],
    ],
)
def test_helpers_are_saved_and_unrelated_code_is_not(run_notebook, cells):
    assert run_notebook("all", "affine", "x = 'scratch'", *cells, "W = 'scratch'; print(W)") == 1
    text = Path("my_answers.py").read_text()
    assert "# mine" in text
    assert "scratch" not in text
    assert rnnlab.answers("affine").affine(np.ones((1, 2)), np.ones((1, 2)), 1) == 3


def test_exercises_may_share_helper_names_and_be_in_sibling_directories(run_notebook):
    run_notebook("00_warmup", "affine", "helper = np.inner", AFFINE)
    run_notebook("01_rnn", "one_hot", "helper = np.eye\ndef one_hot(t, K): return helper(K)[t]")
    my = rnnlab.answers("affine", "one_hot")
    assert my.affine(my.one_hot(np.array([1]), 2), np.array([[5.0, 7.0]]), 0) == 7


def test_a_later_failure_keeps_the_saved_answer(run_notebook):
    run_notebook("all", "affine", "helper = np.inner", AFFINE)
    assert run_notebook("all", "affine", "helper = np.outer", AFFINE) == 0
    assert "np.inner" in Path("my_answers.py").read_text()


def test_an_answer_that_fails_in_isolation_is_not_saved(run_notebook, capsys):
    assert run_notebook("all", "affine", "globals()['helper'] = np.inner", AFFINE) == 1
    assert "Not saved" in capsys.readouterr().out
    assert not Path("my_answers.py").exists()


def test_saved_answer_includes_what_it_needs_set_on_a_module(run_notebook, monkeypatch):
    monkeypatch.setattr(np, "product_of", None, raising=False)
    cells = ["setattr(np, 'product_of', np.inner)", "helper = lambda x, W: np.product_of(x, W)"]
    assert run_notebook("all", "affine", *cells, AFFINE) == 1
    del np.product_of  # as in a new kernel
    assert rnnlab.answers("affine").affine(np.ones((1, 2)), np.ones((1, 2)), 1) == 3


def test_a_missing_answer_names_its_exercise(run_notebook, capsys):
    run_notebook("all", "affine", "helper = np.inner", AFFINE)
    assert rnnlab.answers("affine", "scan", "bptt") is None
    assert "in exercise 01_rnn: scan\n  in exercise 02_bptt: bptt\n" in capsys.readouterr().out


def test_a_copy_that_a_download_renamed_is_read_after_the_file_itself(run_notebook):
    run_notebook("all", "affine", "helper = np.inner", AFFINE)
    Path("my_answers.py").rename("my_answers (1).py")
    assert rnnlab.answers("affine").affine.__globals__["helper"] is np.inner
    run_notebook("all", "affine", "helper = lambda x, W: x @ W.T", AFFINE)
    assert rnnlab.answers("affine").affine.__globals__["helper"] is not np.inner


def write_notebook(path, helper="np.inner", output="✓ affine passes all 3 cases."):
    check = new_code_cell("1 / 0", outputs=[new_output("stream", text=f"{output}\nPoints: 1")])
    cells = [*map(new_code_cell, [SETUP, "%pwd", f"helper = {helper}", AFFINE]), check]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells), path)


@pytest.fixture
def empty_directory(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setattr(store, "_passed", {})


@pytest.mark.parametrize(
    "path",
    [
        "00_warmup.ipynb",
        "../00_warmup/00_warmup (2).ipynb",
        store.COLAB_DRIVE_DIRECTORY / "Copy of 00_warmup.ipynb",
    ],
)
def test_a_lost_answer_is_recovered_from_its_notebook(empty_directory, path):
    write_notebook(path)
    Path("catch_up_00_warmup.py").write_text(
        answers_file.format_sections({"affine": "affine = print"})
    )
    assert rnnlab.answers("affine").affine(np.ones((1, 2)), np.ones((1, 2)), 1) == 3


def test_only_a_notebook_that_passed_and_still_does_is_used(empty_directory, capsys, monkeypatch):
    write_notebook("00_warmup edited.ipynb", helper="np.outer")
    write_notebook("00_warmup unchecked.ipynb", output="✗ affine fails case 1 of 3")
    for index, damaged in enumerate(["", "[]", '{"cells": [1]}']):
        Path(f"00_warmup {index}.ipynb").write_text(damaged)
    monkeypatch.setitem(sys.modules, "google.colab", None)
    assert rnnlab.answers("affine") is None
    assert "Mount Drive" in capsys.readouterr().out
