"""Groups, for one assignment. One member's directory has the submission, which counts for all."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from nbgrader.api import Gradebook

from rnncourse.database.queries import get_rows_by_student
from rnncourse.database.schema import GroupMember
from rnncourse.errors import RnncourseError
from rnncourse.roster.identity import normalize_name


class GroupConflictError(RnncourseError):
    """A student or a submission could belong to two groups."""


class GroupIndex:
    """Finds a group by its label in a download, where punctuation and case may differ."""

    def __init__(
        self, names: Iterable[str], get_labels: Callable[[str], list[str]] = lambda name: [name]
    ) -> None:
        """`get_labels` returns the spellings that the LMS gives to a group's name."""
        self._by_label: dict[str, set[str]] = defaultdict(set)
        self._by_normalized_label: dict[str, set[str]] = defaultdict(set)
        for name in names:
            for label in get_labels(name):
                self._by_label[label].add(name)
                self._by_normalized_label[normalize_name(label)].add(name)

    def find_group(self, label: str) -> str | None:
        """Return the group for `label`. An exact match wins, so "Team 1.1" is not "Team 11"."""
        names = sorted(
            self._by_label.get(label) or self._by_normalized_label[normalize_name(label)]
        )
        if len(names) > 1:
            raise GroupConflictError(
                f"{label!r} in the download could be the group {names[0]!r} or {names[1]!r}. "
                "Rename one of them in the LMS, and download again."
            )
        return names[0] if names else None


def load_groups(gradebook: Gradebook, assignment_name: str) -> dict[str, list[str]]:
    """Return the sorted student ids of each group in `assignment_name`, by group name."""
    groups = defaultdict(list)
    for student_id, row in sorted(
        get_rows_by_student(gradebook, GroupMember, assignment_name).items()
    ):
        groups[row.group].append(student_id)
    return groups


def load_group_members(gradebook: Gradebook, assignment_name: str) -> dict[str, list[str]]:
    """Return, for each student in a group, the ids of all of its members."""
    groups = load_groups(gradebook, assignment_name).values()
    return {student_id: members for members in groups for student_id in members}


def assign_groups(
    gradebook: Gradebook, assignment_name: str, memberships: Iterable[tuple[str, str]]
) -> None:
    """Store `memberships`, pairs of a student id and a group name, or "" for no group.

    Other students keep their groups.
    """
    groups: dict[str, str] = {}
    for student_id, group in memberships:
        if groups.setdefault(student_id, group) != group:
            raise GroupConflictError(
                f"{student_id!r} is in both {groups[student_id]!r} and {group!r}."
            )
    for student_id, row in get_rows_by_student(gradebook, GroupMember, assignment_name).items():
        if student_id in groups:
            gradebook.db.delete(row)
    gradebook.db.flush()
    gradebook.db.add_all(
        GroupMember(assignment=assignment_name, student_id=student_id, group=group)
        for student_id, group in groups.items()
        if group
    )


def find_submission_owners(
    members: list[str], student_id: str, submitter_ids: Collection[str]
) -> list[str]:
    """Return whose submissions could count: that of `student_id`, or else those of `members`."""
    if student_id in submitter_ids:
        return [student_id]
    return [member for member in members if member in submitter_ids]
