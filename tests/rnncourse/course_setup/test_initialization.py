import shutil
import sys
import zipfile

import nbformat
import pytest

from rnncourse.authoring.leak_detection import collect_secret_fragments
from support.helpers import ASSIGNMENTS, ROOT, get_max_scores, open_gradebook, run_command
from support.leak_search import find_leaks

pytestmark = pytest.mark.slow


def test_every_assignment_is_released_with_the_student_library_and_in_the_gradebook(released):
    with open_gradebook(released) as gradebook:
        for name in ASSIGNMENTS:
            assignment = gradebook.find_assignment(name)
            assert assignment.max_code_score == sum(get_max_scores(name).values())
            assert assignment.max_written_score > 0
            for step in ("source", "release"):
                files = {path.name for path in (released / step / name).iterdir()}
                assert files == {f"{name}.ipynb", "rnnlab"}
            assert "### Model answer" in (released / "marking" / f"{name}.md").read_text()


def test_no_other_account_can_open_the_course(released):
    assert released.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("relative_path", ["grades.csv", ".hidden", "submitted/a/notes.txt"])
def test_init_refuses_a_non_empty_directory_and_changes_nothing(tmp_path, relative_path):
    path = tmp_path / relative_path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    for target in (tmp_path, path):
        assert "not an empty directory" in run_command(
            tmp_path, "rnncourse", "init", target, status=1
        )
    assert (sorted(tmp_path.rglob("*")), path.read_text()) == (before, "mine")


def test_links_point_to_the_site_or_become_plain_text(released, tmp_path):
    run_command(
        tmp_path, "rnncourse", "init", ".", "--only", "01_rnn", "--site", "https://example.org/rnn/"
    )
    linked, plain = (
        (directory / "release/01_rnn/01_rnn.ipynb").read_text()
        for directory in (tmp_path, released)
    )
    assert "(https://example.org/rnn/book/01_rnn.html#equation-rnn-step)" in linked
    assert "../book" not in linked + plain


def test_released_files_contain_no_answer(released):
    assert find_leaks(released / "release") == []
    assert find_leaks(ROOT / "exercises") == []


def test_the_leak_detector_finds_every_answer_in_the_source_files(released, tmp_path):
    assert {
        key for _, key, _ in find_leaks(released / "source") + find_leaks(released / "marking")
    } == set(collect_secret_fragments())
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(released / "source/04_lstm/04_lstm.ipynb", "hidden.ipynb")
    assert "lstm_step" in {key for _, key, _ in find_leaks(tmp_path)}
    shutil.copy(released / "source/01_rnn/01_rnn.ipynb", tmp_path)
    run_command(tmp_path, "jupyter", "nbconvert", "--to", "html", "01_rnn.ipynb")
    assert "rnn_step" in {key for path, key, _ in find_leaks(tmp_path) if path.suffix == ".html"}


def test_running_a_solved_notebook_in_source_leaks_nothing_into_the_next_release(course):
    source = course / "source/01_rnn"
    run_command(source, "jupyter", "execute", "01_rnn.ipynb")
    assert (source / "my_answers.py").exists()
    run_command(course, "nbgrader", "generate_assignment", "01_rnn", "--force")
    assert find_leaks(course / "release/01_rnn") == []


def test_training_cells_are_skipped_in_grading(released):
    for name in ASSIGNMENTS:
        cells = nbformat.read(released / f"release/{name}/{name}.ipynb", 4).cells
        training = [cell for cell in cells if cell.cell_type == "code" and "train(" in cell.source]
        assert training
        assert all({"experiment", "skip-execution"} <= set(cell.metadata.tags) for cell in training)


def test_init_works_without_the_modules_that_windows_lacks(tmp_path):
    program = (
        "import sys, subprocess; sys.modules.update(resource=None, fcntl=None); "
        "from rnncourse.cli import main; main(['init', 'course', '--only', '04_lstm'])"
    )
    run_command(tmp_path, sys.executable, "-c", program)
    with open_gradebook(tmp_path / "course") as gradebook:
        assert gradebook.find_assignment("04_lstm").max_score == 16
    assert (tmp_path / "course/release/04_lstm/04_lstm.ipynb").exists()
