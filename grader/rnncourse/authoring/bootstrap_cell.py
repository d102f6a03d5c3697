"""The first lines of every setup cell, which unpack `rnnlab` where it is missing, as in Colab."""

import json
import re

from nbformat import NotebookNode

# Released notebooks contain this text, and grading recognises it, so it must not change. It binds
# only two names, which no answer reads, so the autograder's program slices never include it.
BOOTSTRAP_CODE = """\
from importlib.util import find_spec as _find

if not _find("rnnlab"):  # a lone notebook, as in Colab: unpack the kit from a zip of the course

    def _unpack(address):
        import contextlib, glob, importlib, sys, urllib.request, zipfile  # noqa: E401, I001

        def kit():
            zips = map(zipfile.ZipFile, filter(zipfile.is_zipfile, glob.glob("*.zip")))
            return [(z, file) for z in zips for file in z.filelist if "/rnnlab/" in file.filename]

        if address and not kit():
            with contextlib.suppress(OSError):
                urllib.request.urlretrieve(address, "rnnlab.zip")
        if not kit():
            print("The kit is missing. Put this exercise's zip beside the notebook.")
            if "google.colab" in sys.modules:
                importlib.import_module("google.colab.files").upload()
        for archive, file in kit():
            file.filename = "rnnlab/" + file.filename.rpartition("/rnnlab/")[2]
            archive.extract(file)
        importlib.invalidate_caches()

    _unpack("")

"""
_UNPACK_CALL = re.compile(r'^    _unpack\(".*"\)\n\n', re.M)


def set_library_url(notebook: NotebookNode, url: str) -> None:
    """Make the setup cell of `notebook` download `rnnlab` from the zip at `url`."""
    # nbgrader is slow to import, and most builds of the site never get here.
    from nbgrader.utils import compute_checksum

    call = f"    _unpack({json.dumps(url)})\n\n"
    for cell in notebook.cells:
        if cell.id == "setup":
            cell.source = _UNPACK_CALL.sub(lambda _: call, cell.source)
            if "checksum" in cell.metadata.nbgrader:
                cell.metadata.nbgrader.checksum = compute_checksum(cell)


def strip_bootstrap_code(source: str) -> str:
    """Return a cell's `source` without `BOOTSTRAP_CODE`, whichever URL that was given."""
    return _UNPACK_CALL.split(source)[-1]
