"""Build a submission's sandbox jobs, and resolve `rnnlab.answers` from the student's own code."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from rnncourse.grading.case_runner import CaseRunner
from rnncourse.sandbox.job_runner import Job, Sandbox
from rnncourse.sandbox.termination import WorkerTerminated
from rnncourse.submissions import notebook_parser
from rnncourse.submissions.code_extraction.notebook_program import NotebookProgram
from rnncourse.submissions.code_extraction.supporting_files import SupportingFiles
from rnncourse.submissions.read_errors import UngradableSubmissionError
from rnncourse.submissions.submitted_files import FileContents
from rnnlab.answer_store.answers_file import ANSWERS_FILE, CATCH_UP_PREFIX, parse_sections
from rnnlab.answer_store.program_slicing import Statement
from rnnlab.checks.partial_credit import find_correct_outputs
from rnnlab.checks.task_cases import load_task
from rnnref.tasks import TASKS

LoadSubmission = Callable[[str], FileContents]  # the student's files for an assignment, by its name
MAX_CANDIDATES = 20  # definitions that are tried for one answer


class JobBuilder:
    """Builds the jobs of one submission, whose notebook is `program`."""

    def __init__(
        self,
        program: NotebookProgram,
        sandbox: Sandbox,
        load_submission: LoadSubmission | None = None,
    ) -> None:
        self.program, self.sandbox, self._load_submission = program, sandbox, load_submission
        self._answers: dict[str, Job | None] = {}
        self._candidates: dict[str, Iterator[Job]] = {}

    def build_job(
        self, statements: Iterable[Statement | str], files: SupportingFiles | None = None
    ) -> Job:
        """Return a job that runs `statements` with `files`, by default the notebook's own."""
        files = files or self.program.supporting_files
        sources = tuple(item if isinstance(item, str) else item.source for item in statements)
        code = "\n".join(sources)
        return Job(
            sources,
            files.select_sources(code),
            data_files=files.select_data_files(code),
            resolve_answer=self._resolve_answer,
        )

    def _resolve_answer(self, name: str) -> Job | None:
        """Return the first of the student's definitions of `name` that passes its public cases.

        A definition that asks for its own name continues with the candidates after itself.
        """
        if name in TASKS and name not in self._answers:
            candidates = islice(self._find_candidates(name), MAX_CANDIDATES)
            for job in self._candidates.setdefault(name, candidates):
                if self._is_correct_answer(name, job):
                    self._answers.setdefault(name, job)
                if name in self._answers:
                    break
        return self._answers.setdefault(name, None)

    def _is_correct_answer(self, name: str, job: Job) -> bool:
        runner = _get_public_runner(name)
        with suppress(WorkerTerminated):
            self.sandbox.start_worker(job)
            return len(runner.run_cases(self.sandbox)) == len(runner.task.output_names)
        return False

    def _find_candidates(self, name: str) -> Iterator[Job]:
        """Yield definitions in this notebook, among its files, and in the earlier submission."""
        yield from self._find_in_program(name, self.program)
        yield from self._find_in_files(name, self.program.supporting_files.files)
        if self._load_submission:
            yield from self._find_in_files(name, self._load_submission(TASKS[name].assignment))

    def _find_in_files(self, name: str, files: FileContents) -> Iterator[Job]:
        files = {path: data for path, data in files.items() if not _is_solution_file(path, data)}
        supporting_files = SupportingFiles(files)
        for path in sorted(supporting_files.modules, key=len):
            if PurePosixPath(path).name.startswith(ANSWERS_FILE.stem) and (
                source := parse_sections(supporting_files.modules[path]).get(name)
            ):
                yield self.build_job([source], supporting_files)
        setup_code = "\n".join(statement.source for statement in self.program.setup)
        for path, data in files.items():
            if ".ipynb" in path.lower():
                with suppress(UngradableSubmissionError):
                    cells = notebook_parser.parse_notebook(data).cells
                    yield from self._find_in_program(
                        name, NotebookProgram(setup_code, cells, files)
                    )

    def _find_in_program(self, name: str, program: NotebookProgram) -> Iterator[Job]:
        slices = dict.fromkeys(program.iterate_slices(name))  # without repetitions
        for statements in slices:
            yield self.build_job(statements, program.supporting_files)
        for extraction in program.extract_task(name) if slices else ():
            if not extraction.is_stateless:
                yield self.build_job(extraction.statements, program.supporting_files)


def _is_solution_file(path: str, data: bytes) -> bool:
    """Return whether a submitted file is one that the instructor distributes as a solution."""
    file_name = PurePosixPath(path).name
    is_solved = "_solved" in file_name or b"### BEGIN SOLUTION" in data
    return file_name.startswith(CATCH_UP_PREFIX) or (".ipynb" in file_name and is_solved)


@lru_cache(maxsize=32)
def _get_public_runner(name: str) -> CaseRunner[set[str]]:
    return CaseRunner(load_task(name), find_correct_outputs)
