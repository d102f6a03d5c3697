"""The mistake catalogue is one TOML file for each exercise, with unique ids."""

import re
from pathlib import Path

import pytest

import rnnref.mistakes
from rnnref.mistakes import MISTAKES, MISTAKES_BY_ID, Mistake, load_mistakes
from rnnref.tasks import TASKS


def test_each_exercise_has_one_file_with_its_own_mistakes():
    exercises = {
        path.stem: {TASKS[mistake.task].assignment for mistake in load_mistakes(text)}
        for path in Path(rnnref.mistakes.__file__).parent.glob("*.toml")
        for text in [path.read_text(encoding="utf-8")]
    }
    assert exercises == {spec.assignment: {spec.assignment} for spec in TASKS.values()}


def test_ids_are_unique_and_well_formed():
    assert len(MISTAKES_BY_ID) == len(MISTAKES)
    assert all(re.fullmatch(r"\w+\.[a-z0-9-]+", mistake_id) for mistake_id in MISTAKES_BY_ID)


def test_the_id_does_not_depend_on_the_title():
    text = '[affine.no-bias]\ntitle = "Any wording"\nedits = [[" + b", ""]]\nhint = "A hint."'
    expected = Mistake("affine.no-bias", "affine", "Any wording", {" + b": ""}, "A hint.")
    assert load_mistakes(text) == [expected]


@pytest.mark.parametrize(("body", "count"), [("return x", 0), ("return x + b + b", 2)])
def test_an_edit_must_match_exactly_once(body, count):
    mistake = Mistake("affine.no-bias", "affine", "", {" + b": ""}, "")
    with pytest.raises(ValueError, match=f"affine.no-bias: .* {count} times"):
        mistake.apply(f'def affine(x, b):\n    """x + b"""\n    {body}')
