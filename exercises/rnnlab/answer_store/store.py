"""Save each answer that passes its check, and find it again for a later exercise."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rnnlab import browser
from rnnlab.answer_store import answers_file, notebook_recovery
from rnnlab.atomic_write import write_atomically
from rnnlab.checks import output_conversion, task_cases
from rnnlab.checks.execution import TaskFunction

# Where Colab keeps notebooks, once Drive is mounted.
COLAB_DRIVE_DIRECTORY = Path("drive/MyDrive/Colab Notebooks")
_HEADER = '''"""Your answers, each saved with its helpers when it passed its check.

Later exercises read this file. To change an answer, change its notebook and run its check again.
"""
'''

_passed: dict[str, TaskFunction | None] = {}  # None if the last check in this process failed


def answers(*names: str) -> SimpleNamespace | None:
    """Return your functions `names`, each as it last passed its check, as `my.scan` and so on.

    An answer that my_answers.py lacks is read from its exercise's notebook, or else from a
    catch-up file. If any has yet to pass, this prints which exercise to finish and returns None.
    """
    functions: dict[str, TaskFunction] = {}
    missing_names: dict[str, list[str]] = {}
    for name in names:
        if function := find_answer(name, search_notebooks=True):
            functions[name] = output_conversion.wrap_answer(task_cases.load_task(name), function)
        else:
            missing_names.setdefault(task_cases.load_task(name).assignment, []).append(name)
    if not missing_names:
        return SimpleNamespace(**functions)
    print("This experiment runs on your own functions. These have yet to pass their checks:")
    for assignment, task_names in sorted(missing_names.items()):
        print(f"  in exercise {assignment}: {', '.join(task_names)}")
    print(
        "If you finished one elsewhere, put that notebook, or its "
        f"{answers_file.ANSWERS_FILE}, next to this one."
    )
    if "google.colab" in sys.modules and not COLAB_DRIVE_DIRECTORY.exists():
        print("If you finished it in Colab, click Mount Drive in the Files pane, and try again.")
    return None


def record_check_result(name: str, function: TaskFunction | None) -> None:
    """Record that `function` has just passed the check of `name`, or with None that it failed."""
    _passed[name] = function


def find_answer(name: str, search_notebooks: bool = False) -> TaskFunction | None:
    """Return the student's passing answer to the task `name`, or else a catch-up file's.

    A check leaves `search_notebooks` off, because a notebook may hold an untested edit.
    """

    def read_section(name: str, path: Path) -> str:
        return answers_file.read_sections(path).get(name, "")

    return (
        _passed.get(name)
        or _load_answer(name, f"{answers_file.ANSWERS_FILE.stem}*.py", read_section)
        or (
            _load_answer(name, "*{exercise}*.ipynb", notebook_recovery.recover_from_notebook)
            if search_notebooks
            else None
        )
        or _load_answer(name, answers_file.CATCH_UP_PREFIX + "{exercise}*.py", read_section)
    )


def save_answer(name: str, namespace: dict[str, Any]) -> str:
    """Save the answer `name` from the IPython history in `namespace`, if it passes by itself.

    Returns the message for the user. It is empty outside a notebook, where there is no history,
    and under nbgrader, where nobody needs the file.
    """
    if "_ih" not in namespace or "NBGRADER_EXECUTION" in os.environ:
        return ""
    path = answers_file.ANSWERS_FILE
    # IPython's history holds every cell run so far, as plain Python.
    if not (source := notebook_recovery.extract_passing_source(name, namespace["_ih"])):
        return (
            f"Not saved to {path}: taken alone with its helpers, it does not pass. "
            "Define them with plain `def`, `import` and `=`, restart the kernel and run the "
            "notebook from the top."
        )
    try:
        with browser.lock_stored_file(path):
            sections = (answers_file.read_sections(path) if path.exists() else {}) | {name: source}
            write_atomically(path, (_HEADER + answers_file.format_sections(sections)).encode())
    except (OSError, UnicodeError) as error:
        return f"Not saved to {path}: {error}."
    return f"Saved to {path}."


def _load_answer(
    name: str, pattern: str, read_source: Callable[[str, Path], str]
) -> TaskFunction | None:
    """Return the function `name` from the first file that matches `pattern` and defines it."""
    for path in _find_files(pattern, task_cases.load_task(name).assignment):
        with suppress(OSError, UnicodeError):
            if function := notebook_recovery.define_function(name, read_source(name, path)):
                return function
    return None


def _find_files(pattern: str, exercise: str) -> Iterator[Path]:
    """Yield the matches of `pattern` here, in the sibling directory `exercise`, and in Colab.

    Within a directory the shortest name comes first: "x.py" before "x (1).py".
    """
    for directory in (Path(), Path("..", exercise), COLAB_DRIVE_DIRECTORY):
        with suppress(OSError):
            paths = directory.glob(pattern.format(exercise=exercise))
            yield from sorted(paths, key=lambda path: (len(path.name), path))
