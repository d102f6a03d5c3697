"""Execute in parallel the chapters whose inputs have changed, into the cache that MyST-NB reads.

By itself, MyST-NB executes chapters serially, and only when their own code cells change.
"""

import functools
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any

import nbclient
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from myst_nb.core.config import NbParserConfig
from myst_nb.core.read import read_myst_markdown_notebook
from nbformat import NotebookNode, v4
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util import logging

from rnncourse.blas_threads import SINGLE_THREAD_ENVIRONMENT
from rnncourse.site.chapter_inputs import (
    ChapterInputs,
    compute_fingerprint,
    find_rerun_reason,
)

# The key of a chapter's `ChapterInputs` in its cache record. Change it when their format changes.
INPUTS_KEY = "chapter_inputs"
_OWN_FINGERPRINT = compute_fingerprint(__file__)  # how cells are executed affects their outputs
_RECORDER = "__import__('rnncourse.site.input_recorder').site.input_recorder"  # binds no name
logger = logging.getLogger(__name__)


class ChapterError(SphinxError):
    """A chapter's code raised an exception."""

    category = "A chapter failed"


def execute_outdated_chapters(app: Sphinx, env: Any, *_: set[str]) -> list[str]:
    """Update the execution cache, and return the pages that Sphinx last read with older outputs.

    `env` stores the execution time of the outputs that each page was read with. So a build that
    stops between executing a page and reading it leaves that page outdated.
    """
    paths = {name: Path(env.doc2path(name)) for name in env.found_docs if name.startswith("book/")}
    times = _update_cache(Path(app.srcdir), list(paths.values()), env.mystnb_config)
    old_times, env.execution_times = getattr(env, "execution_times", {}), times
    return [name for name, path in paths.items() if times.get(path) != old_times.get(path)]


def _update_cache(root: Path, paths: list[Path], config: NbParserConfig) -> dict[Path, datetime]:
    """Execute the outdated pages among `paths`. Return when each page with code was executed."""
    cache, execution_times, pending = get_cache(config.execution_cache_path), {}, []
    get_fingerprint = functools.cache(compute_fingerprint)
    for path in sorted(paths, reverse=True):  # later chapters train for longer
        if "{code-cell}" not in (text := path.read_text(encoding="utf-8")):
            continue
        notebook = read_myst_markdown_notebook(text, path=path)
        try:
            record = cache.match_cache_notebook(notebook)
            reason = find_rerun_reason(root, record.data[INPUTS_KEY], get_fingerprint)
        except KeyError:
            reason = "its code cells are not in the cache"
        if reason:
            pending.append((path, notebook, reason))
        else:
            execution_times[path] = record.created
    if pending:
        # Its first import starts a process to list the fonts, which must not happen in a chapter.
        import_module("matplotlib.font_manager")

    pool, timeout = ThreadPoolExecutor(os.cpu_count()), config.execution_timeout
    jobs = {pool.submit(_execute_chapter, root, timeout, *chapter): chapter for chapter in pending}
    try:
        for job in as_completed(jobs):
            path, notebook, _ = jobs[job]
            bundle = CacheBundleIn(notebook, str(path), data={INPUTS_KEY: job.result()})
            record = cache.cache_notebook_bundle(bundle, check_validity=False, overwrite=True)
            execution_times[path] = record.created
    finally:
        pool.shutdown(cancel_futures=True)
    return execution_times


def _execute_chapter(
    root: Path, cell_timeout: int, path: Path, notebook: NotebookNode, reason: str
) -> ChapterInputs:
    """Fill in the outputs of `notebook`, and return the inputs that its kernel recorded."""
    logger.info("running %s: %s", path.name, reason)
    notebook.cells = [
        v4.new_code_cell(f"{_RECORDER}.start_recording({str(root)!r})"),
        *notebook.cells,
        v4.new_code_cell(f"{_RECORDER}.report_inputs()"),
    ]
    client = nbclient.NotebookClient(
        notebook,
        timeout=cell_timeout,
        store_widget_state=False,
        record_timing=False,
        coalesce_streams=True,  # MyST-NB's own merging would break a line at each flush
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
    )
    try:
        client.execute(cwd=str(path.parent), env=os.environ | SINGLE_THREAD_ENVIRONMENT)
    except nbclient.exceptions.CellExecutionError as error:
        raise ChapterError(f"{path.name}: {error}") from None
    _, *notebook.cells, report_cell = notebook.cells
    inputs: ChapterInputs = report_cell.outputs[0].data["application/json"]
    inputs["fingerprints"][__file__] = _OWN_FINGERPRINT
    return inputs
