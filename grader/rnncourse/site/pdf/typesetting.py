"""Run TeX on the LaTeX that Sphinx wrote, and read its log."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from rnncourse.errors import RnncourseError

PDF_FILE_NAME = "recurrent-networks.pdf"
DEBIAN_PACKAGES = (
    "texlive-xetex texlive-fonts-recommended latexmk fonts-dejavu-core fonts-wqy-microhei"
)
_INSTALL_HINT = (
    f"On Debian or Ubuntu: sudo apt-get install --no-install-recommends {DEBIAN_PACKAGES}"
)
_WARNING = re.compile(
    r"^(?:Missing character: .*|LaTeX Warning: (?:Float too large|.* undefined on).*"
    r"|Overfull \\(?:hbox \([2-9]|[hv]box \(\d\d+)\.\d+pt.*)$",
    re.MULTILINE,
)


def find_missing_programs() -> list[str]:
    """Return the TeX programs that the PDF needs and that are not on PATH."""
    return [program for program in ("xelatex", "latexmk") if not shutil.which(program)]


def require_tex() -> None:
    """Raise RnncourseError, with installation instructions, if a TeX program is missing."""
    if programs := find_missing_programs():
        raise RnncourseError(
            f"The PDF needs TeX, and {' and '.join(programs)} cannot be found on PATH.\n"
            f"{_INSTALL_HINT}\nWithout --pdf, the site builds with no TeX."
        )


def typeset_pdf(directory: Path) -> Path:
    """Typeset `directory`/book.tex, and return the path of the PDF."""
    process = subprocess.run(
        ["latexmk", "-norc", "-g", "-xelatex", "-interaction=batchmode", "-halt-on-error", "book"],
        cwd=directory,
        env=os.environ | {"max_print_line": "1000"},  # or TeX wraps the lines of its log
        capture_output=True,
        text=True,
        errors="replace",
    )
    if process.returncode:
        match = re.search(r"^! .*(?:\n.*){0,8}", _read_log(directory), re.MULTILINE)
        (directory / "book.aux").unlink(missing_ok=True)  # a partial one would fail the next run
        tex_error = match[0] if match else process.stderr[-2000:]
        hint = f"\n{_INSTALL_HINT}" if re.search("not (be )?found", tex_error) else ""
        raise RnncourseError(f"TeX failed; see {directory / 'book.log'}.\n{tex_error}{hint}")
    return directory / "book.pdf"


def find_log_warnings(directory: Path) -> list[str]:
    """Return the missing glyphs, undefined references and visible overflows in `directory`."""
    return _WARNING.findall(_read_log(directory))


def _read_log(directory: Path) -> str:
    path = directory / "book.log"
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
