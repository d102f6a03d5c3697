"""The library in a browser: shortened training runs, and the matplotlib fallback."""

import base64
import itertools
import re
from xml.etree import ElementTree

import nbclient
import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook

import rnnlab
from support.helpers import ASSIGNMENTS, ROOT

HIDE_MATPLOTLIB = """
import sys
from importlib.machinery import PathFinder

class FinderWithoutMatplotlib(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        return None if name == "matplotlib" else super().find_spec(name, *rest)

sys.meta_path[sys.meta_path.index(PathFinder)] = FinderWithoutMatplotlib
import rnnlab
"""
INSTALL_FALLBACK = """
from unittest.mock import patch
with patch.object(rnnlab.browser, "ACTIVE", True):
    rnnlab.plots.matplotlib_fallback.import_hook.install_fallback()
"""
# Limits every run to the browser's minimum number of updates, and records every reference answer
# as passed. Only the first updates compute gradients: the experiments need a run's length, and
# their results are not checked here.
SHORTEN_RUNS = """
from rnnref.tasks import TASKS

def train_briefly(gradients, *args, browser=rnnlab.browser, train=rnnlab.train, **options):
    browser.SHARE = 0.001  # whatever the exercise has set
    results = []

    def compute_first_gradients(*inputs):
        if len(results) < 3:
            results.append(gradients(*inputs))
            return results[-1]
        loss, grads, state = results[-1]
        return loss, {name: 0 * grad for name, grad in grads.items()}, state

    return train(compute_first_gradients, *args, **options)

rnnlab.train = train_briefly
# Beam search is slow on an untrained model, which never ends a word.
first = rnnlab.data.Pairs.first
rnnlab.data.Pairs.first = lambda pairs, count, first=first: first(pairs, min(count, 20))
for name, spec in TASKS.items():
    rnnlab.answer_store.store.record_check_result(name, spec.function)
"""


def get_text(outputs):
    return "".join(output.get("text", "") for output in outputs)


def list_figures(outputs):
    """Return the SVG of each figure among a cell's `outputs`."""
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    return [base64.b64decode(data).decode() for data in re.findall(r'xml;base64,([^"]+)', html)]


@pytest.mark.training
def test_every_experiment_completes_when_shortened_and_without_matplotlib(tmp_path):
    cells = [new_code_cell(HIDE_MATPLOTLIB + INSTALL_FALLBACK + SHORTEN_RUNS)]
    for name in ASSIGNMENTS:
        cells.append(new_code_cell("%reset -f", metadata={"exercise": name}))
        for cell in nbformat.read(ROOT / f"solutions/{name}.ipynb", 4).cells:
            if cell.cell_type == "code" and not cell.id.startswith("test_"):
                cells.append(new_code_cell(cell.source, metadata={"exercise": name}))
    nbclient.NotebookClient(new_notebook(cells=cells), timeout=600).execute(cwd=str(tmp_path))
    for name in ASSIGNMENTS:
        outputs = [
            o for cell in cells if cell.metadata.get("exercise") == name for o in cell.outputs
        ]
        assert [output.text for output in outputs if output.get("name") == "stderr"] == []
        text = get_text(outputs)
        assert "Cut short for the browser" in text and "Not supported" not in text, name
        assert list_figures(outputs), name
        for figure in list_figures(outputs):
            assert ElementTree.fromstring(figure).findall("{*}svg/{*}g/*"), name
            assert not re.search(r"[ML ]-?(nan|inf)\b", figure)


@pytest.mark.parametrize(
    ("requested_steps", "actual_steps"), [(20, 20), (100, 50), (600, 150), (1500, 400)]
)
def test_a_shortened_run_is_reported_and_equals_a_run_of_that_length(
    monkeypatch, capsys, requested_steps, actual_steps
):
    def run_training(steps):
        return rnnlab.train(
            lambda p, xs, ys, state: (np.sum(p["w"] ** 2), {"w": 2 * p["w"]}, None),
            {"w": np.full(1, 9.0)},
            itertools.repeat((np.ones((1, 1)), np.ones((1, 1)))),
            steps=steps,
            rate=0.01,
            validate=lambda p: p["w"][0] ** 2,
        )

    expected = run_training(actual_steps)
    monkeypatch.setattr(rnnlab.browser, "SHARE", 0.25)
    run = run_training(requested_steps)
    assert run.losses == expected.losses and run.validation == expected.validation
    assert (
        run.validation[requested_steps]
        == run.validation.get(requested_steps)
        == expected.validation[actual_steps]
    )
    assert (f"{actual_steps} of {requested_steps} updates" in capsys.readouterr().out) == (
        actual_steps < requested_steps
    )
    with pytest.raises(KeyError):
        run.validation[requested_steps - 1]


CELL_SOURCES = {
    "hide": HIDE_MATPLOTLIB,
    "desktop_plot": "rnnlab.plots.axes()",
    "desktop_import": "import matplotlib",
    "install": INSTALL_FALLBACK + "import matplotlib.pyplot as plt",
    "magic": "%matplotlib inline",
    "pairs": "plt.plot([0, 1], [0, 1], 'r', [0, 1], [1, 0], 'k'); plt.legend(['up', 'down']);",
    "figures": "plt.figure(); plt.plot([1, 2]); plt.figure(); plt.hist([[1, 2], [2, 3]]);",
    "savefig": "plt.plot([1, 2]); plt.savefig('plot.png'); plt.close(); print('continued')",
    "imports": "from matplotlib.colors import LogNorm\nplt.imshow([[1]], norm=LogNorm());",
    "explore": "rnnlab.explore(lambda figure, value: figure.subplots(), [1, 2], alt='A plot')",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """The outputs of CELL_SOURCES, run in order in one kernel."""
    notebook = new_notebook(cells=[new_code_cell(source) for source in CELL_SOURCES.values()])
    client = nbclient.NotebookClient(notebook, timeout=600, allow_errors=True)
    client.execute(cwd=str(tmp_path_factory.mktemp("kernel")))
    return {name: cell.outputs for name, cell in zip(CELL_SOURCES, notebook.cells)}


@pytest.mark.slow
def test_a_desktop_without_matplotlib_is_told_to_install_it(outputs):
    assert [output.get("ename") for output in outputs["desktop_import"]] == ["ModuleNotFoundError"]
    (error,) = outputs["desktop_plot"]
    assert len(error.traceback) == 1 and "%pip install matplotlib" in error.traceback[0]


@pytest.mark.slow
def test_the_inline_magic_is_accepted(outputs):
    assert outputs["magic"] == []


@pytest.mark.slow
def test_a_cell_displays_each_of_its_figures(outputs):
    (figure,) = list_figures(outputs["pairs"])
    root = ElementTree.fromstring(figure)
    strokes = [path.get("stroke") for path in root.find("{*}svg").findall(".//{*}path")]
    assert strokes == ["#ff0000", "#000000"] and {"up", "down"} <= set(root.itertext())
    assert len(list_figures(outputs["figures"])) == 2


@pytest.mark.slow
def test_a_cell_reports_its_unsupported_calls_and_continues(outputs):
    prefix = "Not supported in the browser, so left out:"
    assert get_text(outputs["savefig"]) == f"continued\n{prefix} plt.savefig().\n"
    names = "matplotlib.colors.LogNorm(), imshow(norm=...)"
    assert get_text(outputs["imports"]) == f"{prefix} {names}.\n"


@pytest.mark.slow
def test_explore_raises_a_one_line_error(outputs):
    (error,) = outputs["explore"]
    assert len(error.traceback) == 1 and "rnnlab.explore" in error.traceback[0]
