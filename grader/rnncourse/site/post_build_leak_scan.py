"""After each build, search the site for answers, and delete it if it contains one."""

import shutil

from sphinx.application import Sphinx
from sphinx.errors import SphinxError

from rnncourse.authoring import leak_detection
from rnncourse.site import build_stamps, exercise_downloads
from rnncourse.site.jupyterlite.pyodide_distribution import read_pinned_digests


class LeakError(SphinxError):
    """The built site contained an answer."""

    category = "The site has been removed, so that it cannot be published"


def check_site(app: Sphinx, error: Exception | None) -> None:
    """Search the site, unless the build ended in `error`. Delete it and raise LeakError on a match.

    A file is skipped if an earlier build found the same contents free of the same fragments.
    """
    if error:
        return
    catch_up_paths = app.outdir.glob(exercise_downloads.get_catch_up_path("*"))
    allowed_paths = set(catch_up_paths if app.config.open_course is True else [])
    detector = leak_detection.get_reference_detector(read_pinned_digests())
    detector_digest = build_stamps.compute_digest(
        build_stamps.compute_toolchain_digest(),
        {answer_id: sorted(fragments) for answer_id, fragments in detector.fragments.items()},
    )
    paths = {
        build_stamps.compute_digest(detector_digest, path.name, path.read_bytes()): str(path)
        for path in leak_detection.list_searchable_files(app.outdir)
        if path not in allowed_paths
    }
    new_digests = paths.keys() - build_stamps.read_stamp(app.outdir, "searched")
    if leaks := detector.search_paths(app.outdir / paths[digest] for digest in new_digests):
        shutil.rmtree(app.outdir)
        raise LeakError(leak_detection.format_leaks(leaks))
    build_stamps.write_stamp(app.outdir, "searched", paths)
