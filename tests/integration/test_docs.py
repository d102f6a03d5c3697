"""The examples in the docs work as they stand."""

import re

import click
import numpy as np
import pytest

import rnnlab
from rnncourse.authoring import book_links, catch_up_file, exercise_notebooks, generated_files
from rnncourse.cli import main
from rnncourse.cli.docs_generation import format_cli_reference
from rnnref.mistakes import load_mistakes
from rnnref.tasks import TASKS, warmup
from support.helpers import ROOT, diagnose_function, find_cell


def read_examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


@pytest.mark.training
def test_the_librarys_example_trains_and_reloads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (name for name in exercise_notebooks.list_assignment_names() if name < "09"):
        (tmp_path / catch_up_file.get_catch_up_file_name(name)).write_text(
            catch_up_file.build_reference_catch_up_file(name)
        )
    exec(read_examples("library.md")[0], namespace := {})
    loss = namespace["model"].mean_loss(namespace["params"], *namespace["held_out"])
    assert loss == min(namespace["run"].validation.values()) < 0.75 * np.log(namespace["K"])


def test_one_declaration_adds_a_task(tmp_path, request):
    path = tmp_path / "declaration.py"
    path.write_text(read_examples("authoring.md")[0])
    request.addfinalizer(lambda: TASKS.pop("shrink"))
    namespace = vars(warmup) | {"Array": rnnlab.Array, "__name__": "declaration"}
    exec(compile(path.read_text(), path, "exec"), namespace)

    solved = exercise_notebooks.build_solved_notebook("00_warmup")
    assert "np.sign" in find_cell(solved, "shrink").source
    assert (
        "np.sign"
        not in find_cell(exercise_notebooks.build_student_notebook(solved), "shrink").source
    )
    assert find_cell(solved, "test_shrink").metadata.nbgrader.points == 1
    task = generated_files.build_public_task("shrink", {})
    assert diagnose_function(task, namespace["shrink"]).correct_outputs == {"y"}
    assert (
        "wrong sign" in diagnose_function(task, lambda x, by: -namespace["shrink"](x, by)).message
    )


def test_one_entry_adds_a_mistake(monkeypatch):
    mistake = load_mistakes(read_examples("authoring.md", "toml")[0])[0]
    monkeypatch.setattr(generated_files, "MISTAKES", [mistake])
    task = generated_files.build_public_task(
        mistake.task, book_links.find_link_targets(ROOT / "book")
    )
    assert (
        "How do the rows' shares combine? See “0."
        in diagnose_function(task, mistake.compile_function()).message
    )


def test_the_slider_figure_example_has_alternative_text(monkeypatch):
    displayed = []
    monkeypatch.setattr("IPython.display.display", lambda views, raw: displayed.append(views))
    (example,) = [code for code in read_examples("authoring.md") if "explore(" in code]
    exec(example, {"np": np, "rnnlab": rnnlab})
    assert displayed[0]["text/plain"].endswith("first state: 0.5) The state ends at 0.01.")


def list_anchors(page):
    """Return the anchors that GitHub gives the headings of `page`."""
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_between_the_docs_resolve():
    broken_links = []
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append((page.name, path, anchor))
    assert broken_links == []


def test_the_cli_reference_is_current_and_documents_every_option():
    assert (ROOT / "docs/cli.md").read_text() == format_cli_reference(main), "rnncourse generate"
    for command in main.commands.values():
        options = [option for option in command.params if isinstance(option, click.Option)]
        assert [option.name for option in options if not option.help] == []
