"""Simulators of Canvas, Moodle and Blackboard, with a synthetic class.

Each writes its downloads, and applies an upload, by the rules that docs/lms.md cites.
"""

import csv
import io
import itertools
import random
import re
import zipfile
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from support.moodle_formats import LANGUAGES

ON_TIME, LATE = datetime(2020, 3, 1, 23, 30), datetime(2020, 3, 2, 0, 30)
DUE = "2020-03-01 23:59 America/New_York"
_COURSE_ZONE = ZoneInfo("America/New_York")


class Student(NamedTuple):
    login: str
    first_name: str
    last_name: str
    number: str
    canvas_id: int

    @property
    def email(self):
        return f"{self.login}@example.org"


STUDENTS = [
    Student("wli", "Wei", "Li", "00123", 501),
    Student("w_li2", "Wei", "Li", "00124", 502),
    Student("zoe", "Zoë", "O'Neil-Núñez", "00125", 503),
    Student("ming", "明", "王", "00126", 504),
    Student("eq", "<b>x</b>", "=1+1", "00127", 505),
]


class Attempt(NamedTuple):
    id: int
    time: datetime
    files: dict[str, bytes]


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def write_csv(path, rows, encoding="utf-8-sig", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def read_csv(path, encoding="utf-8", **dialect):
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode(encoding)), **dialect))


class LmsSimulator:
    """An LMS's state. It writes downloads to `directory`; `max_scores` is by assignment name."""

    suffix = ".csv"

    def __init__(self, directory, max_scores, students=STUDENTS):
        self.directory, self.max_scores, self.students = directory, max_scores, students
        self.attempts = defaultdict(lambda: defaultdict(list))
        self.grades = defaultdict(dict)  # assignment -> login -> text
        self.groups = {}  # login -> group
        self._counter = itertools.count(9000)

    def submit(self, name, login, data, time=ON_TIME, file=None):
        files = data if isinstance(data, dict) else {file or f"{name}.ipynb": data}
        self.attempts[name][login].append(Attempt(next(self._counter), time, files))

    def download_submissions(self, name):
        files = {}
        for student in self.students:
            if attempts := self.attempts[name].get(student.login):
                files |= self.build_files(name, student, attempts)
        return write_zip(self.directory / f"submissions-{next(self._counter)}.zip", files)

    def format_title(self, name):
        return f"Exercise {int(name[:2])}: {name[3:].upper()}"

    def get_column_id(self, name):
        return 7000 + int(name[:2])

    def get_scores(self, name):
        return {
            login: text if text.isalpha() else float(text)
            for login, text in self.grades[name].items()
            if text
        }

    def _create_sheet_path(self):
        return self.directory / f"sheet-{next(self._counter)}{self.suffix}"


class Canvas(LmsSimulator):
    def build_files(self, name, student, attempts):
        label = self.groups.get(student.login) or f"{student.last_name}, {student.first_name}"
        late, version = "LATE_" * (attempts[-1].time >= LATE), len(attempts) - 1
        prefix = re.sub(r"\W", "", f"{label.lower()}_{late}{student.canvas_id}")
        dot = f"-{version}." if version else "."
        return {
            f"{prefix}_{attempts[-1].id * 10 + index}_{file.replace('.', dot)}": data
            for index, (file, data) in enumerate(attempts[-1].files.items())
        }

    def download_sheet(self, name=None):
        names = list(self.max_scores)
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
        header += [
            f"{self.format_title(assignment)} ({self.get_column_id(assignment)})"
            for assignment in names
        ] + ["Current Score"]
        rows = [header, [""] * 5 + ["Manual Posting"] * len(names) + [""]]
        points = [f"{self.max_scores[assignment]:.2f}" for assignment in names]
        rows.append(["    Points Possible", "", "", "", "", *points, "(read only)"])
        for student in self.students:
            grades = [self.grades[assignment].get(student.login, "") for assignment in names]
            rows.append(
                [
                    f"{student.last_name}, {student.first_name}",
                    student.canvas_id,
                    student.number,
                    student.login,
                    "A",
                    *grades,
                    "50",
                ]
            )
        rows.append(["Student, Test", 9, "", "f" * 40, "A", *[""] * len(names), ""])
        return write_csv(self._create_sheet_path(), rows)

    def upload_grades(self, path):
        logins = {str(student.canvas_id): student.login for student in self.students}
        for row in read_csv(path):
            header = list(row)
            assert header[:2] == ["Student", "ID"] and header[4] == "Section"
            for heading in header[5:]:  # every column is posted, and a blank clears
                (name,) = (
                    n for n in self.max_scores if heading.endswith(f"({self.get_column_id(n)})")
                )
                self.grades[name][logins[row["ID"]]] = row[heading]

    def upload_feedback(self, name, path):
        pages, logins = {}, {str(student.canvas_id): student.login for student in self.students}
        with zipfile.ZipFile(path) as archive:
            for file in archive.namelist():
                user, attachment = [part for part in file.split("_") if part.isdigit()][:2]
                assert int(attachment) // 10 == self.attempts[name][logins[user]][-1].id
                pages[logins[user]] = archive.read(file).decode(errors="replace")
        return pages


class Moodle(LmsSimulator):
    """Moodle 5.3. Times in attributes and attempts are those of America/New_York."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.language = LANGUAGES["en"]
        self.teacher_zone = self.server_zone = _COURSE_ZONE
        self.due_date = datetime(2020, 3, 1, 23, 59)
        self.extensions, self.overrides, self.markers = {}, {}, {}  # by login
        self.drafts, self.locked = set(), set()  # logins
        self.is_anonymous = self.requires_group = False
        self.graded_at = defaultdict(dict)  # assignment -> login -> time

    def get_participant_ids(self, name):
        ids = [1000 * int(name[:2]) + index for index in range(1, len(self.students) + 1)]
        random.Random(name).shuffle(ids)
        return dict(zip((student.login for student in self.students), ids))

    def get_group_ids(self, name):
        """Groups are numbered apart from participants, so their ids can coincide, as here."""
        return dict(zip(sorted(set(self.groups.values())), self.get_participant_ids(name).values()))

    def download_submissions(self, name):
        self._ids, self._group_ids = self.get_participant_ids(name), self.get_group_ids(name)
        return super().download_submissions(name)

    def build_files(self, name, student, attempts):
        label, suffix = f"{student.first_name} {student.last_name}", f"_{self._ids[student.login]}"
        if group := self.groups.get(student.login):
            label, suffix = group.replace("&", "&amp;"), f"_{self._group_ids[group]}"
        elif self.groups:
            label, suffix = self.language.default_group, ""
        elif self.is_anonymous:
            label = self.language.participant_prefix.strip()
        prefix = re.sub(r"""[&<>"`|':/]""", "", label.replace("_", " ")) + suffix
        return {
            f"{prefix}_assignsubmission_file/{file}": data
            for file, data in attempts[-1].files.items()
        }

    def download_sheet(self, name):
        ids = self.get_participant_ids(name)
        rows = [self._build_row(name, student, ids[student.login]) for student in self.students]
        header = map(self.language.translate, rows[0])
        return write_csv(self._create_sheet_path(), [header, *(row.values() for row in rows)])

    def upload_grades(self, path):
        """Apply the rules of `process_import_grades`, which skips a row without an error."""
        participants = {
            f"{self.language.participant_prefix}{participant_id}": (name, login)
            for name in self.max_scores
            for login, participant_id in self.get_participant_ids(name).items()
        }
        headings = "Identifier", "Grade", "Last modified (grade)"
        for row in read_csv(path):
            assert self.language.translate("Feedback comments") not in row
            identifier, text, modified = (row[self.language.translate(h)] for h in headings)
            name, login = participants[identifier]
            grade = float(text.replace(self.language.decimal_separator, "."))
            graded_at = self.graded_at[name].get(login)
            is_stale = graded_at and (
                graded_at.replace(tzinfo=_COURSE_ZONE).timestamp() > self._strtotime(modified) + 60
            )
            if 0 < grade <= self.max_scores[name] and not is_stale and login not in self.locked:
                self.grades[name][login] = f"{round(grade, 5):g}"
                self.graded_at[name][login] = datetime.now(_COURSE_ZONE).replace(tzinfo=None)

    def upload_feedback(self, name, path):
        """Apply the rules of `is_valid_filename_for_import`, and return each login's page."""
        recipients = {str(i): [login] for login, i in self.get_participant_ids(name).items()}
        if self.groups:
            group_ids = self.get_group_ids(name).items()
            recipients = {str(i): self._get_members(group) for group, i in group_ids}
        pages = {}
        with zipfile.ZipFile(path) as archive:
            for file in archive.namelist():
                fields = file.split("/")[0].split("_")
                is_valid = fields[2:4] == ["assignsubmission", "file"]
                for login in recipients.get(fields[1], []) if is_valid else []:
                    pages[login] = archive.read(file).decode()
                    # Moodle creates an empty grade, with the time of the submission.
                    self.graded_at[name].setdefault(login, self._get_submission_time(name, login))
        return pages

    def _build_row(self, name, student, participant_id):
        language, login = self.language, student.login
        submitted_at = self._get_submission_time(name, login)
        row = {"Identifier": f"{language.participant_prefix}{participant_id}"}
        if not self.is_anonymous:
            row["Full name"] = f"{student.first_name} {student.last_name}"
            row |= {"ID number": student.number, "Email address": student.email}
        row["Status"] = self._format_status(login, submitted_at)
        if self.overrides:
            due_date = self._format_time(self.overrides.get(login, self.due_date), "")
            row |= {"Allow submissions from": "", "Due date": due_date, "Cut-off date": ""}
        if self.groups:
            no_group = language.translate("In no group, so unable to submit any work.")
            fallback = no_group if self.requires_group else language.default_group
            row["Group"] = self.groups.get(login, fallback)
        if self.markers:
            row["Marker"] = self.markers.get(login, "")
        row["Grade"] = language.format_number(self.grades[name].get(login, ""))
        row["Maximum grade"] = language.format_number(f"{self.max_scores[name]:.2f}")
        if self.markers:
            row["Marking workflow state"] = language.translate("Not marked")
        return row | {
            "Grade can be changed": language.no if login in self.locked else "Yes",
            "Last modified (submission)": self._format_time(submitted_at),
            "Last modified (grade)": self._format_time(self.graded_at[name].get(login)),
            "Feedback comments": "An old\ncomment",
        }

    def _format_status(self, login, submitted_at):
        label = "Submitted for grading" if submitted_at else "No submission"
        details = [self.language.draft if login in self.drafts else self.language.translate(label)]
        due_date = self.extensions.get(login) or self.overrides.get(login) or self.due_date
        if submitted_at and due_date and submitted_at > due_date:
            minutes = (submitted_at - due_date).total_seconds() // 60
            details.append(self.language.translate(f"{minutes:.0f} mins late"))
        if login in self.extensions:
            details.append(self.language.extension.format(self._format_time(due_date)))
        return " - ".join([*details, "", ""])

    def _format_time(self, time, absent="-"):
        if time is None:
            return absent
        local_time = time.replace(tzinfo=_COURSE_ZONE).astimezone(self.teacher_zone)
        return self.language.format_time(local_time)

    def _strtotime(self, text):
        """PHP parses ISO 8601 and English, the latter in the server's zone. Other text is 0."""
        for pattern in ("%Y-%m-%dT%H:%M:%S%z", "%A, %d %B %Y, %I:%M %p"):
            with suppress(ValueError):
                parsed = datetime.strptime(text, pattern)
                return parsed.replace(tzinfo=parsed.tzinfo or self.server_zone).timestamp()
        return 0

    def _get_members(self, group):
        return [
            student.login for student in self.students if self.groups.get(student.login) == group
        ]

    def _get_submission_time(self, name, login):
        logins = self._get_members(self.groups.get(login)) if self.groups else [login]
        attempts = (attempt for member in logins for attempt in self.attempts[name].get(member, []))
        return max((attempt.time for attempt in attempts), default=None)


class Blackboard(LmsSimulator):
    suffix = ".xls"

    def build_files(self, name, student, attempts):
        files, group = {}, self.groups.get(student.login)
        for attempt in attempts:
            prefix = f"HW_{name}_{group or student.login}_attempt_{attempt.time:%Y-%m-%d-%H-%M-%S}"
            person = group or f"{student.first_name} {student.last_name} ({student.login})"
            grade = self.grades[name].get(student.login, "Needs Grading")
            files[f"{prefix}.txt"] = (
                f"Name: {person}\nAssignment: HW_{name}\nCurrent Grade: {grade}\n"
            )
            files |= {f"{prefix}_{file}": data for file, data in attempt.files.items()}
        return files

    def format_heading(self, name):
        title, max_score = self.format_title(name), self.max_scores[name]
        return f"{title} [Total Pts: {max_score:g} Score] |{self.get_column_id(name)}"

    def download_sheet(self, name=None):
        header = [
            "Last Name",
            "First Name",
            "Username",
            "Student ID",
            "Last Access",
            "Availability",
        ]
        rows = [
            [
                *header,
                "Total [Total Pts: up to 33 Score] |1",
                *map(self.format_heading, self.max_scores),
            ]
        ]
        for student in self.students:
            grades = [
                self.grades[assignment].get(
                    student.login, "Needs Grading" * (student.login in self.attempts[assignment])
                )
                for assignment in self.max_scores
            ]
            rows.append(
                [
                    student.last_name,
                    student.first_name,
                    student.login,
                    student.number,
                    "2020-03-01 10:00:00",
                    "Yes",
                    "",
                    *grades,
                ]
            )
        return write_csv(
            self._create_sheet_path(), rows, "utf-16", delimiter="\t", quoting=csv.QUOTE_ALL
        )

    def upload_grades(self, path):
        for row in read_csv(path, "utf-16", delimiter="\t"):
            for name in self.max_scores:
                if self.format_heading(name) in row:
                    self.grades[name][row["Username"]] = row[self.format_heading(name)]

    def upload_feedback(self, name, path):
        with zipfile.ZipFile(path) as archive:
            return {
                file.removesuffix(".html"): archive.read(file).decode()
                for file in archive.namelist()
            }


SIMULATORS = [Canvas, Moodle, Blackboard]
