"""Tell from an exception's type, attributes and traceback whether the sandbox may have caused it.

The result only decides what goes to manual review.
"""

import errno
import os
import re
from traceback import walk_tb

from rnncourse.sandbox.child.isolation import SECRET_PACKAGES
from rnncourse.sandbox.termination import Cause

MISSING_RESOURCE_ERRORS = ("ModuleNotFoundError", "PermissionError", "FileNotFoundError")
# A SyntaxError at run time comes from a module, and an ImportError may from a library's version.
_VERSION_ERRORS = ("ImportError", "SyntaxError")
_CONCURRENCY_MODULES = frozenset({"threading", "_thread", "asyncio"})
_REMOVED_DTYPE_NAMES = frozenset({"bool8", "bytes0", "int0", "object0", "str0", "uint0", "void0"})
_PROCESS_MODULES = frozenset({"pexpect", "ptyprocess", "multiprocessing"})


def is_environment_error(error: BaseException) -> bool:
    """Return whether code that raised `error` in a worker might work on the student's machine."""
    if type(error).__name__ in (*MISSING_RESOURCE_ERRORS, *_VERSION_ERRORS):
        target = getattr(error, "name", None) or getattr(error, "filename", None)
        return set(re.split(r"[./]", str(target))).isdisjoint(SECRET_PACKAGES)
    if type(error) is RuntimeError:  # a worker can have neither a thread nor an event loop
        # A function that is written in C has no frame, but its caller names its module.
        names = {
            name for frame, _ in walk_tb(error.__traceback__) for name in frame.f_code.co_names
        }
        return not _CONCURRENCY_MODULES.isdisjoint(_list_packages(error) | names)
    if type(error) is TypeError:  # NumPy 2 refuses these dtype names, which NumPy 1 accepts
        return any(
            not _REMOVED_DTYPE_NAMES.isdisjoint(frame.f_code.co_consts)
            for frame, _ in walk_tb(error.__traceback__)
        )
    # NumPy leaves out the name only for an attribute that an earlier version had.
    return isinstance(error, AttributeError) and not error.name and "numpy" in _list_packages(error)


def classify_kernel_error(error: BaseException | None) -> Cause | None:
    """Return the refusal or limit that explains `error` or an exception in its chain, if any."""
    visited_ids = set()
    while error is not None and id(error) not in visited_ids:
        visited_ids.add(id(error))
        if cause := _classify_single_error(error):
            return cause
        error = error.__cause__ or error.__context__
    return None


def _classify_single_error(error: BaseException) -> Cause | None:
    packages = _list_packages(error)
    match error:
        case OSError() if packages & _PROCESS_MODULES:
            return Cause.PROCESS_REFUSED
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return Cause.MEMORY_LIMIT
        # A thread's stack did not fit, or PyTorch's allocator failed. It gives errno only as text.
        case RuntimeError() if "threading" in packages or os.strerror(errno.ENOMEM) in repr(error):
            return Cause.MEMORY_LIMIT
        case OSError(errno=errno.EFBIG | errno.ENOSPC):
            return Cause.DISK_LIMIT
        case PermissionError() | OSError(errno=errno.EMFILE):
            return Cause.FILE_REFUSED
        case ModuleNotFoundError():
            return Cause.MODULE_MISSING
        # A shared library does not load, as happens if it does not fit in the address space.
        case ImportError() | OSError() if "ctypes" in packages or str(
            getattr(error, "path", "")
        ).endswith(".so"):
            return Cause.MODULE_MISSING
    return None


def _list_packages(error: BaseException) -> set[str]:
    """Return the top-level package of each frame in the traceback of `error`."""
    module_names = (frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__))
    return {str(name).partition(".")[0] for name in module_names}
