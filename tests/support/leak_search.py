"""Search a whole directory for answers, without the stamps that the site's build keeps."""

from rnncourse.authoring.leak_detection import get_reference_detector, list_searchable_files


def find_leaks(directory, skipped_digests=()):
    """Return every fragment of a built-in answer under `directory`, but for `skipped_digests`."""
    detector = get_reference_detector(frozenset(skipped_digests))
    return detector.search_paths(list_searchable_files(directory))
