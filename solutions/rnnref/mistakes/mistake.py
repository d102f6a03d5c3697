"""A mistake: a small edit of a reference function's source, with a hint for the student."""

import inspect
import tomllib
from typing import NamedTuple

from rnnlab.checks.execution import TaskFunction
from rnnlab.checks.fingerprint import compute_fingerprint
from rnnlab.checks.partial_credit import run_cases
from rnnlab.checks.task_cases import MistakeFingerprint, Task
from rnnref.tasks import TASKS


class Mistake(NamedTuple):
    """One entry of the catalogue."""

    id: str  # "TASK.SLUG", the name of its TOML table; gradebooks store it, so it never changes
    task: str
    title: str  # follows "This matches a known mistake: "
    edits: dict[str, str]  # old text -> new text; each old text occurs once in the function's body
    hint: str  # does not give the answer, and cites the book with {eq} or {ref}

    def apply(self, source: str) -> str:
        """Return the `source` of a correct answer with `edits` applied to its body."""
        head, quotes, body = source.rpartition('"""')
        for old, new in self.edits.items():
            if (count := body.count(old)) != 1:
                raise ValueError(f"{self.id}: {old!r} occurs {count} times in the body, not once.")
            body = body.replace(old, new)
        return head + quotes + body

    def compile_function(self) -> TaskFunction:
        """Return the task's reference function with this mistake in it."""
        spec = TASKS[self.task]
        return spec.compile_variant(self.apply(inspect.getsource(spec.function)))

    def build_fingerprint(self, public_task: Task) -> MistakeFingerprint:
        """Return the record that identifies this mistake by its outcomes on `public_task`."""
        fingerprint = compute_fingerprint(run_cases(public_task, self.compile_function()))
        return MistakeFingerprint(self.id, self.title, self.hint, fingerprint)


def load_mistakes(text: str) -> list[Mistake]:
    """Parse the TOML `text`, in which each table [TASK.SLUG] has a title, edits and a hint."""
    return [
        Mistake(f"{task}.{slug}", task, entry["title"], dict(entry["edits"]), entry["hint"])
        for task, entries in tomllib.loads(text).items()
        for slug, entry in entries.items()
    ]
