"""The site's downloads: a zip of each exercise and, in an open course, its catch-up file."""

from pathlib import Path

import nbformat

from rnncourse.authoring import (
    book_links,
    bootstrap_cell,
    catch_up_file,
    exercise_notebooks,
    handout_files,
)
from rnncourse.authoring.published_urls import DOWNLOADS_DIRECTORY, PublishedUrls
from rnncourse.storage.file_operations import create_zip


def build_standalone_notebook(path: Path, urls: PublishedUrls, keep_links: bool = False) -> bytes:
    """Return the notebook at `path`, changed to find `rnnlab` at `urls`.

    Its links to the book also point at `urls`, unless `keep_links` is set.
    """
    notebook = nbformat.read(path, 4)
    bootstrap_cell.set_library_url(notebook, urls.get_library_url(path.stem))
    for cell in [] if keep_links else notebook.cells:
        cell.source = book_links.rewrite_links_for_site(cell.source, urls.site)
    return exercise_notebooks.serialize_notebook(notebook).encode()


def build_exercise_zip(path: Path, library_files: dict[str, bytes], urls: PublishedUrls) -> bytes:
    """Return a self-contained zip of the notebook at `path`, `library_files` and its data.

    The top directory has the exercise's name, by which `rnnlab` finds answers in sibling ones.
    """
    files = (
        {path.name: build_standalone_notebook(path, urls)}
        | handout_files.read_instruction_files()
        | library_files
        | handout_files.fetch_data_files(path.stem)
    )
    return create_zip({f"{path.stem}/{name}": data for name, data in files.items()})


def get_catch_up_path(assignment_name: str) -> str:
    """Return the path of the catch-up file of `assignment_name`, relative to the site."""
    return f"{DOWNLOADS_DIRECTORY}/{catch_up_file.get_catch_up_file_name(assignment_name)}"
