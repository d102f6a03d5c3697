"""What grading.py and term.py share: synthetic submissions, and timing a command. Linux only."""

import compileall
import copy
import ctypes
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

import rnncourse
import rnnlab
import rnnref
from rnncourse.blas_threads import SINGLE_THREAD_ENVIRONMENT
from rnncourse.demo import synthetic_submissions
from rnnref.mistakes import MISTAKES
from rnnref.tasks import TASKS

PR_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: float = 0  # MB


def generate_submissions(course: Path, assignment: str, size: int) -> Iterator[bytes]:
    """Yield notebooks with no training cell and no two functions alike. A third have a mistake."""
    rng = random.Random(0)
    mistakes = [mistake for mistake in MISTAKES if TASKS[mistake.task].assignment == assignment]
    build_notebook = cache(
        lambda *indices: synthetic_submissions.build_answered_notebook(
            course, assignment, [mistakes[k] for k in indices]
        )
    )
    for student in range(size):
        notebook = (
            build_notebook(rng.randrange(len(mistakes))) if student % 3 == 0 else build_notebook()
        )
        cells = [
            copy.copy(cell)
            for cell in notebook.cells
            if "experiment" not in cell.metadata.get("tags", [])
        ]
        for cell in cells:
            if cell.id in TASKS:
                head, quotes, body = cell.source.rpartition('"""\n')
                cell.source = f"{head}{quotes}    mine_{student} = {rng.random()}\n{body}"
        yield json.dumps({**notebook, "cells": cells}, indent=1).encode()


def measure_command(directory: Path, *arguments: object, memory: bool = False) -> Cost:
    """Return the wall time, every descendant's CPU time, and their peak total PSS if `memory`."""

    def get_cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    _prepare_process()
    command = [str(Path(sys.executable).with_name(str(arguments[0]))), *map(str, arguments[1:])]
    with tempfile.TemporaryFile() as log:
        cpu_before, start, peak = get_cpu_seconds(), time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=directory, stdout=log, stderr=subprocess.STDOUT)
        while memory and process.poll() is None:
            with suppress(psutil.Error):
                processes = psutil.Process().children(recursive=True)
                peak = max(peak, sum(process.memory_full_info().pss for process in processes))
            time.sleep(0.25)
        status = process.wait()
        wall = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()[-2000:].decode(errors='replace')}")
    with suppress(ChildProcessError):
        while True:
            os.wait()  # orphans, whose time counts too
    return Cost(wall, get_cpu_seconds() - cpu_before, peak / 1e6)


@cache
def _prepare_process() -> None:
    """Adopt orphans, and compile the packages as installing a wheel does."""
    os.environ.update(
        SINGLE_THREAD_ENVIRONMENT
    )  # or idle BLAS threads would add to stock's CPU time
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for package in (rnncourse, rnnlab, rnnref):
        compileall.compile_dir(package.__path__[0], quiet=1)
