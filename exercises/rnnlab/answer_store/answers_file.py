"""The stored format of my_answers.py and of catch-up files: a section of source for each task."""

import re
from pathlib import Path

ANSWERS_FILE = Path("my_answers.py")
CATCH_UP_PREFIX = "catch_up_"  # before an exercise's name: its answers, from the instructor
ANSWER_MARKER = "# %% answer: "  # before a task's name: the first line of its section


def format_sections(sections: dict[str, str]) -> str:
    """Return the text for `sections`, which maps task names to source."""
    return "".join(f"\n\n{ANSWER_MARKER}{name}\n{source}\n" for name, source in sections.items())


def parse_sections(text: str) -> dict[str, str]:
    """Return the source of each answer in `text`, by task name."""
    parts = re.split(rf"^{ANSWER_MARKER}(\w+)\s*$", text, flags=re.M)
    return {name: source.strip() for name, source in zip(parts[1::2], parts[2::2])}


def read_sections(path: Path) -> dict[str, str]:
    """Return the source of each answer in the file at `path`, by task name."""
    return parse_sections(path.read_text(encoding="utf-8-sig"))
