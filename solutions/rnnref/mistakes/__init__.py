"""The catalogue of common mistakes: one TOML file for each exercise."""

from pathlib import Path

from rnnref.mistakes.mistake import Mistake, load_mistakes

MISTAKES = [
    mistake
    for path in sorted(Path(__file__).parent.glob("*.toml"))
    for mistake in load_mistakes(path.read_text(encoding="utf-8"))
]
MISTAKES_BY_ID = {mistake.id: mistake for mistake in MISTAKES}

__all__ = ["MISTAKES", "MISTAKES_BY_ID", "Mistake", "load_mistakes"]
