"""`bundle --solutions` must not disclose the answers to any assignment that is still open."""

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell

from rnncourse.course.course import Course
from rnncourse.distribution.solutions_bundle import write_solutions_bundle
from rnncourse.errors import RnncourseError
from support.cli_runner import A, B

pytestmark = pytest.mark.slow

VARIANTS = "06_variants"
PAST, FUTURE = "2020-01-01 12:00 UTC", "2999-01-01 12:00 UTC"
FUTURE_TEXT = "Tue 2999-01-01 12:00:00 UTC"
NO_DUE_DATE = "{0} has no due date. Set one with: rnncourse due {0} WHEN"


def capture_refusal(cli, name):
    """Return the reasons for which the solutions of `name` are refused."""
    course, output_path = Course.load_from_directory(cli.course), cli.course / "solutions.zip"
    with pytest.raises(RnncourseError) as refusal, course.open_gradebook() as gradebook:
        write_solutions_bundle(course, gradebook, name, output_path)
    assert not output_path.exists()
    assert "solutions were bundled" not in cli("due", name)
    summary, _, reasons = str(refusal.value).partition(". ")
    assert summary == f"The solutions of {name} cannot be bundled yet"
    return reasons


def test_a_bundle_is_refused_while_a_disclosed_earlier_assignment_is_open(cli, tmp_path):
    (tmp_path / "roster.csv").write_text("id\nada\n")
    cli("roster", tmp_path / "roster.csv")
    cli("update --add", VARIANTS)
    assert capture_refusal(cli, VARIANTS) == NO_DUE_DATE.format(VARIANTS)
    cli("due", VARIANTS, PAST)
    disclosure = f"They reveal lstm_step, lstm_step_backward of {A}."  # B is open, but undisclosed
    assert capture_refusal(cli, VARIANTS) == f"{disclosure} {NO_DUE_DATE.format(A)}"
    cli("due", A, FUTURE)
    assert capture_refusal(cli, VARIANTS) == f"{disclosure} It is due on {FUTURE_TEXT}."
    cli("due", A, PAST)
    cli("due", A, FUTURE, "--student", "ada")
    expected = f"{disclosure} 'ada' has an extension, ending on {FUTURE_TEXT}."
    assert capture_refusal(cli, VARIANTS) == expected

    cli("due", A, "--clear", "--student", "ada")
    cli("bundle --solutions", VARIANTS)
    assert "solutions were bundled" in cli("due", A)
    assert "solutions were bundled" not in cli("due", B)

    # Exercise 6 starts from the LSTM, so the LSTM's catch-up file must be available during it.
    cli("due", VARIANTS, FUTURE)
    cli("bundle --solutions", A)


@pytest.mark.parametrize("cell_type", ["code", "markdown"])
def test_a_bundle_is_refused_if_an_edit_discloses_a_later_assignment(cli, cell_type):
    paths = {name: cli.course / "source" / name / f"{name}.ipynb" for name in (A, B)}
    answer = next(
        cell
        for cell in nbformat.read(paths[B], 4).cells
        if cell.cell_type == cell_type and cell.metadata.get("nbgrader", {}).get("solution")
    )
    notebook = nbformat.read(paths[A], 4)
    notebook.cells.append(new_markdown_cell(answer.source.replace("SOLUTION", "")))
    nbformat.write(notebook, paths[A])
    cli("due", A, PAST)
    cli("due", B, FUTURE)
    disclosure = f"They reveal {answer.metadata.nbgrader.grade_id} of {B}."
    assert capture_refusal(cli, A) == f"{disclosure} It is due on {FUTURE_TEXT}."
    cli("due", B, PAST)
    cli("bundle --solutions", A)
