"""The one writer of catch-up files, for the site and for solutions bundles."""

from rnncourse.authoring.catch_up_file import build_catch_up_file
from rnnlab.answer_store.answers_file import parse_sections


def test_each_answer_has_its_dependencies_and_nothing_else():
    sources = [
        "%matplotlib inline\nSCALE = 3\nUNUSED = 0",
        "a syntax error",
        "def scale(x):\n    return SCALE * x",
        "SCALE = rnnlab.train(model)",
        "def negate(x):\n    return -x",
    ]
    assert parse_sections(build_catch_up_file("01_rnn", sources, ["scale", "negate"])) == {
        "scale": f"SCALE = 3\n\n{sources[2]}",
        "negate": sources[4],
    }
