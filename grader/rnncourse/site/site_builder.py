"""`rnncourse build`. The site and the PDF share one execution of the chapters."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from rnncourse.errors import RnncourseError
from rnncourse.site.pdf import typesetting

# Doctrees are many small objects that all stay reachable. Garbage collection at Python's default
# threshold, and once more at exit, would take half of a rebuild's time.
_JUPYTER_BOOK_SCRIPT = """
import atexit, gc
gc.set_threshold(100_000)
atexit.register(gc.freeze)
from jupyter_book.cli.main import main
main()
"""


def build_site(
    root: Path,
    with_pdf: bool,
    report_progress: Callable[[str], object],
    report_warning: Callable[[str], object],
) -> None:
    """Build the checkout `root` into `_build/html`, with the PDF if `with_pdf` is set.

    Sphinx's warnings fail the build. TeX's are passed to `report_warning`, and status lines to
    `report_progress`.
    """
    published_path = root / "_build/html" / typesetting.PDF_FILE_NAME
    if with_pdf:
        typesetting.require_tex()
        _run_jupyter_book(root, "latex")
        report_progress("Typesetting the PDF...")
        pdf_path = typesetting.typeset_pdf(root / "_build/latex")
        for warning in typesetting.find_log_warnings(pdf_path.parent):
            report_warning(f"Warning, in {pdf_path.with_suffix('.tex')}: {warning}")
        published_path.parent.mkdir(exist_ok=True)
        shutil.copyfile(pdf_path, published_path)
    else:
        published_path.unlink(missing_ok=True)  # it would be older than the pages
    _run_jupyter_book(root, "html")
    if with_pdf:
        report_progress(f"The PDF is {published_path}.")


def _run_jupyter_book(root: Path, builder: str) -> None:
    command = [sys.executable, "-c", _JUPYTER_BOOK_SCRIPT, "build", str(root)]
    options = ["--builder", builder, "--warningiserror", "--keep-going"]
    if subprocess.run([*command, *options]).returncode:
        # Sphinx warns only as it reads a page, so a second build would pass on the same text.
        (root / "_build/.doctrees/environment.pickle").unlink(missing_ok=True)
        raise RnncourseError(f"The {builder} build failed. Its errors and warnings are above.")
