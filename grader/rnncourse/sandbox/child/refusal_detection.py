"""Detect that the sandbox, and not the student's code, may have made a kernel's cell fail.

This enforces nothing: Landlock and seccomp do. It only decides what goes to manual review. An
audit hook is needed because code can catch a refusal, and `os.system` only returns a status.
"""

import os
import sys
from traceback import walk_stack
from types import FrameType

from rnncourse.sandbox.child.exception_classification import classify_kernel_error
from rnncourse.sandbox.termination import Cause

_REFUSED_EVENTS = dict.fromkeys(
    ["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.forkpty"],
    Cause.PROCESS_REFUSED,
) | dict.fromkeys(
    ["socket.getaddrinfo", "socket.gethostbyname", "urllib.Request"], Cause.NETWORK_REFUSED
)
# Libraries probe the system while they are imported, and tracebacks read source files.
_PROBING_MODULES = ("importlib._bootstrap", "_frozen_importlib", "linecache")
# Libraries look here for optional facts, such as the CPU quota, and continue without them.
_SYSTEM_DIRECTORIES = ("/sys/", "/proc/", "/etc/")


class RefusalDetector:
    """Keeps each cell's first refused operation. `user_namespace` is the cells' globals."""

    def __init__(self, scratch_directory: str, user_namespace: dict[str, object]) -> None:
        self._scratch_prefix, self._user_namespace = scratch_directory + os.sep, user_namespace
        self._refusal: Cause | None = None
        self._is_probing = False

    def handle_audit_event(self, event: str, arguments: tuple[object, ...]) -> None:
        """Record `event` if the sandbox refuses it and the notebook's code caused it."""
        refusal = _REFUSED_EVENTS.get(event)
        match event, arguments:
            case "open", (path, _, int(flags)) if self._is_path_refused(
                path, is_write=bool(flags & os.O_ACCMODE)
            ):
                refusal = Cause.FILE_REFUSED
            case "os.listdir" | "os.scandir", (path,) if self._is_path_refused(
                path, is_write=False
            ):
                refusal = Cause.FILE_REFUSED
            # The families 0 and -1 wrap a descriptor, as socketpair does, and 1 is AF_UNIX.
            case "socket.__new__", (_, int(family), *_) if family > 1:
                refusal = Cause.NETWORK_REFUSED
        if refusal and self._is_called_by_user(sys._getframe(1)):
            self.record_refusal(refusal)

    def record_refusal(self, refusal: Cause) -> None:
        """Keep `refusal` if it is the first in this cell."""
        self._refusal = self._refusal or refusal

    def pop_refusal(self, error: BaseException | None) -> Cause | None:
        """Return and reset the refusal of the cell that ended with `error`."""
        refusal, self._refusal = self._refusal, None
        if refusal in (None, Cause.FILE_REFUSED):  # the exception can name a more specific cause
            return classify_kernel_error(error) or refusal
        return refusal

    def _is_path_refused(self, argument: object, is_write: bool) -> bool:
        if self._is_probing or not isinstance(argument, str | bytes | os.PathLike):
            return False
        self._is_probing = True  # the calls below raise audit events of their own
        try:
            path = os.path.abspath(given_path := os.fsdecode(argument))
            if (path + os.sep).startswith(self._scratch_prefix):
                return given_path.startswith(os.pardir + os.sep) and not os.path.exists(path)
            if path.startswith(_SYSTEM_DIRECTORIES):
                return False
            if is_write and path != os.devnull:
                return True
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        except FileNotFoundError:
            # Relative to autograded/, where nbgrader runs a notebook, the path might exist.
            return not os.path.isabs(given_path)
        except (OSError, ValueError) as error:
            return isinstance(error, PermissionError)
        finally:
            self._is_probing = False
        return False

    def _is_called_by_user(self, innermost_frame: FrameType) -> bool:
        for frame, _ in walk_stack(innermost_frame):
            if str(frame.f_globals.get("__name__")).startswith(_PROBING_MODULES):
                return False
            is_scratch_file = frame.f_code.co_filename.startswith(self._scratch_prefix)
            if is_scratch_file or frame.f_globals is self._user_namespace:
                return True
        return False
