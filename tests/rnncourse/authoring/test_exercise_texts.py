"""An exercise text that breaks the format is refused."""

import pytest

from rnncourse.authoring import exercise_notebooks
from rnncourse.authoring.book_links import UnknownLabelError
from rnncourse.authoring.exercise_notebooks import ExerciseTextError
from rnncourse.authoring.marking_guide_format import generate_guide

TASK = '```python task="{}"\n```\n\n'
ANSWER = '<!-- #region answer="why" points=1 -->\nBecause.\n<!-- #endregion -->\n'


@pytest.mark.parametrize(
    ("text", "error_type"),
    [
        ("See {eq}`no-such-label`.", UnknownLabelError),
        ("```python\nprint()\n```", ExerciseTextError),
        (TASK.format("undeclared"), ExerciseTextError),
        (TASK.format("lstm_step"), ExerciseTextError),  # of another exercise
        (TASK.format("affine") * 2, ExerciseTextError),
    ],
)
def test_an_invalid_text_gives_no_notebook(tmp_path, monkeypatch, text, error_type):
    (tmp_path / "00_warmup.md").write_text(f"# Title\n\n{text}")
    monkeypatch.setattr(exercise_notebooks, "TEXTS_DIRECTORY", tmp_path)
    with pytest.raises(error_type):
        exercise_notebooks.build_solved_notebook("00_warmup")


def test_an_answer_without_marking_notes_gives_no_guide(tmp_path, monkeypatch):
    (tmp_path / "00_warmup.md").write_text(f"### Question 1\n\n{ANSWER}")
    monkeypatch.setattr(exercise_notebooks, "TEXTS_DIRECTORY", tmp_path)
    with pytest.raises(ExerciseTextError):
        generate_guide("00_warmup")
