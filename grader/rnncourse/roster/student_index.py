"""Find a student by any of their ids, and enrol new students.

A submitter whom no roster lists is graded as a provisional student. That student is merged into the
enrolled one as soon as a row of a roster or grade sheet has ids of both.
"""

from collections import defaultdict

from nbgrader import api

from rnncourse.course.course import Course
from rnncourse.database.schema import StudentAlias
from rnncourse.errors import RnncourseError
from rnncourse.roster.identity import (
    INSTITUTION_ID_SPACE,
    IdKey,
    Person,
    is_lms_user_id_space,
    normalize_id,
)
from rnncourse.roster.student_merge import merge_student_records
from rnncourse.roster.table_reader import Table, TableError
from rnncourse.storage.file_operations import sanitize_file_name

_PROVISIONAL_NAMESPACE = "provisional"  # stored: an alias in it flags a provisional student


class StudentIndex:
    """The students of a course. Aliases and merges take effect in `save_changes`."""

    def __init__(
        self, course: Course, gradebook: api.Gradebook, lms_user_id_space: str = "lms"
    ) -> None:
        """`lms_user_id_space` is the id space of nbgrader's field `Student.lms_user_id`."""
        self.course, self.gradebook = course, gradebook
        # None for a student who has only a directory in submitted/.
        self.students: dict[str, api.Student | None] = dict.fromkeys(
            course.list_submitting_students()
        ) | {student.id: student for student in gradebook.db.query(api.Student)}
        self.provisional_ids: set[str] = set()
        self._aliases: dict[IdKey, str] = {}
        self._owners: dict[IdKey, set[str]] = defaultdict(set)
        self._lms_user_ids: dict[str, dict[str, str]] = {lms_user_id_space: {}}  # space, student
        self._merged_ids: dict[str, str] = {}
        self._listed_keys: set[IdKey] = set()  # in the tables that this command has read
        self._folded_ids = {student_id.casefold() for student_id in self.students}
        for student_id, student in self.students.items():
            for id_space, value in [
                (INSTITUTION_ID_SPACE, student_id),
                (INSTITUTION_ID_SPACE, student and student.email),
                (lms_user_id_space, student and student.lms_user_id),
            ]:
                if value:
                    self._owners[normalize_id(id_space, value)].add(student_id)
        for alias in gradebook.db.query(StudentAlias):
            if alias.student_id in self.students:
                if alias.namespace == _PROVISIONAL_NAMESPACE:
                    self.provisional_ids.add(alias.student_id)
                else:
                    self._add_alias((alias.namespace, alias.value), alias.student_id)

    @property
    def enrolled_ids(self) -> set[str]:
        """The ids of the students who are not provisional."""
        return self.students.keys() - self.provisional_ids

    def get_merged_id(self, student_id: str) -> str:
        """Return the id that `student_id` has after the merges so far."""
        while student_id in self._merged_ids:
            student_id = self._merged_ids[student_id]
        return student_id

    def find_students(self, id_space: str, text: str) -> set[str]:
        """Return the students who have the id `text` in `id_space`. An exact student id wins."""
        if id_space == INSTITUTION_ID_SPACE and text in self.students:
            return {self.get_merged_id(text)}
        return set(map(self.get_merged_id, self._owners.get(normalize_id(id_space, text), ())))

    def is_listed(self, id_space: str, text: str) -> bool:
        """Whether a roster or a grade sheet has listed the id `text` in `id_space`."""
        return normalize_id(id_space, text) in self._listed_keys or bool(
            self.find_students(id_space, text) - self.provisional_ids
        )

    def resolve_student_id(self, text: str) -> str:
        """Return the one student with the institution id `text`, or else that LMS user id."""
        matches = self.find_students(INSTITUTION_ID_SPACE, text) or {
            match for space in self._lms_user_ids for match in self.find_students(space, text)
        }
        if len(matches) != 1:
            raise RnncourseError(
                f"{text!r} is the id of {' and '.join(sorted(matches)) or 'no student'}. "
                "`rnncourse roster` lists the class, and `rnncourse roster FILE` adds to it."
            )
        return matches.pop()

    def resolve_submitter(self, id_space: str, submitter_id: str, submitter_name: str) -> str:
        """Return the one student with `submitter_id`, or else create a provisional student."""
        if len(matches := self.find_students(id_space, submitter_id)) == 1:
            return matches.pop()
        student_id = self._create_student(id_space, submitter_id, is_provisional=True)
        self._get_or_create_row(student_id).last_name = submitter_name or None
        self._add_alias(normalize_id(id_space, submitter_id), student_id)
        return student_id

    def enroll_people(
        self, table: Table, people: list[Person], replace_names: bool = False
    ) -> dict[int, str]:
        """Match or enrol the `people` of `table` who have an id. Return student ids by line.

        Enrolled students keep their names and email addresses, unless `replace_names` is set or
        the table was read with an explicit encoding, which corrects an earlier wrong guess.
        """
        replace_names = replace_names or table.has_explicit_encoding
        return {
            person.line: self._enroll_person(table, person, replace_names)
            for person in people
            if person.ids
        }

    def merge_students(self, old_id: str, new_id: str) -> None:
        """Give the ids, submissions and grades of `old_id` to `new_id`."""
        if (old_id := self.get_merged_id(old_id)) != (new_id := self.get_merged_id(new_id)):
            self._get_or_create_row(new_id)
            self._merged_ids[old_id] = new_id
            self._add_alias(normalize_id(INSTITUTION_ID_SPACE, old_id), new_id)
            self.provisional_ids.discard(old_id)

    def save_changes(self) -> None:
        """Store the aliases, and apply the merges to the gradebook and the course's directories."""
        aliases = {key: self.get_merged_id(owner) for key, owner in self._aliases.items()}
        aliases |= {(_PROVISIONAL_NAMESPACE, owner): owner for owner in self.provisional_ids}
        self.gradebook.db.query(StudentAlias).delete()
        self.gradebook.db.bulk_insert_mappings(
            StudentAlias,
            [
                {"namespace": namespace, "value": value, "student_id": student_id}
                for (namespace, value), student_id in aliases.items()
            ],
        )
        new_ids = {old_id: self.get_merged_id(old_id) for old_id in self._merged_ids}
        merge_student_records(self.course, self.gradebook, new_ids)
        self.gradebook.db.commit()

    def format_student_list(self) -> list[str]:
        """Return a tab-separated line for each student: id, last name, first name and email."""
        lines = []
        for student_id, row in sorted(self.students.items()):
            details = [row.last_name, row.first_name, row.email] if row else []
            flag = "(on no roster)" if student_id in self.provisional_ids else ""
            lines.append("\t".join(text or "" for text in [student_id, *details, flag]).rstrip())
        return lines

    def _enroll_person(self, table: Table, person: Person, replace_names: bool) -> str:
        matches_by_id = [self.find_students(*key) for key in person.ids]
        unambiguous = [matches for matches in matches_by_id if len(matches) == 1]
        matches = set[str]().union(*(unambiguous or matches_by_id))
        enrolled = sorted(matches - self.provisional_ids)
        if len(enrolled) > 1:
            conflict = f"has ids of both {enrolled[0]!r} and {enrolled[1]!r}"
            raise TableError(table.path, conflict, person.line)
        student_id = enrolled[0] if enrolled else self._choose_student(*person.ids[0], matches)
        for key in (normalize_id(*written) for written in person.ids):
            if (known := self._lms_user_ids.get(key[0], {}).get(student_id, key[1])) != key[1]:
                conflict = f"gives {student_id!r} the {key[0]} id {key[1]}, but theirs is {known}"
                raise TableError(table.path, conflict, person.line)
            self._add_alias(key, student_id)
            self._listed_keys.add(key)
        for match in matches:
            self.merge_students(match, student_id)
        _update_details(self._get_or_create_row(student_id), person, replace_names or not enrolled)
        return student_id

    def _choose_student(self, id_space: str, primary_id: str, matches: set[str]) -> str:
        """Return the student for a row that has only the provisional `matches`, if any."""
        if id_space != INSTITUTION_ID_SPACE:
            return min(matches, default="") or self._create_student(id_space, primary_id, True)
        if primary_id not in matches:
            return self._create_student(id_space, primary_id, is_provisional=False)
        self.provisional_ids.discard(primary_id)
        return primary_id

    def _create_student(self, id_space: str, text: str, is_provisional: bool) -> str:
        """Return the new student's id: `text`, after its id space if that is an LMS's."""
        prefix = "" if id_space == INSTITUTION_ID_SPACE else f"{id_space.replace(':', '-')}-"
        student_id = sanitize_file_name(prefix + text)
        while student_id.casefold() in self._folded_ids:  # a file system may ignore case
            student_id += "_"
        self._folded_ids.add(student_id.casefold())
        self._get_or_create_row(student_id)
        if is_provisional:
            self.provisional_ids.add(student_id)
        return student_id

    def _get_or_create_row(self, student_id: str) -> api.Student:
        if self.students.get(student_id) is None:
            self.students[student_id] = api.Student(id=student_id)
            self.gradebook.db.add(self.students[student_id])
        return self.students[student_id]

    def _add_alias(self, key: IdKey, student_id: str) -> None:
        self._aliases[key] = student_id
        self._owners[key].add(student_id)
        if is_lms_user_id_space(key[0]):
            self._lms_user_ids.setdefault(key[0], {})[student_id] = key[1]


def _update_details(student: api.Student, person: Person, replace: bool) -> None:
    has_name = student.last_name or student.first_name
    if (person.last_name or person.first_name) and (replace or not has_name):
        student.first_name, student.last_name = person.first_name or None, person.last_name or None
    student.email = (replace and person.email) or student.email or person.email or None
