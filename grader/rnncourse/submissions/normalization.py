"""Make a submitted notebook readable by nbgrader, and archive the files that this replaces."""

import hashlib
import json
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4.rwbase import rejoin_lines, strip_transient

from rnncourse.storage.file_operations import remove_path, write_atomically
from rnncourse.submissions.file_selection import SelectedNotebook
from rnncourse.submissions.notebook_parser import Cell, Notebook, get_field, get_text
from rnncourse.submissions.output_sanitizer import sanitize_outputs
from rnncourse.submissions.submitted_files import FileContents, read_directory


def normalize_submission(
    directory: Path,
    files: FileContents,
    selected: SelectedNotebook,
    file_name: str,
    originals_directory: Path,
) -> FileContents:
    """Store `selected` in `directory` as `file_name`, and return the directory's new `files`.

    Each file that this replaces is first copied to `originals_directory`. If the process is
    killed, two notebooks with the same answers may remain, which the next run normalizes.
    """
    is_readable = _is_readable_by_nbgrader(files.get(selected.path, b""))
    if selected.path == file_name and is_readable:
        return files
    replaced_paths = files.keys() & {selected.path, *selected.duplicate_paths, file_name}
    for path in replaced_paths:
        digest = hashlib.sha256(files[path]).hexdigest()[:8]
        write_atomically(originals_directory / digest / path, files[path])
    data = files[selected.path] if is_readable else _serialize_notebook(selected.notebook)
    write_atomically(directory / file_name, data)
    for path in replaced_paths:
        if not (directory / path).samefile(directory / file_name):  # a file system may ignore case
            remove_path(directory / path)
    return read_directory(directory)


def _is_readable_by_nbgrader(data: bytes) -> bool:
    """Run the steps of nbformat's reader that can fail.

    Its schema validation only warns, and its deep copy into NotebookNodes is slow.
    """
    try:
        document = json.loads(data.decode(), object_hook=NotebookNode)
        return bool(strip_transient(rejoin_lines(document)).nbformat == 4)
    except Exception:
        return False


def _serialize_notebook(notebook: Notebook) -> bytes:
    """Return a minimal .ipynb file that `parse_notebook` reads back as `notebook`."""
    language_info = {"name": "python", "version": ".".join(map(str, notebook.python_version))}
    document = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"language_info": language_info},
        "cells": list(map(_serialize_cell, notebook.cells)),
    }
    return json.dumps(document, indent=1).encode()


def _serialize_cell(cell: Cell) -> dict[str, object]:
    metadata = {"id": cell.id, "nbgrader": {"grade_id": cell.grade_id}, "tags": cell.tags}
    fields = {"cell_type": cell.cell_type, "source": cell.source, "metadata": metadata}
    if cell.cell_type == "code":
        return {**fields, "execution_count": None, "outputs": sanitize_outputs(cell)}
    attachments = {
        name: {mime_type: get_text(bundle, mime_type) for mime_type in get_field(bundle, dict)}
        for name, bundle in cell.attachments.items()
    }
    return {**fields, "attachments": attachments}
