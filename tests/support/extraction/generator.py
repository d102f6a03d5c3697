"""Compose synthetic notebooks from the templates in `constructs`."""

import ast
import json
import re
from string import Template
from textwrap import indent
from typing import NamedTuple

from nbformat.v4 import new_code_cell, new_notebook

from support.extraction.constructs import ANSWERS, CONSTRUCTS, SCRATCH_CELLS, WRAPPERS

SETUP = "import numpy as np\nimport rnnlab"
CHECK = 'rnnlab.check("affine", globals())'
HISTORIES = ["in order"] * 5 + ["shuffled", "cell deleted", "cell edited"]


class Scenario(NamedTuple):
    """A notebook as it was run and as it was saved, with the files submitted beside it."""

    title: str
    executed_cells: list[str]  # in the order in which the kernel ran them; the last is the check
    saved_cells: list[str]  # as the submitted notebook has them
    files: dict[str, bytes]
    history: str = "in order"


def expand_construct(construct, name, value):
    """Return the cells, the files and the resulting expression of one construct."""
    text = Template(CONSTRUCTS[construct]).substitute(n=name, v=f"({value})")
    body, _, expression = text.rpartition("\n")
    cells, files = [], {}
    for block in body.split("\n---\n"):
        if not (match := re.fullmatch(r">>> (\S+)\n(.*)", block, re.S)):
            cells.append(block)
        elif match[1].endswith(".ipynb"):
            files[match[1]] = json.dumps(new_notebook(cells=[new_code_cell(match[2])])).encode()
        else:
            files[match[1]] = match[2].encode()
    return cells, files, expression


def build_scenario(construct, value="1"):
    """Return a notebook with one construct. It passes its check if `value` is 1."""
    cells, files, expression = expand_construct(construct, "n", value)
    cells = [SETUP, *cells, Template(ANSWERS[0]).substitute(v=expression), CHECK]
    return Scenario(construct, cells, cells, files)


def generate_scenario(rng):
    """Return a notebook that chains up to three constructs, with scratch cells and a history."""
    constructs = rng.sample(list(CONSTRUCTS), rng.randint(1, 3))
    cells, files, expression = [], {}, "1"
    for index, construct in enumerate(constructs):
        new_cells, new_files, expression = expand_construct(construct, f"n{index}", expression)
        cells += [wrap_cell(cell, rng) if rng.random() < 0.25 else cell for cell in new_cells]
        files |= new_files
    cells.append(Template(rng.choice(ANSWERS)).substitute(v=expression))
    for cell in rng.sample(SCRATCH_CELLS, rng.randint(0, 2)):
        cells.insert(rng.choice([0, len(cells)]), cell)

    history, saved_cells = rng.choice(HISTORIES), [*cells, CHECK]
    index = rng.randrange(len(cells))
    if history == "shuffled":
        rng.shuffle(saved_cells)
    elif history == "cell deleted":
        del saved_cells[index]
    elif history == "cell edited":
        saved_cells[index] = saved_cells[index].replace("(1)", "(2)")
    title = f"{' + '.join(constructs)} ({history})"
    return Scenario(title, [SETUP, *cells, CHECK], [SETUP, *saved_cells], files, history)


def wrap_cell(cell, rng):
    """Return `cell` inside a random one of WRAPPERS, unless it uses IPython's syntax."""
    try:
        ast.parse(cell)
    except SyntaxError:
        return cell
    return Template(rng.choice(WRAPPERS)).substitute(body=indent(cell, "    "), text=repr(cell))
