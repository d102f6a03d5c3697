"""Call a function just before each write that a command makes to a directory or its gradebook."""

import multiprocessing
import os
import re
import sqlite3
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, closing

from click.testing import CliRunner
from sqlalchemy import Engine, event

from rnncourse.cli import main

_FORK = multiprocessing.get_context("fork")
_PATH_ARGUMENT_INDEXES = {"os.rename": (0, 1), "os.link": (1,), "os.remove": (0,), "open": (0,)}
_PATH_ARGUMENT_INDEXES |= dict.fromkeys(["os.mkdir", "os.rmdir", "os.truncate", "os.chmod"], (0,))
# The inside of a temporary tree, such as the one that nbgrader generates an assignment into.
_TEMPORARY_PATH = re.compile(r"\.rnncourse-journal-\w+/\w+/")
_write_count = _FORK.Value("i")  # shared with the forked graders


def run_with_write_hook(directory, arguments, hook):
    """Run `rnncourse` in a child process that calls `hook(index, path)` before each write.

    Return the exit code and the output. An audit hook cannot be removed, hence the process.
    """
    _write_count.value = 0
    with ProcessPoolExecutor(1, _FORK, _install_hook, (str(directory), hook)) as executor:
        return executor.submit(_run_command, directory, arguments).result()


def read_state(directory):
    """Return every file and directory, and the gradebook's rows, but no backup or lock."""
    state = {}
    for path in directory.rglob("*"):
        name = path.relative_to(directory)
        if {"backups", ".rnncourse.lock", "gradebook.db-journal"} & set(name.parts):
            continue
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                state[name] = sorted(database.iterdump())
        else:
            state[name] = path.is_file() and path.read_bytes()
    return state


def _run_command(directory, arguments):
    with chdir(directory):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    return result.exit_code, result.output


def _install_hook(directory, hook):
    active_calls = []

    def report_write(path):
        if not active_calls:
            index, _write_count.value = _write_count.value, _write_count.value + 1
            active_calls.append(index)
            try:
                hook(index, path)
            finally:
                active_calls.clear()

    def audit(name, arguments):
        if name == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            return
        if name in ("os.remove", "os.rmdir") and arguments[1] != -1:
            return  # relative to a descriptor: `rmtree` is deleting a finished journal
        for index in _PATH_ARGUMENT_INDEXES.get(name, ()):
            if not isinstance(arguments[index], int):
                path = os.path.abspath(os.fsdecode(arguments[index]))
                if path.startswith(directory) and not _TEMPORARY_PATH.search(path):
                    return report_write(path)

    def report_commit(connection):
        path = connection.engine.url.database
        if connection.connection.driver_connection.in_transaction and "journal-" not in path:
            report_write(path)

    sys.addaudithook(audit)
    event.listen(Engine, "commit", report_commit)
