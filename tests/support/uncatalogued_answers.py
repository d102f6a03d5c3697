"""Answers that were written without sight of the mistake catalogue, with labels for their bugs."""

import linecache
import tomllib
from pathlib import Path

import numpy as np

import rnnlab

_ANSWERS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
CORRECT_SOURCES, WRONG_ANSWERS = _ANSWERS["correct"], _ANSWERS["wrong"]


def define_answer(task_name, edits=()):
    """Return the answer to `task_name` after `edits`, with its source available to tracebacks."""
    source = CORRECT_SOURCES[task_name]
    for old, new in edits:
        assert source.count(old) == 1
        source = source.replace(old, new)
    file_name, namespace = f"<{task_name} {hash(source)}>", {"np": np, **vars(rnnlab)}
    linecache.cache[file_name] = (len(source), None, source.splitlines(True), file_name)
    exec(compile(source, file_name, "exec"), namespace)
    return namespace[task_name]
