"""Support for notebooks that run in a browser, where NumPy is many times slower."""

import math
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

ACTIVE = sys.platform == "emscripten"
SHARE = 0.25 if ACTIVE else 1.0  # the fraction of `steps` that `train` runs; you may change it
_STEP_MULTIPLE = 50
_STORAGE_MOUNT = "/drive"  # where JupyterLite mounts the browser's storage

_deferred_actions: list[Callable[[], None]] = []
_step_limits: dict[int, int] = {}  # requested steps -> actual steps, not yet printed


class ShortenedValidation(dict[int, float]):
    """The validation losses of a shortened run. The key `requested_steps` gives the last one."""

    def __init__(self, requested_steps: int, actual_steps: int) -> None:
        self.requested_steps, self.actual_steps = requested_steps, actual_steps

    def __missing__(self, step: int) -> float:
        if step == self.requested_steps and self.actual_steps in self:
            return self[self.actual_steps]
        raise KeyError(step)

    def get(self, step: int, default: Any = None) -> Any:
        """Return the loss after `step` updates, or `default`."""
        return super().get(self.actual_steps if step == self.requested_steps else step, default)


def limit_steps(steps: int) -> int:
    """Return SHARE of `steps`, rounded up to a multiple of 50. The cell reports any reduction."""
    if SHARE >= 1 or (limit := _STEP_MULTIPLE * math.ceil(steps * SHARE / _STEP_MULTIPLE)) >= steps:
        return steps
    _step_limits[steps] = limit
    defer_until_cell_end(_print_step_limits)
    return limit


def _print_step_limits() -> None:
    limits = " and ".join(f"{limit} of {steps}" for steps, limit in _step_limits.items())
    _step_limits.clear()
    message = (
        f"Cut short for the browser: a run made at most {limits} updates, so even correct "
        "code gives weaker results than the text describes. For full runs, set "
        "rnnlab.browser.SHARE = 1 and wait, or download the exercise."
    )
    print(f"\n{textwrap.fill(message, 100)}")


def get_ipython_shell() -> Any:
    """Return the running IPython shell, or None."""
    return sys.modules["IPython"].get_ipython() if sys.modules.get("IPython") else None


def defer_until_cell_end(action: Callable[[], None]) -> None:
    """Call `action` once after this cell, where it splits no printed table, or now if no shell."""
    if not (shell := get_ipython_shell()):
        return action()
    if run_deferred_actions not in shell.events.callbacks["post_execute"]:
        shell.events.register("post_execute", run_deferred_actions)
    if action not in _deferred_actions:
        _deferred_actions.append(action)


def run_deferred_actions() -> None:
    """Run the actions that `defer_until_cell_end` has queued."""
    while _deferred_actions:
        _deferred_actions.pop(0)()


def fetch_site_file(file_name: str) -> bytes:
    """Return the file `file_name` from the site's Pyodide directory, or no bytes on failure."""
    import js
    import pyodide_js
    from pyodide.ffi import JsException

    request = js.XMLHttpRequest.new()
    request.open("GET", pyodide_js.lockfileBaseUrl + file_name, False)
    request.responseType = "arraybuffer"
    try:
        request.send()
    except JsException:
        return b""
    return request.response.to_bytes() if request.status == 200 else b""


@contextmanager
def lock_stored_file(path: Path) -> Iterator[None]:
    """Exclude other tabs while `path` is read and rewritten. Does nothing outside a browser.

    Raises OSError if `path` is only in this tab's memory, where a write would be lost with the tab.
    """
    if not ACTIVE:
        yield
        return
    import js
    import pyodide_js
    from pyodide.ffi import JsException, can_run_sync, run_sync

    path = path.absolute()
    if not path.is_relative_to(_STORAGE_MOUNT):
        raise OSError("Python cannot keep files in this tab, as on a site without https")
    release_lock = None
    if can_run_sync():  # without WebAssembly stack switching, Python cannot wait for a lock
        request_lock = js.Function(
            "name",
            "return new Promise(grant => navigator.locks.request(name, () => new Promise(grant)))",
        )
        release_lock = run_sync(request_lock(f"rnnlab:{path}"))
    try:
        # Drop the cached inodes of `path`, which another tab may have deleted. Each rename over it
        # has left one. A lookup that misses the cache makes a new inode, or raises.
        filesystem = pyodide_js.FS
        first_new_id = filesystem.nextInode
        with suppress(JsException):
            while (node := filesystem.lookupPath(str(path)).node).id < first_new_id:
                filesystem.destroyNode(node)
        yield
    finally:
        if release_lock:
            release_lock()
