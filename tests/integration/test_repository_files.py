"""The generated files, the code in notebooks, and the structure of the chapters."""

import re

import jupytext
import pytest

from rnncourse.authoring import generated_files
from support.helpers import ASSIGNMENTS, ROOT, run_command


@pytest.mark.slow
def test_generated_files_have_not_drifted():
    assert [path for path, _ in generated_files.find_outdated_files(ROOT)] == [], (
        "run `rnncourse generate`"
    )


def test_the_code_in_chapters_and_exercises_passes_ruff(tmp_path):
    for page in ROOT.glob("book/*.md"):
        if "{code-cell}" in page.read_text():
            jupytext.write(jupytext.read(page), tmp_path / f"chapter_{page.stem}.ipynb")
    files = [*tmp_path.iterdir(), *(ROOT / "solutions").glob("*.ipynb")]
    run_command(ROOT, "ruff", "check", "--config", "pyproject.toml", *files)


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_chapter_has_all_its_parts_and_is_followed_by_its_exercise(name):
    text = (ROOT / f"book/{name}.md").read_text()
    closing = re.findall(r"^## (.+)$", text, re.M)[-4:]
    assert closing == ["Summary", "Misconceptions", "Problems", "Sources"]
    assert "explore(" in text
    assert (ROOT / f"tests/book/claims/test_{name}.py").exists()
    pages = rf"book/{name}\s+(sections:\s+(- file: book/{name}_\w+\s+)+)?"
    assert re.search(rf"{pages}- file: exercises/{name}", (ROOT / "_toc.yml").read_text())
