"""Detect a download's format, and group its files into attempts."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial

from rnncourse.course.assignment import Assignment, BaseAssignment
from rnncourse.lms.adapter_discovery import format_lms_names, load_adapters
from rnncourse.lms.adapter_protocol import (
    DownloadFiles,
    ImportedAttempt,
    LmsAdapter,
    SubmittedFile,
    is_majority,
)
from rnncourse.lms.download_archive import DownloadError
from rnncourse.lms.plain_directory import PlainDirectoryAdapter
from rnncourse.roster.identity import INSTITUTION_ID_SPACE
from rnncourse.roster.student_index import StudentIndex
from rnncourse.storage.file_operations import sanitize_file_name
from rnncourse.storage.zip_reader import ArchiveMember
from rnncourse.submissions import file_selection, instructor_notebook_matching, submitted_files
from rnncourse.submissions.read_errors import UngradableSubmissionError, WrongAssignmentError

_SAMPLE_SIZE = 15
_MIN_NON_NOTEBOOK_COUNT = 5  # this many students do not all submit a PDF by accident
_NOTEBOOK_SUFFIXES = (".ipynb", ".zip")  # in order of preference


def parse_download(
    files: DownloadFiles, assignment: BaseAssignment, index: StudentIndex
) -> tuple[LmsAdapter, list[ImportedAttempt], DownloadFiles]:
    """Return the adapter for `files`, their attempts from the oldest, and the unmatched files.

    The attempts' files are read, so that damage raises an error before anything is written.
    """
    adapter, parsed = _detect_format(files, assignment, index)
    groups = defaultdict(list)
    for path, file in parsed.items():
        if file:
            groups[file.id_space, file.submitter_id, file.local_time].append((file, files[path]))
    if not groups:
        raise DownloadError(
            f"No submission was found. Pass a download from an LMS ({format_lms_names()}), or a "
            "directory with a subdirectory or a notebook named by each student's id."
        )
    is_plain = isinstance(adapter, PlainDirectoryAdapter)
    receipt_names = {lms.receipt_name for lms in load_adapters()}
    attempts = sorted(
        (_build_attempt(group, is_plain, receipt_names) for group in groups.values()),
        key=lambda attempt: attempt.main_file.local_time or datetime.min,
    )
    _require_same_assignment(attempts, assignment)
    return adapter, attempts, {path: files[path] for path in files if path not in parsed}


def _detect_format(
    files: DownloadFiles, assignment: BaseAssignment, index: StudentIndex
) -> tuple[LmsAdapter, Mapping[str, SubmittedFile | None]]:
    """A download that was unpacked and zipped again is found inside its enclosing directories."""
    inner_files, prefix = files, ""
    while True:
        for adapter in load_adapters():
            parsed = adapter.parse_download(inner_files, assignment.name, index.is_listed)
            if is_majority(parsed, inner_files):
                return adapter, {prefix + path: file for path, file in parsed.items()}
        tops = {"".join(path.partition("/")[:2]) for path in inner_files}
        if len(tops) > 1 or not (top := tops.pop()).endswith("/"):
            plain = PlainDirectoryAdapter(
                assignment, partial(index.find_students, INSTITUTION_ID_SPACE)
            )
            return plain, plain.parse_download(files, assignment.name, index.is_listed)
        prefix += top
        inner_files = {path.removeprefix(top): member for path, member in inner_files.items()}


def _build_attempt(
    group: list[tuple[SubmittedFile, ArchiveMember]], is_plain: bool, receipt_names: set[str]
) -> ImportedAttempt:
    files: dict[str, ArchiveMember] = {}
    for file, member in group:
        name = "/".join(map(sanitize_file_name, file.name.split("/")))
        # In an LMS, a timestamp.txt is the student's own upload, so it is not trusted.
        while name in files or (name in submitted_files.EXCHANGE_FILES and not is_plain):
            name = f"uploaded-{name}"
        files[name] = member
    digests = {name: member.compute_digest() for name, member in files.items()}
    digest = submitted_files.hash_files({n: digests[n] for n in digests.keys() - receipt_names})
    main_file = max(
        (file for file, _ in group),
        key=lambda file: [file.name.lower().endswith(suffix) for suffix in _NOTEBOOK_SUFFIXES],
    )
    attachment_id = max(file.attachment_id or 0 for file, _ in group) or None
    main_file = main_file._replace(attachment_id=attachment_id)
    return ImportedAttempt(main_file, files, digest, _read_timestamp(files))


def _read_timestamp(files: DownloadFiles) -> datetime | None:
    with suppress(UngradableSubmissionError):  # grading reports an invalid timestamp
        if member := files.get(name := submitted_files.TIMESTAMP_FILE):
            return submitted_files.parse_timestamp({name: member.read_bytes(200)})
    return None


def _require_same_assignment(attempts: list[ImportedAttempt], assignment: BaseAssignment) -> None:
    """Another assignment's files would become everyone's latest attempts at this one."""
    match_count = mismatch_count = non_notebook_count = 0
    for attempt in attempts[:: max(1, len(attempts) // _SAMPLE_SIZE)]:
        if sum(member.size for member in attempt.files.values()) <= submitted_files.MAX_FILE_BYTES:
            try:
                files = {name: member.read_bytes() for name, member in attempt.files.items()}
                if isinstance(assignment, Assignment):
                    matches = instructor_notebook_matching.match_notebooks(
                        files, assignment.instructor_notebooks
                    )
                    file_selection.select_notebook(matches.select_unclaimed_files(), assignment)
                else:
                    instructor_notebook_matching.require_instructor_notebook(
                        files, assignment.instructor_notebooks
                    )
                match_count += 1
            except WrongAssignmentError:
                mismatch_count += 1
            except UngradableSubmissionError:
                names = map(str.lower, attempt.files)
                non_notebook_count += not any(name.endswith(_NOTEBOOK_SUFFIXES) for name in names)
    is_other_file_type = non_notebook_count >= _MIN_NON_NOTEBOOK_COUNT and not match_count
    if mismatch_count > match_count or is_other_file_type:
        raise DownloadError(
            f"Most of these submissions are not for {assignment.name}. Is this another "
            "assignment's download?"
        )
