"""The sandbox's limits and settings, and the errors of a machine that cannot provide it."""

from traitlets import Bool, Int
from traitlets.config import Configurable

from rnncourse.errors import RnncourseError

MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES = 64 << 20, 100
LIBRARY_IMPORT_SECONDS = 20  # extra CPU time for a task that imports a library such as matplotlib
SHARED_WORKER_SECONDS = 1  # of CPU time, and of sleep, for all tasks together; <= any Judge limit
MAX_RESTARTS = 50  # of one job's worker to load a module, and as many to resolve an answer


class Judge(Configurable):
    """The limits on one task, or on one of the instructor's own notebooks.

    Courses store the names of this class and of its traits, as `c.Judge.*` in nbgrader_config.py.
    """

    cpu_seconds = Int(5, min=1, help="CPU time of a task").tag(config=True)
    wall_seconds = Int(30, min=1, help="Time asleep, not time waiting for a core").tag(config=True)
    memory_mb = Int(1536, min=512, help="Address space, including Python's").tag(config=True)
    notebook_memory_mb = Int(4096, min=512, help="Address space of a kernel").tag(config=True)
    notebook_disk_mb = Int(512, min=1, help="Files that a kernel may write").tag(config=True)
    unconfined = Bool(False, help="Run submissions with your own permissions").tag(config=True)


class SandboxError(RnncourseError):
    """A fault of the grading machine, which must not lower any student's score."""


class SandboxUnavailableError(SandboxError):
    """This system cannot sandbox a process. The only argument says what it lacks."""

    def __str__(self) -> str:
        return (
            f"Submissions cannot be sandboxed on this system: {self.args[0]}. Grade on Linux with "
            "libseccomp: in a container or under WSL 2, as docs/sandbox.md shows. To run "
            "submissions with your own permissions instead, pass --unconfined."
        )
