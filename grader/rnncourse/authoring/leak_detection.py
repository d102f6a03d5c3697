"""Detect solutions in files and text that students are about to receive.

An answer is identified by its fragments: normalized lines of its code, or 12-word runs of its
prose. The site's build fails on any one fragment (`LeakDetector.search_paths`). A solutions bundle
discloses another assignment's answer if it contains most of them (`find_disclosed_answers`).
A release also refuses copies that the instructor has edited (`find_answer_copies`).
"""

import functools
import gzip
import hashlib
import html
import io
import re
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import ahocorasick

from rnncourse.authoring import exercise_notebooks, handout_files
from rnncourse.storage.zip_reader import open_zip
from rnnlab.data import downloads
from rnnref.tasks import TASKS

_BINARY_SUFFIXES = {".png", ".woff", ".woff2", ".ttf", ".mo", ".pyc"}
_SPACES = [chr(code).encode() for code in range(0x3001) if chr(code).isspace()]
_IGNORED_BYTES = b"\"'\\`$_" + b"".join(space for space in _SPACES if len(space) == 1)
_MULTIBYTE_SPACE = re.compile(b"|".join(space for space in _SPACES if len(space) > 1))

FragmentMatch = tuple[str, str]  # (answer id, fragment)


class Leak(NamedTuple):
    """A fragment of an answer, found in the file or archive at `path`."""

    path: Path
    answer_id: str  # a task's name, or an assignment's name and a question's id
    fragment: str


class LeakDetector:
    """Searches for the fragments of a set of answers, all in one pass."""

    def __init__(
        self, fragments: Mapping[str, set[str]], skipped_digests: Collection[str] = ()
    ) -> None:
        """Index `fragments`, which is keyed by answer id.

        A file whose SHA-256 is in `skipped_digests` is not searched. That suits pinned third-party
        packages: after a change of one byte, the file is searched like any other.
        """
        self.fragments, self._automaton = fragments, ahocorasick.Automaton()
        self._skipped_digests = skipped_digests
        # By (file name, digest), since every download contains the same library.
        self._cached_matches: dict[tuple[str, str], set[FragmentMatch]] = {}
        for answer_id in fragments:
            for fragment in fragments[answer_id]:
                matches = self._automaton.get(fragment, [])
                self._automaton.add_word(fragment, [*matches, (answer_id, fragment)])
        self._automaton.make_automaton()

    def search_text(self, text: str) -> set[FragmentMatch]:
        """Return every match in `text`, overlapping ones included."""
        # An automaton with no words raises an exception instead of finding nothing.
        occurrences = self._automaton.iter(normalize_text(text)) if self._automaton else []
        return {match for _, matches in occurrences for match in matches}

    def search_file(self, name: str, data: bytes) -> set[FragmentMatch]:
        """Return every match in the file `name` with contents `data`, unpacking nested archives."""
        digest = hashlib.sha256(data).hexdigest()
        if digest in self._skipped_digests:
            return set()
        if (key := (name.rpartition("/")[2], digest)) not in self._cached_matches:
            members = read_archive_members(name, data)
            self._cached_matches[key] = (
                self.search_text(_extract_text(name, data))
                if members is None
                else {match for member in members for match in self.search_file(*member)}
            )
        return self._cached_matches[key]

    def search_paths(self, paths: Iterable[Path]) -> list[Leak]:
        """Return every leak in the files at `paths`."""
        return [
            Leak(path, *match)
            for path in paths
            for match in sorted(self.search_file(path.name, path.read_bytes()))
        ]

    def find_disclosed_answers(self, text: str, min_fraction: float) -> list[str]:
        """Return the id of each answer with at least `min_fraction` of its fragments in `text`."""
        match_counts = Counter(answer_id for answer_id, _ in self.search_text(text))
        return [
            answer_id
            for answer_id, fragments in self.fragments.items()
            if fragments and match_counts[answer_id] >= min_fraction * len(fragments)
        ]


@functools.cache
def get_reference_detector(skipped_digests: frozenset[str] = frozenset()) -> LeakDetector:
    """Return a detector of the built-in answers. It skips data packages and `skipped_digests`."""
    data_digests = {
        package.sha256
        for packages in downloads.PACKAGES_BY_ASSIGNMENT.values()
        for package in packages
    }
    return LeakDetector(collect_secret_fragments(), skipped_digests | data_digests)


def find_answer_copies(
    source_directory: Path, assignment_name: str, ignore: list[str]
) -> list[Path]:
    """Return the copies and exports of the solved notebook of a built-in assignment.

    nbgrader would release every file in `source_directory` that matches no pattern in `ignore`.
    A copy is recognised by its name or structure, because its answers may have been edited.
    """
    from nbgrader.utils import find_all_files  # slow to import, and the site does not need it

    if not (task_pattern := "|".join(exercise_notebooks.list_task_names(assignment_name))):
        return []
    notebook_pattern = rf'"grade_id":\s*"({task_pattern})"'.encode()
    export_pattern = rf"BEGIN SOLUTION|### Model answer|\bdef ({task_pattern})\b".encode()
    excluded = [*ignore, handout_files.LIBRARY_DIRECTORY.name, f"{assignment_name}.ipynb"]
    return [
        path
        for path in map(Path, find_all_files(str(source_directory), excluded))
        if path.stem == assignment_name
        or re.search(
            notebook_pattern if path.suffix == ".ipynb" else export_pattern, path.read_bytes()
        )
    ]


def list_searchable_files(directory: Path) -> list[Path]:
    """Return the files under `directory` that may contain text.

    Raises FileNotFoundError if there are none, so that a mistyped path does not pass as clean.
    """
    paths = directory.rglob("*")
    if files := [path for path in paths if path.is_file() and path.suffix not in _BINARY_SUFFIXES]:
        return files
    raise FileNotFoundError(f"There is no file to search in {directory}.")


def format_leaks(leaks: list[Leak]) -> str:
    """Return an error message with a line for each of `leaks`."""
    lines = {f"{leak.path}: {leak.answer_id}, matched by {leak.fragment}" for leak in leaks}
    return "\n".join(["These files contain answers:", *sorted(lines)])


@functools.cache
def collect_secret_fragments() -> dict[str, set[str]]:
    """Return the fragments of every reference solution, model answer and marking note, by id."""
    fragments = {
        name: extract_code_fragments(exercise_notebooks.split_reference_source(name)[1])
        for name in TASKS
    }
    for assignment_name in exercise_notebooks.list_assignment_names():
        for cell in exercise_notebooks.read_exercise_cells(assignment_name):
            if "answer" in cell.metadata or "marking" in cell.metadata:
                answer_id = f"{assignment_name} {cell.metadata.get('answer', 'marking')}"
                fragments.setdefault(answer_id, set()).update(extract_prose_fragments(cell.source))
    return fragments


def extract_code_fragments(source_lines: Iterable[str]) -> set[str]:
    """Return the normalized `source_lines` that compute something, or else the longest one."""
    lines = [
        normalize_text(line.split("#")[0].strip().removeprefix("return")) for line in source_lines
    ]
    # Lines that only unpack or call an argument are the interface, which the book teaches.
    fragments = {
        line for line in lines if len(line) >= 9 and re.search(r"[-+*/@]|np\.|\.sum", line)
    }
    return fragments or {max(lines, key=len, default="")} - {""}


def extract_prose_fragments(text: str) -> set[str]:
    """Return the normalized runs of 12 words in `text`."""
    return set(map(normalize_text, re.findall(r"(?:[A-Za-z]+,? ){12}", " ".join(text.split()))))


def normalize_text(text: str) -> str:
    """Return `text` without whitespace, quotes, JSON escapes and Markdown emphasis."""
    data = text.encode(errors="replace").replace(b"\\n", b"").translate(None, _IGNORED_BYTES)
    return (data if text.isascii() else _MULTIBYTE_SPACE.sub(b"", data)).decode()


def read_archive_members(name: str, data: bytes) -> list[tuple[str, bytes]] | None:
    """Return (name, contents) of each file in `data`, or None if it is no tar, gzip or zip file."""
    if name.endswith((".tar", ".tar.gz", ".tgz")):
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            return [
                (member.name, file.read())
                for member in tar
                if member.isfile() and (file := tar.extractfile(member))
            ]
    if name.endswith(".gz"):
        return [(name.removesuffix(".gz"), gzip.decompress(data))]
    if zipfile.is_zipfile(io.BytesIO(data)):
        with open_zip(io.BytesIO(data)) as members:
            return [(member.path, member.read_bytes()) for member in members]
    return None


def _extract_text(name: str, data: bytes) -> str:
    """Return the text that a reader could get from the file `name` with contents `data`."""
    if name.endswith(".inv"):  # Sphinx's inventory is compressed after four header lines
        data = zlib.decompress(data.split(b"\n", 4)[4])
    text = data.decode(errors="replace")
    return html.unescape(re.sub(r"<[^>]*>", "", text)) if name.endswith(".html") else text
