"""The files that a notebook's code can import, run or read: submitted or from `%%writefile`."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from importlib.util import decode_source
from pathlib import PurePosixPath

from rnncourse.sandbox.child.module_loading import is_library, list_path_suffixes, normalize_path
from rnncourse.sandbox.limits import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES
from rnncourse.submissions import notebook_parser
from rnncourse.submissions.read_errors import UngradableSubmissionError
from rnnlab.answer_store.program_slicing import Statement, parse_statements

_WRITEFILE_PATTERN = re.compile(
    r"\s*%%(?:write)?file +(?P<append>-a +|--append +)?(?P<path>\S.*)\n"
)


class SupportingFiles:
    """The contents of `files`, by their paths in the submission, with forward slashes."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = dict(files)
        self._rewritten_paths: set[str] = set()

    def add_written_file(self, cell_source: str) -> bool:
        """If `cell_source` is a `%%writefile` cell, add its file and return True."""
        if not (match := _WRITEFILE_PATTERN.match(cell_source)):
            return False
        path = normalize_path(match["path"].strip().strip("\"'"))
        content = cell_source[match.end() :].rstrip("\n").encode() + b"\n"
        previous = self.files.get(path, b"")
        self.files[path] = previous + content if match["append"] else content
        if previous and previous.strip() != self.files[path].strip():
            self._rewritten_paths.add(path)
        return True

    @cached_property
    def modules(self) -> dict[str, str]:
        """The source of each .py file, by path."""
        return {
            path: _decode_module(data)
            for path, data in self.files.items()
            if path.lower().endswith(".py") and len(data) <= notebook_parser.MAX_CODE_CHARACTERS
        }

    def has_package(self, name: str) -> bool:
        """Return whether `import name` may load a submitted file."""
        return is_library(name) and any(name in _get_importable_names(p) for p in self.modules)

    def select_sources(self, code: str) -> dict[str, str]:
        """Return the modules, and each notebook that `code` passes to `%run`, as plain Python."""
        sources = self.modules
        for path, data in self.files.items():
            if path.endswith(".ipynb") and PurePosixPath(path).name in code:
                with suppress(UngradableSubmissionError, SyntaxError):
                    sources = sources | {path: _convert_notebook(data)}
        return sources

    def select_data_files(self, code: str) -> dict[str, bytes]:
        """Return the data files named in `code` or its imports, under each path that it may use.

        They take at most half of the scratch directory's limits.
        """
        selected: dict[str, bytes] = {}
        paths = [path for path in self.files if not path.lower().endswith((".py", ".ipynb"))]
        code = "\n".join([code, *self._find_imported_sources(code).values()]) if paths else ""
        for path in sorted(paths, key=lambda path: path.count("/")):
            file = PurePosixPath(path)
            if file.name in code or f"'{file.stem}'" in code or f'"{file.stem}"' in code:
                extended = dict.fromkeys(list_path_suffixes(path), self.files[path]) | selected
                size = sum(map(len, extended.values()))
                if size <= MAX_SCRATCH_BYTES // 2 and len(extended) <= MAX_SCRATCH_FILES // 2:
                    selected = extended
        return selected

    def get_imported_statements(self, statements: Iterable[Statement]) -> list[Statement] | None:
        """Return the statements of every module that `statements` may import or run.

        Returns None if one of those modules does not parse, or if its version is ambiguous.
        """
        sources = self._find_imported_sources(
            "\n".join(statement.source for statement in statements)
        )
        versions: dict[str, str] = {}
        for path, source in sources.items():
            is_duplicate = versions.setdefault(_get_importable_names(path)[-1], source) != source
            if is_duplicate or path in self._rewritten_paths:
                return None
        with suppress(SyntaxError):
            return [item for source in sources.values() for item in parse_statements(source)]
        return None

    def _find_imported_sources(self, code: str) -> dict[str, str]:
        """Return the source of each file that `code` may import or run, directly or not."""
        sources, imported = self.select_sources(code), dict[str, str]()
        while paths := _find_imported_paths(code, sources.keys() - imported.keys()):
            imported |= {path: sources[path] for path in paths}
            code = "\n".join(sources[path] for path in paths)
        return imported


def _get_importable_names(path: str) -> list[str]:
    parts = PurePosixPath(path).with_suffix("").parts
    return [part for part in parts if part != "__init__"] or [""]


def _find_imported_paths(code: str, paths: Iterable[str]) -> list[str]:
    import_lines = "\n".join(line for line in code.splitlines() if "import" in line)
    words = set(re.findall(r"\w+", import_lines))
    return [p for p in paths if words.issuperset(re.findall(r"\w+", _get_importable_names(p)[-1]))]


def _decode_module(data: bytes) -> str:
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeError, LookupError):
        return data.decode("utf-8-sig", "replace")


def _convert_notebook(data: bytes) -> str:
    cells = [
        cell.source
        for cell in notebook_parser.parse_notebook(data).cells
        if cell.cell_type == "code"
    ]
    sources = [statement.source for cell in cells for statement in parse_statements(cell)]
    return "\n".join(source for source in sources if not source.startswith("rnnlab.check("))
