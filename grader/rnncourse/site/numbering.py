"""Number equations, figures and tables as 4.1, 4.2, ..., from the number in a chapter's file name.

Sphinx's own numbering cannot start at 0, and would count the exercises as chapters.
"""

import copy
from collections import defaultdict
from itertools import count
from typing import Any

from sphinx.application import Sphinx

from rnncourse.authoring.book_links import parse_chapter_number


def restore_sphinx_numbers(app: Sphinx, env: Any) -> list[str]:
    """Undo the renumbering, or Sphinx would rewrite each page whose numbers differ from its own."""
    env.toc_fignumbers = getattr(env, "sphinx_fignumbers", {})
    return []


def number_by_chapter(app: Sphinx, env: Any) -> list[str]:
    """Renumber each chapter. Its pages share counters, in the order of their file names."""
    env.sphinx_fignumbers = copy.deepcopy(env.toc_fignumbers)
    counters: dict[tuple[int, str], count[int]] = defaultdict(lambda: count(1))
    for docname, numbers_by_type in sorted(env.toc_fignumbers.items()):
        if (chapter := parse_chapter_number(docname.removeprefix("book/"))) is not None:
            for figure_type, numbers in numbers_by_type.items():
                numbers_by_type[figure_type] = {
                    node_id: (chapter, next(counters[chapter, figure_type]))
                    for node_id in sorted(numbers, key=numbers.__getitem__)
                }
    return []
