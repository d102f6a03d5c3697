"""`rnncourse generate`: update the notebooks, public cases, link targets and marking guides."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from rnncourse.authoring import (
    book_links,
    bootstrap_cell,
    exercise_notebooks,
    marking_guide_format,
    published_urls,
)
from rnnlab import array_codec
from rnnlab.checks import comparison, task_cases
from rnnlab.pytree import flatten_tree
from rnnref.intermediate_values import record_intermediates
from rnnref.mistakes import MISTAKES
from rnnref.tasks import TASKS, CaseSampler

_DATA_DIRECTORIES = ("cases", "values")  # of rnnlab, with one file for each task


def find_outdated_files(
    root: Path, extra_files: Mapping[Path, str] = {}
) -> Iterator[tuple[Path, str | None]]:
    """Yield (path, expected text) for each outdated file in the checkout `root`.

    The text is None for a file to delete. The link targets are yielded first, and the notebooks
    are generated from that file as the caller leaves it. `extra_files` has the expected text of
    files that the caller generates.
    """
    obsolete_cases = {
        path for name in _DATA_DIRECTORIES for path in root.glob(f"exercises/rnnlab/{name}/*.json")
    }
    for path, expected in _generate_files(root, extra_files):
        obsolete_cases.discard(path)
        actual = path.read_text(encoding="utf-8") if path.exists() else None
        if actual != expected and not (
            actual and path.parent.name in _DATA_DIRECTORIES and _are_cases_equal(actual, expected)
        ):
            yield path, expected
    yield from ((path, None) for path in sorted(obsolete_cases))


def update_generated_files(root: Path, extra_files: Mapping[Path, str]) -> list[Path]:
    """Rewrite or delete each file that `find_outdated_files` yields, and return their paths."""
    changed_paths = []
    for path, text in find_outdated_files(root, extra_files):
        if text is None:
            path.unlink()
        else:
            path.write_text(text, encoding="utf-8", newline="\n")
        changed_paths.append(path)
    return changed_paths


def build_public_task(name: str, targets: book_links.LinkTargets) -> task_cases.Task:
    """Return the task `name` as students get it: its public cases and mistake fingerprints.

    The cross-references in the mistakes' hints are resolved with `targets`.
    """
    task = TASKS[name].build_task(CaseSampler.for_public_cases())
    fingerprints = tuple(
        mistake.build_fingerprint(task)._replace(
            hint=book_links.format_references_as_text(mistake.hint, targets)
        )
        for mistake in MISTAKES
        if mistake.task == name
    )
    return task._replace(mistakes=fingerprints)


def _generate_files(root: Path, extra_files: Mapping[Path, str]) -> Iterator[tuple[Path, str]]:
    targets = book_links.find_link_targets(root / "book")
    sections = book_links.find_enclosing_sections(root / "book")
    yield exercise_notebooks.LINK_TARGETS_PATH, _format_targets(targets)
    yield exercise_notebooks.SECTIONS_PATH, _format_targets(sections)
    for name in TASKS:
        task = build_public_task(name, targets)
        yield root / f"exercises/rnnlab/cases/{name}.json", array_codec.dumps(task)
        intermediates = array_codec.dumps(record_intermediates(task))
        yield root / f"exercises/rnnlab/values/{name}.json", intermediates
    for name in exercise_notebooks.list_assignment_names():
        solved = exercise_notebooks.build_solved_notebook(name)
        bootstrap_cell.set_library_url(
            solved, published_urls.read_published_urls(root).get_library_url(name)
        )
        released = exercise_notebooks.build_student_notebook(solved)
        yield root / f"solutions/{name}.ipynb", exercise_notebooks.serialize_notebook(solved)
        yield root / f"exercises/{name}.ipynb", exercise_notebooks.serialize_notebook(released)
        yield root / f"solutions/marking/{name}.md", marking_guide_format.generate_guide(name)
    yield from extra_files.items()


def _format_targets(targets: book_links.LinkTargets) -> str:
    """Return JSON with one line for each label, so that diffs are readable."""
    lines = [f"{json.dumps(label)}: {json.dumps(target)}" for label, target in targets.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _are_cases_equal(old_text: str, new_text: str) -> bool:
    """Compare two case files up to rounding, which differs between processors and NumPy builds."""
    texts = old_text, new_text
    # Flattening erases the difference between a list and a tuple.
    old_types, new_types = (re.findall('"list"|"tuple"', text) for text in texts)
    old, new = (
        flatten_tree({"": array_codec.loads(text, task_cases.RECORD_TYPES)}) for text in texts
    )
    return (
        old_types == new_types
        and old.keys() == new.keys()
        and all(_is_leaf_equal(old[path], new[path]) for path in new)
    )


def _is_leaf_equal(old: object, new: object) -> bool:
    if isinstance(new, str) or new is None or callable(new):
        return type(old) is type(new) and old == new
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):  # a masked score is -inf
        old, new = (np.nan_to_num(array, nan=1, posinf=2, neginf=3) for array in (old, new))
    has_mismatch = comparison.find_mismatch("", old, new)
    return not has_mismatch and comparison.compute_errors("", old, new)[""] < 1e-7
