"""The strings that released and saved notebooks contain are written and parsed unchanged."""

import pytest

import rnnlab
import rnnref
from rnnlab.answer_store import answers_file, store
from rnnlab.checks import stored_formats


def test_test_cell_ids():
    assert stored_formats.get_test_cell_id("scan") == "test_scan"
    assert stored_formats.get_task_name("test_scan") == "scan"
    assert stored_formats.get_task_name("question_1") == "question_1"


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("✓ scan passes all 5 cases.\nPoints: 3 of 3", 1.0),
        ("✗ scan fails case 1 of 5 (a batch).\nPoints: 1.5 of 3 (for hs)", 0.5),
        ("✗ scan fails\nPoints: 2 of 4\n✗ scan fails\nPoints: 1 of 4", 0.25),
        ("✗ scan fails case 1 of 5", 0.0),
        ("✗ scan fails\nPoints: 0 of 0", 0.0),
        ("✓ bptt passes all 5 cases.\nPoints: 4 of 4", None),
    ],
)
def test_saved_output_is_parsed(output, expected):
    assert stored_formats.parse_saved_fraction(output, "scan") == expected


@pytest.mark.parametrize(("factor", "expected"), [(1, 1.0), (2, 0.5)])
def test_the_output_of_check_is_parsed(capsys, monkeypatch, factor, expected):
    def squared_error(*args):
        loss, gradient = rnnref.squared_error(*args)
        return factor * loss, gradient

    monkeypatch.setattr(store, "_passed", {})
    rnnlab.check("squared_error", {"squared_error": squared_error}, worth=4)
    assert stored_formats.parse_saved_fraction(capsys.readouterr().out, "squared_error") == expected


def test_sections_of_the_answers_file():
    sections, text = {"scan": "a = 1", "bptt": "b = 2"}, "\n\n# %% answer: {}\n{}\n"
    expected = text.format("scan", "a = 1") + text.format("bptt", "b = 2")
    assert answers_file.format_sections(sections) == expected
    assert answers_file.parse_sections(f'"""A header."""{expected}') == sections
