"""Sets of files that students submit. Each variant maps SampleFiles to the submitted files."""

import io
import json
import zipfile
from typing import NamedTuple

import jupytext
import nbformat

from rnncourse.demo.synthetic_submissions import build_answered_notebook, read_course_notebook
from rnncourse.submissions.read_errors import ReadFailure
from support.helpers import list_answer_cells
from support.submission_variants import ASSIGNMENT, NOTEBOOK_FILE
from support.submission_variants.answer_variants import ANSWER
from support.submission_variants.code_variants import use_helper


class SampleFiles(NamedTuple):
    solved: bytes
    blank: bytes
    other_assignment: bytes

    def parse_solved(self):
        return nbformat.from_dict(json.loads(self.solved))


def build_sample_files(course):
    solved = build_answered_notebook(course, ASSIGNMENT)
    for cell in list_answer_cells(solved):
        cell.source = ANSWER
    blank = read_course_notebook(course, "release", ASSIGNMENT)
    other = build_answered_notebook(course, "05_gru")
    return SampleFiles(*map(serialize_notebook, (solved, blank, other)))


def serialize_notebook(notebook):
    return json.dumps(notebook).encode()


def create_zip(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def move_helper_to_module(samples):
    use_helper(notebook := samples.parse_solved(), "from mine import squash")
    module = b"from numpy import tanh as squash"
    return {NOTEBOOK_FILE: serialize_notebook(notebook), "mine.py": module}


# Submissions that must get the full score.
READABLE_VARIANTS = {
    "renamed": lambda samples: {"04_lstm (1).ipynb": samples.solved},
    "renamed in upper case": lambda samples: {"My Work.IPYNB": samples.solved},
    "renamed by a browser": lambda samples: {"04_lstm.ipynb.json": samples.solved},
    "renamed beside the blank": lambda samples: {
        NOTEBOOK_FILE: samples.blank,
        "a/copy.ipynb": samples.solved,
    },
    "with a copy and others": lambda samples: {
        NOTEBOOK_FILE: samples.solved,
        "04_lstm-Copy1.ipynb": samples.solved,
        "05_gru.ipynb": samples.other_assignment,
        "notes.pdf": b"%PDF-1.7",
        ".ipynb_checkpoints/04_lstm-checkpoint.ipynb": b"{",
        "rnnlab/__init__.py": b"raise SystemExit",
    },
    "byte order mark": lambda samples: {NOTEBOOK_FILE: b"\xef\xbb\xbf" + samples.solved},
    "utf-16": lambda samples: {NOTEBOOK_FILE: samples.solved.decode().encode("utf-16")},
    "zipped": lambda samples: {
        "a.zip": create_zip({"a/b.ipynb": samples.solved, "__MACOSX/a/._b.ipynb": "x"})
    },
    "script": lambda samples: {
        "04_lstm.py": jupytext.writes(samples.parse_solved(), "py:percent").encode()
    },
    "helper module submitted": move_helper_to_module,
}

# Submissions that must not be graded, each with the expected reason.
UNREADABLE_VARIANTS = {
    "truncated": (
        lambda samples: {NOTEBOOK_FILE: samples.solved[:-200]},
        ReadFailure.DAMAGED_NOTEBOOK,
    ),
    "truncated beside the blank": (
        lambda samples: {NOTEBOOK_FILE: samples.blank, "mine.ipynb": samples.solved[:900]},
        ReadFailure.DAMAGED_NOTEBOOK,
    ),
    "empty file": (lambda _: {NOTEBOOK_FILE: b""}, ReadFailure.EMPTY_FILE),
    "empty directory": (lambda _: {}, ReadFailure.NO_NOTEBOOK),
    "pdf": (lambda _: {"04_lstm.pdf": b"%PDF-1.7 ..."}, ReadFailure.PDF),
    "pdf renamed": (lambda _: {NOTEBOOK_FILE: b"%PDF-1.7 ..."}, ReadFailure.PDF),
    "html": (lambda _: {NOTEBOOK_FILE: b"<!doctype html>"}, ReadFailure.NOT_A_NOTEBOOK),
    "other json": (lambda _: {NOTEBOOK_FILE: b"[1, 2]"}, ReadFailure.NO_CELLS),
    "wrong assignment": (
        lambda samples: {NOTEBOOK_FILE: samples.other_assignment},
        ReadFailure.WRONG_ASSIGNMENT,
    ),
    "two attempts": (
        lambda samples: {
            NOTEBOOK_FILE: samples.solved,
            "b.ipynb": samples.solved.replace(b"o * np.tanh(s)", b"o"),
        },
        ReadFailure.CONFLICTING_ANSWERS,
    ),
    "deep": (
        lambda _: {NOTEBOOK_FILE: b'{"cells": ' + b"[" * 101 + b"]" * 101 + b"}"},
        ReadFailure.NESTING_TOO_DEEP,
    ),
    "very deep": (lambda _: {NOTEBOOK_FILE: b"[" * 10**6}, ReadFailure.NESTING_TOO_DEEP),
    "large": (lambda _: {NOTEBOOK_FILE: b" " * (65 << 20)}, ReadFailure.FILE_TOO_LARGE),
    "large when unzipped": (
        lambda _: {"a.zip": create_zip({NOTEBOOK_FILE: b" " * (65 << 20)})},
        ReadFailure.FILE_TOO_LARGE,
    ),
    "damaged zip": (lambda _: {"a.zip": b"PK"}, ReadFailure.UNREADABLE_ZIP),
    "ambiguous timestamp": (
        lambda samples: {NOTEBOOK_FILE: samples.solved, "timestamp.txt": b"01/02/2030"},
        ReadFailure.INVALID_TIMESTAMP,
    ),
    "invalid timestamp": (
        lambda samples: {NOTEBOOK_FILE: samples.solved, "timestamp.txt": b"soon"},
        ReadFailure.INVALID_TIMESTAMP,
    ),
}
