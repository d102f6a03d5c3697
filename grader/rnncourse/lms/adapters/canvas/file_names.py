"""The file names in Canvas's "Download Submissions": NAME_[LATE_]USER_ATTACHMENT_FILE.

A group's name may end in a number (`lab_1`) and a file's may start with one (`4_lstm.ipynb`), so a
name can have several parses. The roster and the other files of the download select one.
"""

import re
from collections import Counter
from collections.abc import Callable
from statistics import median_low

from rnncourse.lms.adapter_protocol import IdPredicate, SubmittedFile
from rnncourse.lms.download_archive import DownloadError
from rnncourse.roster.identity import ANONYMOUS_ID_SPACE

USER_ID_SPACE = "canvas"
_TAIL = r"_(?:(?P<attachment>[1-9]\d{0,17})_(?P<file>[^/]+)|(?P<entry>text|link)\.html)"
_AFTER_NAME = re.compile(r"_(?P<late>LATE_)?(?P<id>[1-9]\d{0,18})" + _TAIL)
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]{5})" + _TAIL)
# A smaller number is more likely to be the ordinal of a group or of an exercise.
_MIN_LIKELY_ID = 100

Candidates = dict[str, list[SubmittedFile]]  # the possible parses of each path


def parse_file_name(path: str, assignment_name: str) -> list[SubmittedFile]:
    """Return every parse of `path`; none if it is not a name that Canvas writes."""
    if "/" in path:
        return []
    if match := _ANONYMOUS.fullmatch(path):
        return [_build_parse(match, f"{ANONYMOUS_ID_SPACE}:{assignment_name}", "")]
    starts = (underscore.start() for underscore in re.finditer("(?<!_LATE)_", path))
    matches = filter(None, (_AFTER_NAME.fullmatch(path, start) for start in starts))
    parses = [_build_parse(match, USER_ID_SPACE, path[: match.start()]) for match in matches]
    # Canvas writes the submitter's name in lower case, so the flag is never part of it.
    return parses[:1] if parses and parses[0].is_late else parses


def select_parses(candidates: Candidates, is_listed: IdPredicate) -> dict[str, SubmittedFile]:
    """Return one parse for each path in `candidates`, or raise DownloadError."""
    _narrow_candidates(candidates, lambda file: is_listed(file.id_space, file.submitter_id))
    _narrow_by_unambiguous(candidates)
    _narrow_candidates(candidates, _has_likely_ids)
    _narrow_by_unambiguous(candidates)
    id_counts = Counter(file.attachment_id for parses in candidates.values() for file in parses)
    _narrow_candidates(candidates, lambda file: id_counts[file.attachment_id] == 1)
    first_paths: dict[tuple[str, str], str] = {}
    for path, (file, *alternatives) in candidates.items():
        if alternatives:
            user_ids = " or ".join(parse.submitter_id for parse in candidates[path])
            raise DownloadError(
                f"{path!r} could belong to Canvas user {user_ids}. Pass the gradebook's CSV with "
                "--sheet, which lists the user ids."
            )
        # With two names for one id, different students' files would be merged into one attempt.
        first_path = first_paths.setdefault((file.id_space, file.submitter_id), path)
        if candidates[first_path][0].submitter_name != file.submitter_name:
            raise DownloadError(
                f"{first_path!r} and {path!r} have different names for Canvas user "
                f"{file.submitter_id}. Pass one unmodified Canvas download, or name each file by "
                "its student's id alone."
            )
    return {path: parses[0] for path, parses in candidates.items()}


def _build_parse(match: re.Match[str], id_space: str, submitter_name: str) -> SubmittedFile:
    return SubmittedFile(
        id_space,
        match["id"],
        # Canvas renames a second upload of helper.py, which the notebook imports.
        re.sub(r"-\d+\.py$", ".py", match["file"] or f"{match['entry']}.html"),
        submitter_name,
        _build_feedback_name(submitter_name, match[0]),
        attachment_id=int(match["attachment"] or 0) or None,
        is_late=bool(match["late"]),
    )


def _build_feedback_name(submitter_name: str, remainder: str) -> str:
    """Return a name that "Re-Upload Submissions" maps to the same user and attachment.

    Canvas splits it at underscores and reads the first two numbers as the ids. It ignores the file
    if the last segment starts with "link".
    """
    if any(segment.isdigit() for segment in submitter_name.split("_")):
        submitter_name = "group" + submitter_name.replace("_", "")
    return submitter_name + re.sub(r"_(?=link[^_]*$)", "_feedback-", remainder)


def _narrow_candidates(candidates: Candidates, predicate: Callable[[SubmittedFile], bool]) -> None:
    """For each path, keep the parses that satisfy `predicate`, if there are any."""
    for path, parses in candidates.items():
        if len(parses) > 1:
            candidates[path] = list(filter(predicate, parses)) or parses


def _narrow_by_unambiguous(candidates: Candidates) -> None:
    """Attachment ids are sequential, so those of one download have a similar magnitude."""
    unambiguous = [parses[0] for parses in candidates.values() if len(parses) == 1]
    users = {(file.submitter_name, file.submitter_id) for file in unambiguous}
    _narrow_candidates(candidates, lambda file: (file.submitter_name, file.submitter_id) in users)
    if attachment_ids := [file.attachment_id for file in unambiguous if file.attachment_id]:
        median = median_low(attachment_ids)
        _narrow_candidates(
            candidates, lambda file: median / 2 <= (file.attachment_id or median) <= median * 2
        )


def _has_likely_ids(file: SubmittedFile) -> bool:
    return min(int(file.submitter_id), file.attachment_id or _MIN_LIKELY_ID) >= _MIN_LIKELY_ID
