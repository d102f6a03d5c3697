"""Run notebooks in a real IPython shell, each in a fork of one warm process.

As a script, it reads a JSON list of [directory, cell sources] and prints each cell's stdout.
"""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stdout


def run_notebooks(notebooks, ipython_directory):
    """Return the stdout of each cell, for each (directory, cell sources) in `notebooks`."""
    process = subprocess.run(
        [sys.executable, "-P", __file__],
        input=json.dumps([(str(directory), cells) for directory, cells in notebooks]),
        env=os.environ | {"IPYTHONDIR": str(ipython_directory), "MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    outputs = [json.loads(line) for line in process.stdout.splitlines()]
    assert len(outputs) == len(notebooks), process.stderr
    return outputs


def run_cell(shell, source):
    with redirect_stdout(io.StringIO()) as stdout:
        shell.run_cell(source, store_history=True)
    return stdout.getvalue()


def main():
    import matplotlib.pyplot  # noqa: F401  (once, not in every fork)
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    import rnnlab  # noqa: F401

    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.enable_gui = lambda gui=None: None  # a kernel has an event loop, and this shell has none
    shell.run_line_magic("load_ext", "storemagic")
    for directory, cells in json.load(sys.stdin):
        if pid := os.fork():
            os.waitpid(pid, 0)
            continue
        try:
            os.chdir(directory)
            sys.path.insert(0, "")
            print(json.dumps([run_cell(shell, source) for source in cells]), flush=True)
        finally:
            os._exit(0)


if __name__ == "__main__":
    main()
