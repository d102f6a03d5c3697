"""Find the text of the notebook cell that defined a function."""

import linecache
import re
from typing import Any


def find_cell_source(name: str, namespace: dict[str, Any]) -> str:
    """Return the cell or the file that defined the function `name`, or "" if it is unknown.

    IPython's raw history comes first, since the code that it compiles has no leading blank lines.
    """
    shell = namespace.get("get_ipython", lambda: None)()
    history = getattr(getattr(shell, "history_manager", None), "input_hist_raw", [])
    cells = (cell for cell in reversed(history) if re.search(rf"(?m)^def[ \t]+{name}\b", cell))
    file_name = getattr(getattr(namespace[name], "__code__", None), "co_filename", "")
    return next(cells, None) or "".join(linecache.getlines(file_name))
