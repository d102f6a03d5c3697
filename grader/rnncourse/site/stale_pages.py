"""Rewrite each page whose HTML is stale, and delete the pages that have left the book.

Sphinx compares a page only with its own source. It would miss new outputs that the PDF's build
read first, and a changed number or title that the page takes from another.
"""

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from rnncourse.site.build_stamps import compute_digest, read_stamp, write_stamp
from rnncourse.storage.file_operations import read_directory_tree


def find_stale_pages(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Delete the files of pages that `env` no longer has, and return the pages to rewrite."""
    old_versions = read_stamp(app.outdir, "pages")
    for page in old_versions.keys() - env.found_docs:
        for path in [*app.outdir.glob(f"{page}.html"), *app.outdir.glob(f"_sources/{page}.*")]:
            path.unlink()
    versions = _compute_page_versions(app)
    return [page for page in versions if old_versions.get(page) != versions[page]]


def save_page_versions(app: Sphinx, error: Exception | None) -> None:
    """Record which version of each page was written, unless the build ended in `error`."""
    if not error:
        write_stamp(app.outdir, "pages", _compute_page_versions(app))


def _compute_page_versions(app: Sphinx) -> dict[str, str]:
    """Map each page to the time it was read and a digest of all that pages show of each other."""
    env, config = app.env, app.config
    shared_digest = compute_digest(
        env.toc_fignumbers,
        sorted(entry for domain in env.domains.values() for entry in domain.get_objects()),
        (app.srcdir / config.external_toc_path).read_bytes(),
        config.html_context,
        [dict(read_directory_tree(app.srcdir / path, "")) for path in config.html_static_path],
    )
    return {page: f"{read_time} {shared_digest}" for page, read_time in env.all_docs.items()}
