"""The scratch directory in which a submission's notebooks run, in sequence."""

import mimetypes
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.preprocessors import Execute

from rnncourse.sandbox.kernel.client import SandboxedKernel
from rnncourse.sandbox.kernel.execute_preprocessor import SandboxedExecute
from rnncourse.sandbox.limits import Judge
from rnncourse.sandbox.termination import Termination
from rnncourse.storage.file_operations import report_write_errors
from rnncourse.submissions.read_errors import UngradableSubmissionError
from rnncourse.submissions.submitted_files import EXCHANGE_FILES, FileContents

MAX_IMAGE_BYTES = 64 << 20


class Workspace:
    """A copy of one submission in `scratch_directory`, and the kernels that run in it."""

    def __init__(self, limits: Judge, course_directory: Path, scratch_directory: Path) -> None:
        self.limits, self._course_directory = limits, course_directory
        self._scratch_directory = scratch_directory
        self._files_directory = scratch_directory / "submission"
        self._files_directory.mkdir()
        # Why a failure from here on may not be the student's fault. It persists across notebooks,
        # since a later one may depend on an earlier one's files.
        self.review_cause: str | None = None

    def add_submitted_files(self, files: FileContents) -> None:
        """Write `files`, except those of nbgrader's exchange."""
        for path, data in files.items():
            if path not in EXCHANGE_FILES:
                with report_write_errors(target := self.resolve_path(path)):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(data)

    def add_source_files(self, source_files: dict[str, Path], directory: Path) -> None:
        """Copy the instructor's `source_files` into `directory`, replacing submitted ones."""
        for path, source_path in source_files.items():
            with report_write_errors(target := directory / path):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source_path, target)

    def read_images(self) -> FileContents:
        """Return the image files, including those that a notebook wrote, by relative path."""
        files, free_bytes = {}, MAX_IMAGE_BYTES
        for path in sorted(self._files_directory.rglob("*")):
            if (
                (mimetypes.guess_type(path.name)[0] or "").startswith("image/")
                and os.access(path, os.R_OK)
                and path.is_file()
                and path.stat().st_size <= free_bytes
            ):
                files[path.relative_to(self._files_directory).as_posix()] = path.read_bytes()
                free_bytes -= path.stat().st_size
        return files

    def resolve_path(self, submitted_path: str) -> Path:
        """Map `submitted_path` into the workspace, even if it is absolute or contains `..`."""
        parts = [part for part in PurePosixPath(submitted_path).parts if part not in ("/", "..")]
        return self._files_directory.joinpath(*parts)

    def execute_notebook(self, notebook: NotebookNode, directory: Path) -> dict[int, Termination]:
        """Run `notebook` in a new kernel that starts in `directory`, and store its outputs.

        Returns what the sandbox refused, by cell index.
        """
        config = self.limits.config
        if not self.limits.unconfined:
            with SandboxedKernel(
                self.limits, self._course_directory, self._scratch_directory, directory
            ) as kernel:
                preprocessor = SandboxedExecute(config=config)  # type: ignore[no-untyped-call]
                return preprocessor.execute_notebook(notebook, kernel)
        try:
            with utils.setenv(NBGRADER_EXECUTION="autograde"):
                Execute(config=config).preprocess(notebook, {"metadata": {"path": str(directory)}})
        except (CellTimeoutError, DeadKernelError):
            raise UngradableSubmissionError("the kernel died or could not be interrupted") from None
        return {}


@contextmanager
def create_workspace(limits: Judge, course_directory: Path) -> Iterator[Workspace]:
    """Yield an empty workspace under `limits`, and delete it afterwards."""
    with tempfile.TemporaryDirectory(prefix="rnncourse-", ignore_cleanup_errors=True) as directory:
        yield Workspace(limits, course_directory, Path(directory).resolve())
