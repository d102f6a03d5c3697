"""Restrict a process with seccomp, Landlock and rlimits. docs/sandbox.md states the guarantees.

A worker's seccomp filter allows only computation: no sockets, processes, threads or signals.
`IsolationMode` lists the ways of restricting its files. A kernel always needs Landlock, and may
also use threads, an event loop and subdirectories.
"""

import ctypes
import errno
import fcntl
import os
import resource
import signal
import site
import socket
import sys
import sysconfig
import tempfile
import termios
import zoneinfo
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path

import numpy

import rnnlab

SECRET_PACKAGES = ("rnnref", "rnncourse")
_RLIMITS = {resource.RLIMIT_FSIZE: 8 << 20, resource.RLIMIT_NOFILE: 64, resource.RLIMIT_CORE: 0}
_NOBODY_ID = 65534
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 1, 22, 38, 2

_COMPUTATION_CALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 recvfrom sendto poll ppoll
    select pselect6 mmap munmap mremap mprotect madvise brk futex exit exit_group rt_sigaction
    rt_sigprocmask rt_sigreturn sigaltstack restart_syscall clock_gettime clock_getres gettimeofday
    time times nanosleep clock_nanosleep sched_yield sched_getaffinity getrandom getrusage getpid
    gettid getuid geteuid getgid getegid uname sysinfo getcwd fstat
"""
_METADATA_CALLS = """
    stat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
"""
_LANDLOCK_CALLS = f"{_METADATA_CALLS} ftruncate fsync unlink unlinkat rename renameat renameat2"
_SEALING_CALLS = f"{_METADATA_CALLS} setgroups setgid setuid prctl seccomp"
_LIBRARY_DIRECTORIES = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"]

# Landlock does not restrict chmod, chown or utime, so they stay forbidden. So do links, which the
# process that reads the scratch directory could follow.
_KERNEL_CALLS = f"""
    {_LANDLOCK_CALLS}
    mkdir mkdirat rmdir chdir fchdir umask fdatasync flock sendfile statfs fstatfs pipe pipe2
    eventfd2 epoll_create1 epoll_ctl epoll_wait epoll_pwait getsockname getpeername getsockopt
    set_robust_list rseq membarrier getcpu getppid alarm setitimer getitimer pause
"""
_KERNEL_READABLE_PATHS = [
    *zoneinfo.TZPATH,
    *("/etc/localtime", "/etc/mime.types", "/usr/share/fonts", "/usr/local/share/fonts"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
]
_KERNEL_OPEN_FILES = 256
_CLONE_THREAD = 0x10000
_EXACT = (1 << 64) - 1  # a mask that compares a whole argument

# A system call, followed by conditions on its arguments. Each is an index, a mask and a value.
_Rule = tuple[str, *tuple[tuple[int, int, int], ...]]
_OPEN_CALLS = {"open": 1, "openat": 2}  # with the index of their flags
# Older Landlock lets O_RDONLY | O_TRUNC empty a file that may only be read.
_OPEN_FOR_READING: list[_Rule] = [
    (call, (index, os.O_ACCMODE | os.O_TRUNC | os.O_CREAT, 0))
    for call, index in _OPEN_CALLS.items()
]
_OPEN_IN_ANY_MODE: list[_Rule] = _OPEN_FOR_READING + [
    (call, (index, os.O_ACCMODE, mode))
    for call, index in _OPEN_CALLS.items()
    for mode in (os.O_WRONLY, os.O_RDWR)
]


class IsolationMode(StrEnum):
    """How a worker's access to files is restricted."""

    LANDLOCK = auto()  # it may read Python's own files, and write to a scratch directory
    # It can open no file. It imports modules beforehand, while it may only read and no student code
    # has run. Root then becomes an unprivileged user.
    SEALED = auto()
    UNCONFINED = auto()


class _SeccompFilter(ctypes.Structure):
    """Linux's sock_fprog. It is compiled once, whereas libseccomp would compile at every load."""

    _fields_ = (("instruction_count", ctypes.c_ushort), ("code", ctypes.c_char_p))


class WorkerIsolation:
    """Created once, in the zygote, which is then restricted along with all its forks.

    The working directory becomes the scratch directory, and `secret_paths` become unreadable.
    """

    def __init__(self, secret_paths: list[str], memory_bytes: int, is_unconfined: bool) -> None:
        self.mode = IsolationMode.UNCONFINED
        if not is_unconfined:
            self._prctl = _load_system_libraries()
            if _apply_landlock(os.getcwd(), secret_paths):
                self.mode = IsolationMode.LANDLOCK
                self._student_filter = _compile_filter(_LANDLOCK_CALLS, _OPEN_IN_ANY_MODE)
            else:
                self.mode = IsolationMode.SEALED
                self._import_filter = _compile_filter(_SEALING_CALLS, _OPEN_FOR_READING)
                self._student_filter = _compile_filter("", [])
        _set_rlimits(_RLIMITS | {resource.RLIMIT_AS: memory_bytes})
        _prepare_interpreter(os.getcwd())

    def restrict_for_imports(self, cpu_seconds: int) -> None:
        """Limit a new worker's CPU time to `cpu_seconds`. A sealed worker can then only read."""
        _set_rlimits({resource.RLIMIT_CPU: cpu_seconds}, grace=1)  # SIGXCPU, and then SIGKILL
        if self.mode is IsolationMode.SEALED:
            _load_filter(self._prctl, self._import_filter)

    def restrict_for_student_code(self) -> None:
        """Apply a worker's final restrictions. Raises OSError if Linux refuses them."""
        if self.mode is IsolationMode.SEALED and os.geteuid() == 0:
            with suppress(OSError):  # a container may have no other user; seccomp suffices
                os.setgroups([])
                os.setgid(_NOBODY_ID)
                os.setuid(_NOBODY_ID)
        if self.mode is not IsolationMode.UNCONFINED:
            _load_filter(self._prctl, self._student_filter)


def isolate_kernel(
    scratch_directory: str,
    home_directory: str,
    secret_paths: list[str],
    memory_bytes: int,
    file_bytes: int,
) -> None:
    """Sandbox this process, which must have one thread, for running a whole notebook.

    Only `scratch_directory` is writable, and nothing under `secret_paths` is readable. Raises
    OSError if the system lacks Landlock or seccomp.
    """
    prctl = _load_system_libraries()
    if not _apply_landlock(scratch_directory, secret_paths, _KERNEL_READABLE_PATHS):
        raise OSError("your own notebooks need Landlock, which is in Linux 5.13 and later")
    os.chdir(scratch_directory)
    fcntl_commands = (fcntl.F_SETFL, fcntl.F_GETLK, fcntl.F_SETLK, fcntl.F_SETLKW)
    ioctl_requests = (termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX)
    rules: list[_Rule] = [
        *_OPEN_IN_ANY_MODE,
        ("clone", (0, _CLONE_THREAD, _CLONE_THREAD)),
        # asyncio needs a socket pair. Unlike a datagram socket, it can only reach its other end.
        ("socketpair", (0, _EXACT, socket.AF_UNIX), (1, 0xF, socket.SOCK_STREAM)),
        *((call, (0, _EXACT, os.getpid())) for call in ("kill", "tgkill")),
        *(("fcntl", (1, _EXACT, command)) for command in fcntl_commands),
        *(("ioctl", (1, _EXACT, request)) for request in ioctl_requests),
    ]
    # seccomp cannot read clone3's flags. On ENOSYS, libc falls back to clone.
    seccomp_filter = _compile_filter(_KERNEL_CALLS, rules, unimplemented_calls=["clone3"])
    kernel_rlimits = {
        resource.RLIMIT_AS: memory_bytes,
        resource.RLIMIT_FSIZE: file_bytes,
        resource.RLIMIT_NOFILE: _KERNEL_OPEN_FILES,
    }
    _set_rlimits(_RLIMITS | kernel_rlimits)
    _load_filter(prctl, seccomp_filter)
    # Only now, or Python could have loaded a student's files while it was not yet sandboxed.
    _prepare_interpreter(home_directory)


def _prepare_interpreter(home_directory: str) -> None:
    """Make libraries write in `home_directory`, and make SECRET_PACKAGES unimportable."""
    os.environ.update(dict.fromkeys(["HOME", "TMPDIR", "MPLCONFIGDIR"], home_directory))
    tempfile.tempdir = None
    # Loaded submodules too: %autoreload would warn on stderr that it cannot read them.
    loaded = [name for name in sys.modules if name.partition(".")[0] in SECRET_PACKAGES]
    sys.modules.update(dict.fromkeys([*loaded, *SECRET_PACKAGES]))  # type: ignore[arg-type]


def _load_system_libraries() -> Callable[..., int]:
    """Load libseccomp, whose search Landlock would prevent, and return libc's prctl."""
    if sys.platform != "linux":
        raise OSError(f"{sys.platform} has no seccomp")
    import pyseccomp  # noqa: F401

    prctl = ctypes.CDLL(None, use_errno=True).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_void_p] * 4]
    return prctl


def _load_filter(prctl: Callable[..., int], seccomp_filter: _SeccompFilter) -> None:
    """Tie this process to its parent, which a later setuid would undo, and load the filter."""
    prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or prctl(
        _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.byref(seccomp_filter), 0, 0
    ):
        raise OSError(f"the kernel refused seccomp ({os.strerror(ctypes.get_errno())})")


def _set_rlimits(limits: dict[int, int], grace: int = 0) -> None:
    """Set the soft `limits`, and hard limits that are `grace` higher."""
    for resource_id, limit in limits.items():
        with suppress(ValueError):  # the limit is lower already, or this is macOS
            resource.setrlimit(resource_id, (limit, limit + grace))


def _compile_filter(
    calls: str, rules: list[_Rule], unimplemented_calls: Iterable[str] = ()
) -> _SeccompFilter:
    """Compile a filter that allows computation, the names in `calls`, and `rules`.

    `unimplemented_calls` fail with ENOSYS, and all others with EACCES.
    """
    import pyseccomp as seccomp

    def is_known(call: str) -> bool:  # an old libseccomp lacks new calls
        return bool(seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) != -1)

    builder = seccomp.SyscallFilter(seccomp.ERRNO(errno.EACCES))
    with suppress(OSError):  # as a binary tree, which Linux loads faster; new in libseccomp 2.5
        builder.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)
    fcntl_commands = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC)
    allowed: list[_Rule] = [
        *((call,) for call in filter(is_known, (_COMPUTATION_CALLS + calls).split())),
        ("prlimit64", (2, _EXACT, 0)),  # to read limits, not to raise them
        *(("fcntl", (1, _EXACT, command)) for command in fcntl_commands),
        *rules,
    ]
    for call, *conditions in allowed:
        arguments = [
            seccomp.Arg(index, seccomp.EQ, value)
            if mask == _EXACT
            else seccomp.Arg(index, seccomp.MASKED_EQ, mask, value)
            for index, mask, value in conditions
        ]
        builder.add_rule(seccomp.ALLOW, call, *arguments)
    for call in filter(is_known, unimplemented_calls):
        builder.add_rule(seccomp.ERRNO(errno.ENOSYS), call)
    with tempfile.TemporaryFile(dir=".") as file:
        builder.export_bpf(file)
        file.seek(0)
        code = file.read()
    return _SeccompFilter(len(code) // 8, code)


def _apply_landlock(
    scratch_directory: str, secret_paths: list[str], readable_paths: Sequence[str] = ()
) -> bool:
    """Restrict this process's access to files. Returns False if Linux lacks Landlock."""
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)  # the library treats any errno as a failure of its own call
    try:
        ruleset = Ruleset()
    except (OSError, ValueError):
        return False
    secrets = {Path(path) for path in secret_paths}
    secret_parents = {parent for secret in secrets for parent in secret.parents}

    def allow_reading(path: Path) -> None:
        target = path.resolve()
        if path.name in SECRET_PACKAGES or target in secrets or not os.access(target, os.R_OK):
            return
        if target in secret_parents:
            allow_entries(target)
        else:
            # A package may be a link into a store elsewhere, where no rule allows listing it.
            listing = FSAccess.READ_DIR if target.is_dir() else FSAccess.READ_FILE
            ruleset.allow(target, rules=FSAccess.READ_FILE | listing)

    def allow_entries(directory: Path, skipped_prefixes: tuple[str, ...] = ()) -> None:
        if directory.is_dir() and os.access(directory, os.R_OK):
            ruleset.allow(directory, rules=FSAccess.READ_DIR)
            for entry in directory.iterdir():
                if not (entry.name.startswith(skipped_prefixes) and entry.is_dir()):
                    allow_reading(entry)

    # Entry by entry, because rnnref may be installed among them, or under another Python.
    numpy_parent = str(Path(numpy.__file__).parents[1])
    for name in {*site.getsitepackages(), site.getusersitepackages(), numpy_parent}:
        allow_entries(Path(name))
    allow_entries(Path(sysconfig.get_path("stdlib")), ("site-packages", "dist-packages"))
    for name in {*map(os.path.realpath, [*_LIBRARY_DIRECTORIES, f"{sys.base_prefix}/lib"])}:
        allow_entries(Path(name), ("python",))
    allow_entries(Path(rnnlab.__file__).parent)
    for name in ("/etc/ld.so.cache", "/dev/urandom", *readable_paths):
        allow_reading(Path(name))
    ruleset.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    ruleset.allow(scratch_directory)
    ruleset.apply()
    return True
