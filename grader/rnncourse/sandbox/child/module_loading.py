"""Execute statements in a worker, and import submitted modules or request installed ones."""

import __future__

import ast
import importlib.abc
import linecache
import marshal
import posixpath
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, ModuleType
from typing import NoReturn

from rnnlab.checks.execution import capture_output

# A file name, the source, and the marshalled code if the autograder has compiled it.
CompiledStatement = tuple[str, str, bytes | None]

_LIGHTWEIGHT_PACKAGES = sys.stdlib_module_names | {"numpy", "rnnlab"}
_SUBMISSION_PREFIX = "<submission>/"  # of the __path__ of a submitted package


def is_library(module_name: str) -> bool:
    """Return whether importing `module_name` could take much of a task's CPU time."""
    return module_name.partition(".")[0] not in _LIGHTWEIGHT_PACKAGES


def compile_statement(source: str, file_name: str, postpone_annotations: bool = False) -> CodeType:
    """Compile `source` as IPython does, which allows a top-level `await`."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    flags |= __future__.annotations.compiler_flag if postpone_annotations else 0
    code: CodeType = compile(source, file_name, "exec", flags, dont_inherit=True, optimize=0)
    return code


def execute_statement(statement: CompiledStatement, namespace: dict[str, object]) -> None:
    """Run `statement` with the globals `namespace`, and keep its source for tracebacks."""
    file_name, source, marshalled = statement
    linecache.cache[file_name] = (len(source), None, source.splitlines(True), file_name)
    code = marshal.loads(marshalled) if marshalled else compile_statement(source, file_name)
    if coroutine := eval(code, namespace):  # a top-level await; an event loop would need a socket
        with suppress(StopIteration):
            while True:
                coroutine.send(None)


def normalize_path(path: str) -> str:
    """Return `path` as a relative POSIX path that stays inside its root."""
    parts = posixpath.normpath(path.replace("\\", "/")).split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def list_path_suffixes(path: str) -> list[str]:
    """Return "a/b/c", "b/c" and "c" for the `path` "a/b/c"."""
    parts = normalize_path(path).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


class ModuleFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """The first entry of `sys.meta_path`, which loads the submitted modules from memory.

    If this worker cannot open an installed module's files, or lacks the CPU time to load a library,
    it calls `request_module`, so that the next worker can import that module.
    """

    def __init__(self, request_module: Callable[[str], NoReturn]) -> None:
        self._request_module = request_module

    def install_hook(
        self, sources: Mapping[str, str], requested_modules: Sequence[str], is_sealed: bool
    ) -> None:
        """Start handling imports. `sources` holds the source of each submitted module, by path.

        `requested_modules` are those of earlier workers. A sealed worker imports them first.
        """
        for name in requested_modules if is_sealed else ():
            with capture_output(), suppress(Exception, SystemExit):
                importlib.import_module(name)
        self._missing_modules = {n for n in requested_modules if is_sealed and n not in sys.modules}
        self._is_sealed, self._has_library_time = is_sealed, any(map(is_library, requested_modules))
        self._sources, self._initial_path = sources, list(sys.path)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Return the spec of a submitted module, or None to defer to Python's own finders."""
        if entries := [entry for entry in path or () if entry.startswith(_SUBMISSION_PREFIX)]:
            directories = [f"{entry.removeprefix(_SUBMISSION_PREFIX)}/" for entry in entries]
            return self._find_submitted_module(name, directories)
        spec = None
        if path is None and self._sources:
            added_entries = [str(entry) for entry in sys.path if entry not in self._initial_path]
            suffixes = [f"{end}/" for entry in added_entries for end in list_path_suffixes(entry)]
            directories = [*self._match_directories(suffixes), ""]
            if (spec := self._find_submitted_module(name, directories)) and spec.has_location:
                return spec
            if name.rpartition(".")[2] not in sys.stdlib_module_names:
                directories += self._match_directories([""])
                spec = self._find_submitted_module(name, directories)
        if name in self._missing_modules:
            if spec:
                return spec
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if self._is_sealed or (is_library(name) and not self._has_library_time):
            self._request_module(name)
        # A directory named like an installed package does not shadow it.
        return spec if spec and not PathFinder.find_spec(name) else None

    def exec_module(self, module: ModuleType) -> None:
        """Run the submitted source of `module`. A namespace package has none."""
        if module.__spec__ and (path := module.__spec__.origin):
            execute_statement((f"<{path}>", self._sources[path], None), vars(module))

    def read_script(self, path: str) -> str:
        """Return the source of the submitted script that `%run path` names."""
        for suffix in list_path_suffixes(path):
            for directory in ["", *self._match_directories([""])]:
                if directory + suffix in self._sources:
                    return self._sources[directory + suffix]
        raise FileNotFoundError(f"{path} was not submitted")

    def _match_directories(self, suffixes: list[str]) -> list[str]:
        """Return the submitted directories that end with one of `suffixes`, shallowest first.

        The notebook may have been anywhere in the submission, so no path is treated as absolute.
        """
        directories = {
            path[: index + 1]
            for path in self._sources
            for index, character in enumerate(path)
            if character == "/"
        }
        return [
            directory
            for suffix in suffixes
            for directory in sorted(directories, key=lambda path: (path.count("/"), path))
            if f"/{directory}".endswith(f"/{suffix}")
        ]

    def _find_submitted_module(self, name: str, directories: list[str]) -> ModuleSpec | None:
        """Return the spec of a package, a module or else a namespace package in `directories`."""
        stems = [directory + name.rpartition(".")[2] for directory in directories]
        for stem in stems:
            for path in (f"{stem}/__init__.py", f"{stem}.py"):
                if path in self._sources:
                    return self._create_spec(name, stem, path)
        for stem in stems:
            if any(path.startswith(f"{stem}/") for path in self._sources):
                return self._create_spec(name, stem, None)
        return None

    def _create_spec(self, name: str, stem: str, path: str | None) -> ModuleSpec:
        spec = ModuleSpec(name, self, origin=path)
        spec.has_location = path is not None
        if path != f"{stem}.py":
            spec.submodule_search_locations = [_SUBMISSION_PREFIX + stem]
        return spec
