"""Match each attempt in a download to its student, and store it unless it is a duplicate."""

from collections import defaultdict

from rnncourse.database.schema import Attempt
from rnncourse.lms.adapter_protocol import ImportedAttempt, LmsAdapter, SubmittedFile
from rnncourse.lms.download_archive import DownloadError
from rnncourse.lms.notices import Notice, NoticeKind
from rnncourse.lms.staleness import DownloadLog
from rnncourse.roster import groups, identity
from rnncourse.roster.student_index import StudentIndex
from rnncourse.storage.file_operations import sanitize_file_name
from rnncourse.submissions.attempts import get_shared_order_keys, select_latest_attempt


def load_attempts_by_submitter(
    index: StudentIndex, assignment_name: str, lms_name: str
) -> defaultdict[str, list[Attempt]]:
    """Return the stored attempts from `lms_name`, in the order of import, by submitter id."""
    attempts = defaultdict(list)
    query = index.gradebook.db.query(Attempt).order_by(Attempt.id)
    for attempt in query.filter_by(assignment=assignment_name, lms_name=lms_name):
        attempts[attempt.submitter_id].append(attempt)
    return attempts


class AttemptRecorder:
    """Records the attempts of one download."""

    def __init__(
        self,
        index: StudentIndex,
        assignment_name: str,
        adapter: LmsAdapter,
        download_log: DownloadLog,
        downloaded_at: float,
    ) -> None:
        """`downloaded_at` is the download's modification time, as a POSIX time."""
        self._index, self._assignment_name, self._adapter = index, assignment_name, adapter
        self._download_log, self._downloaded_at = download_log, downloaded_at
        self._stored = load_attempts_by_submitter(index, assignment_name, adapter.name)
        self._by_attachment = {
            (attempt.attachment_id, attempt.digest): attempt
            for attempts in self._stored.values()
            for attempt in attempts
        }
        self._groups = groups.load_groups(index.gradebook, assignment_name)
        self._group_index = groups.GroupIndex(self._groups)
        self.new_count, self.notices = 0, list[Notice]()

    def record_attempt(self, imported: ImportedAttempt) -> Attempt:
        """Return the row for `imported`, which is added if no earlier download contained it."""
        file = imported.main_file
        student_id, attempt = self._resolve_student(file), self._find_duplicate(imported)
        if attempt is None:
            attempt = self._add_attempt(imported, student_id)
        elif file.submitter_name and self._adapter.is_anonymous_attempt(attempt):
            self._index.merge_students(attempt.student_id, student_id)  # the name is now revealed
        elif attempt.submitter_name and not file.submitter_name:  # an older, anonymous download
            self._index.merge_students(student_id, attempt.student_id)
            return attempt
        attempt.submitter_id, attempt.submitter_name = file.submitter_id, file.submitter_name
        attempt.feedback_name, attempt.is_late = file.feedback_name, file.is_late
        self._download_log.record_download(attempt, self._downloaded_at)
        return attempt

    def _resolve_student(self, file: SubmittedFile) -> str:
        """Where a download has institution ids, a group's name may replace a student's id."""
        if file.id_space == identity.INSTITUTION_ID_SPACE:
            matches = self._index.find_students(file.id_space, file.submitter_id)
            is_unenrolled = matches <= self._index.provisional_ids
            if is_unenrolled and (group := self._group_index.find_group(file.submitter_id)):
                for provisional_id in matches:
                    self._index.merge_students(provisional_id, self._groups[group][0])
                return self._groups[group][0]
        return self._index.resolve_submitter(file.id_space, file.submitter_id, file.submitter_name)

    def _find_duplicate(self, imported: ImportedAttempt) -> Attempt | None:
        file = imported.main_file
        if file.attachment_id:
            return self._by_attachment.get((file.attachment_id, imported.digest))
        stored = self._stored[file.submitter_id]
        identical = [attempt for attempt in stored if attempt.digest == imported.digest]
        if not identical:
            return None
        if file.local_time and (exact := [a for a in identical if a.local_time == file.local_time]):
            return exact[-1]
        duplicate = identical[-1]
        is_superseded = duplicate is not select_latest_attempt(stored)
        has_new_time = file.local_time and all(a.local_time != file.local_time for a in stored)
        if has_new_time and (duplicate.local_time or is_superseded):
            return None  # the same files were submitted again
        if is_superseded and not imported.utc_time:
            self.notices.append(
                Notice(NoticeKind.SUPERSEDED_ATTEMPT, {"student_id": duplicate.student_id})
            )
        return duplicate

    def _add_attempt(self, imported: ImportedAttempt, student_id: str) -> Attempt:
        file = imported.main_file
        attempt = Attempt(
            assignment=self._assignment_name,
            lms_name=self._adapter.name,
            student_id=student_id,
            digest=imported.digest,
            directory=f"attempts/{self._assignment_name}/{sanitize_file_name(file.submitter_id)}"
            f"/{imported.digest[:10]}",
            attachment_id=file.attachment_id,
            local_time=file.local_time,
            utc_time=imported.utc_time,
        )
        # If nothing orders two attempts, the one imported last counts.
        if stored := self._stored[file.submitter_id]:
            latest = select_latest_attempt(stored)
            is_older = self._downloaded_at < (self._download_log.get_download_time(latest) or 0)
            if is_older and not get_shared_order_keys(attempt, latest):
                raise DownloadError(
                    f"This download is older than one with another attempt of {latest.student_id!r}"
                    ", and neither has a submission time. If this attempt should count, download "
                    "it again, or `touch` it."
                )
        self._index.gradebook.db.add(attempt)
        self.new_count += 1
        return attempt
