"""`rnncourse gradescope`: write the zip that installs `autograder.py` on Gradescope."""

import json
import sys
from importlib import import_module
from pathlib import Path

from rnncourse.course.course import SEED_FILE_NAME, Course
from rnncourse.distribution.gradescope import autograder, requirements
from rnncourse.sandbox.limits import Judge
from rnncourse.storage.file_operations import read_directory_tree, write_zip

# A worker's limit. With the autograder's own memory, it stays under a container's default 768 MB.
WORKER_MEMORY_MB = 512


def write_autograder_zip(course: Course, name: str, output_path: Path) -> list[str]:
    """Write the autograder for the built-in assignment `name`, and return the lines to report."""
    assignment, limits = course.load_built_in_assignment(name), Judge(config=course.config)
    settings = autograder.AutograderSettings(
        assignment=name,
        seed=(course.root / SEED_FILE_NAME).read_text(encoding="utf-8-sig").strip(),
        limits={
            "cpu_seconds": limits.cpu_seconds,
            "wall_seconds": limits.wall_seconds,
            "memory_mb": WORKER_MEMORY_MB,
        },
    )
    notebook_path = assignment.source_directory / assignment.file_name
    files = {
        "setup.sh": Path(__file__).with_name("setup.sh").read_bytes(),
        "run_autograder": Path(__file__).with_name("run_autograder").read_bytes(),
        "requirements.txt": "\n".join([*requirements.pin_requirements(), ""]).encode(),
        "python-version.txt": f"{sys.version_info.major}.{sys.version_info.minor}\n".encode(),
        autograder.SETTINGS_PATH: json.dumps(settings).encode(),
        f"course/{assignment.file_name}": notebook_path.read_bytes(),
    }
    for package in ("rnnlab", "rnnref", "rnncourse"):
        files |= read_directory_tree(Path(import_module(package).__path__[0]), f"lib/{package}")
    write_zip(output_path, files.items())
    lines = [
        f"Wrote {output_path}. It holds the solutions: give it to Gradescope only.",
        f"Set the autograder's points to {sum(test.points for test in assignment.tests):g}.",
    ]
    if assignment.questions:
        lines.append("Enable manual grading, and put these in the outline:")
        lines += (f"  {item.title}, out of {item.points:g}" for item in assignment.questions)
    return lines
