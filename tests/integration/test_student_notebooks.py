"""The notebooks as a student runs them: top to bottom, experiments included, with no reference."""

import os
import re
import shutil

import nbclient
import nbformat
import pytest

from support.helpers import ASSIGNMENTS, ROOT, get_max_scores

pytestmark = pytest.mark.slow


@pytest.fixture
def run_notebook(tmp_path):
    shutil.copytree(ROOT / "exercises/rnnlab", tmp_path / "rnnlab")
    hidden = tmp_path / "hidden"
    hidden.mkdir()
    for package in ("rnnref", "rnncourse", "figures", "torch"):
        (hidden / f"{package}.py").write_text("raise ImportError('students do not have this')")
    guard = f"""
import rnnlab
assert rnnlab.__file__.startswith({str(tmp_path.resolve())!r})
try:
    import rnnref
except ImportError:
    pass
else:
    raise AssertionError("rnnref can be imported")
"""

    def execute_notebook(path):
        notebook = nbformat.read(path, 4)
        notebook.cells.append(nbformat.v4.new_code_cell(guard))
        client = nbclient.NotebookClient(notebook, skip_cells_with_tag="none", timeout=600)
        client.execute(cwd=str(tmp_path), env=os.environ | {"PYTHONPATH": str(hidden)})
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert [output.text for output in outputs if output.get("name") == "stderr"] == []
        return "".join(output.get("text", "") for output in outputs), outputs

    return execute_notebook


@pytest.mark.training
def test_solved_notebooks_learn_with_their_own_functions(run_notebook):
    for name in ASSIGNMENTS:  # in order, since each uses the answers that earlier ones saved
        printed, outputs = run_notebook(ROOT / f"solutions/{name}.ipynb")
        assert printed.count("Saved to my_answers.py") == len(get_max_scores(name))
        assert "have yet to pass" not in printed
        losses = re.findall(r"Training loss (\S+) -> (\S+) in", printed)
        assert any(float(last) < 0.8 * float(first) for first, last in losses), (name, losses)
        assert any("image/png" in output.get("data", {}) for output in outputs), name


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_blank_notebook_runs_and_lists_the_unfinished_tasks(run_notebook, name):
    printed, _ = run_notebook(ROOT / f"exercises/{name}.ipynb")
    assert printed.count("is not written yet") == len(get_max_scores(name))
    assert f"in exercise {name}: " in printed
