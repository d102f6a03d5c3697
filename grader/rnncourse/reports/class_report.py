"""The class report: score distributions, common mistakes and the students who need attention."""

import json
from collections import Counter, defaultdict
from enum import Enum
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from nbgrader.api import Gradebook

from rnncourse.authoring import book_links, exercise_notebooks
from rnncourse.course.course import Course
from rnncourse.database.queries import get_assignment_settings
from rnncourse.database.results import CellResult
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.gradebook.status import GradeState, GradeStatus, iter_statuses
from rnncourse.reports.feedback import list_graded_parts
from rnncourse.reports.html_templates import TEMPLATES
from rnncourse.roster.student_index import StudentIndex
from rnncourse.storage.file_operations import write_atomically
from rnnlab.checks.fault_localization.findings import ValueFault
from rnnlab.checks.stored_formats import get_task_name
from rnnref.mistakes import MISTAKES_BY_ID
from rnnref.mistakes.review_sections import select_review_labels

BIN_COUNT, MAX_MISTAKE_COUNT, LOW_SCORE_FRACTION = 10, 10, 0.5
_LINK_TARGETS = json.loads(exercise_notebooks.LINK_TARGETS_PATH.read_bytes())
_SECTIONS = json.loads(exercise_notebooks.SECTIONS_PATH.read_bytes())
_FAULT_LABELS = {
    ValueFault.OTHER: "an uncatalogued bug",
    ValueFault.SHAPE: "a wrong shape",
    ValueFault.SIGN: "a wrong sign",
    ValueFault.FACTOR: "a wrong factor",
    ValueFault.ORDER: "a transposed or reversed array",
    ValueFault.OFF_BY_ONE: "an index that is off by one",
    ValueFault.MISSING_INPUT: "a missing term or input",
    ValueFault.INPUT_MODIFIED: "a modified input",
}


class AttentionReason(Enum):
    """Why the report lists a student, in display order. Each value is a heading."""

    NOT_GRADED = "Not graded"
    MANUAL_REVIEW = "Manual review"
    LOW_SCORE = "Low score"
    LATE = "Late"
    UNENROLLED = "Not on the roster"
    MISSING = "No submission"


class Bug(NamedTuple):
    """What students with the same finding share: a catalogued mistake, or else its symptoms."""

    task_name: str
    mistake_id: str | None
    fault: ValueFault = ValueFault.OTHER
    wrong_outputs: tuple[str, ...] = ()


class ClassStatistics:
    """The scores, mistakes and flagged students of the assignment in `repository`."""

    def __init__(self, course: Course, repository: GradeRepository) -> None:
        gradebook, name = repository.gradebook, repository.assignment_name
        self.parts = list_graded_parts(course.load_assignment(name), repository)
        self.max_test_scores = {part.key: part.max_score for part in self.parts if part.is_test}
        self.test_totals, self.final_scores = list[float](), list[float]()
        self.scores_by_key = defaultdict[str, list[float]](list)
        self.state_counts = Counter[GradeState]()
        self.students_by_bug = defaultdict[Bug, list[str]](list)
        # Each entry is a student's id, their name and a detail.
        self.flagged_students = {key: list[tuple[str, str, str]]() for key in AttentionReason}
        self._solutions_released_at = get_assignment_settings(gradebook, name).solutions_released_at
        index = StudentIndex(course, gradebook)
        # Until a roster is imported, every id is provisional and none is worth listing.
        unenrolled_ids = index.provisional_ids if index.enrolled_ids else set()
        for status in iter_statuses(course, repository):
            self.state_counts[status.state] += 1
            if status.student.id in unenrolled_ids:
                self._flag_student(status, AttentionReason.UNENROLLED, "")
            if status.state is GradeState.MISSING:
                self._flag_student(status, AttentionReason.MISSING, status.note)
            elif status.state is GradeState.NOT_GRADED:
                self._flag_student(status, AttentionReason.NOT_GRADED, status.note)
            else:
                self._add_submission(status, repository)

    def _add_submission(self, status: GradeStatus, repository: GradeRepository) -> None:
        grades = repository.get_grades(status.submission)
        scores = {key: grade.score for key, grade in grades.items() if not grade.needs_manual_grade}
        total = sum(scores.get(key, 0) for key in self.max_test_scores)
        self.test_totals.append(total)
        if status.state is GradeState.GRADED:
            self.final_scores.append(status.score)
        if not status.is_from_group_member:  # a group's submission counts once
            for key, score in scores.items():
                self.scores_by_key[key].append(score)
                for bug in (
                    _list_bugs(key, status.record.get_cell_result(key)) if status.record else ()
                ):
                    self.students_by_bug[bug].append(status.student.id)
        max_total = sum(self.max_test_scores.values())
        if self.max_test_scores.keys() <= scores.keys() and total < LOW_SCORE_FRACTION * max_total:
            detail = f"{total:g} of {max_total:g} for the code"
            self._flag_student(status, AttentionReason.LOW_SCORE, detail)
        if status.needs_attention:
            self._flag_student(status, AttentionReason.MANUAL_REVIEW, status.note)
        if detail := self._describe_lateness(status):
            self._flag_student(status, AttentionReason.LATE, detail)

    def _flag_student(self, status: GradeStatus, reason: AttentionReason, detail: str) -> None:
        name = " ".join(filter(None, [status.student.first_name, status.student.last_name]))
        self.flagged_students[reason].append((status.student.id, name, detail))

    def _describe_lateness(self, status: GradeStatus) -> str:
        """Return "" if the submission was on time, and before the release of the solutions."""
        attempt, released_at = status.attempt, self._solutions_released_at
        if hours := status.seconds_late / 3600:
            detail = f"by {hours:.1f} hours" if hours >= 1 else f"by {hours * 60:.0f} minutes"
            detail += f", penalty {status.late_penalty:g}" if status.late_penalty else ""
        else:
            detail = f"by {attempt.lms_name}'s flag" if attempt and attempt.is_late else ""
        if released_at and status.submitted_at and status.submitted_at > released_at:
            return f"{detail or 'within an extension'}; after the solutions were bundled"
        return detail


def write_class_report(
    course: Course, gradebook: Gradebook, assignment_name: str, output_path: Path
) -> None:
    """Write the report on `assignment_name` to `output_path`, as a self-contained HTML page."""
    statistics = ClassStatistics(course, GradeRepository(gradebook, assignment_name))
    page = TEMPLATES.get_template("class_report.html").render(
        name=assignment_name,
        statistics=statistics,
        distributions=[
            (
                "Code, before any late penalty",
                statistics.test_totals,
                sum(statistics.max_test_scores.values()),
            ),
            (
                "Final scores",
                statistics.final_scores,
                sum(part.max_score for part in statistics.parts),
            ),
        ],
        mistakes=[
            _describe_bug(bug, student_ids, course.settings.site_url or "")
            for bug, student_ids in sorted(
                statistics.students_by_bug.items(), key=lambda item: -len(item[1])
            )[:MAX_MISTAKE_COUNT]
        ],
        compute_histogram=compute_histogram,
        mean=fmean,
        median=median,
    )
    write_atomically(output_path, page.encode(errors="replace"))


def compute_histogram(scores: list[float], max_score: float) -> dict[int, int]:
    """Count `scores` by percentage of `max_score`, rounded down, so bin 100 is full scores."""
    counts = Counter(
        min(BIN_COUNT, int(BIN_COUNT * score / max_score + 1e-9)) for score in scores if max_score
    )
    return {100 * index // BIN_COUNT: counts[index] for index in range(BIN_COUNT + 1)}


def find_review_sections(task_name: str, hint: str, site_url: str) -> list[tuple[str, str]]:
    """Return the heading and URL of each book section that covers the mistake with `hint`.

    The URLs are empty if `site_url` is.
    """
    sections = set()
    for label in select_review_labels(task_name, book_links.find_referenced_labels(hint)):
        page, anchor, heading = _SECTIONS[label]
        if (chapter := book_links.parse_chapter_number(page)) is not None:
            heading += f" (chapter {chapter})"
        sections.add((heading, site_url and f"{site_url.rstrip('/')}/book/{page}.html#{anchor}"))
    return sorted(sections)


def _list_bugs(cell_key: str, result: CellResult) -> list[Bug]:
    """Return the distinct bugs that the diagnosis of one answer names or locates."""
    name = get_task_name(cell_key)
    if result.mistake_id:  # which explains the whole answer
        return [Bug(name, result.mistake_id)]
    bugs = (
        Bug(name, item.mistake_id)
        if item.mistake_id
        else Bug(name, None, item.fault, item.wrong_outputs)
        for item in (result.faults and result.faults.findings) or ()
    )
    return list(dict.fromkeys(bugs))


def _describe_bug(bug: Bug, student_ids: list[str], site_url: str) -> dict[str, object]:
    task_name, outputs = bug.task_name, ", ".join(bug.wrong_outputs)
    symptoms = f"{_FAULT_LABELS[bug.fault]} that affects {outputs}"
    mistake = MISTAKES_BY_ID.get(bug.mistake_id or "")  # it may have left the catalogue
    title, hint = (mistake.title, mistake.hint) if mistake else (bug.mistake_id or symptoms, "")
    return {
        "task_name": task_name,
        "title": title,
        "student_ids": student_ids,
        "hint": book_links.format_references_as_text(hint, _LINK_TARGETS),
        "sections": find_review_sections(task_name, hint, site_url),
    }
