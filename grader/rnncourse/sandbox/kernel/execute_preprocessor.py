"""nbgrader's Execute preprocessor and its settings, on a sandboxed kernel."""

import json
from collections import Counter

from nbformat import NotebookNode, ValidationError, v4
from nbgrader.preprocessors import Execute

from rnncourse.sandbox.kernel.client import Content, SandboxedKernel
from rnncourse.sandbox.termination import Cause, ProtocolError, Termination, WorkerTerminated

MAX_STREAM_BYTES = 1 << 20  # of stdout, and of stderr, in one cell
MAX_DISPLAY_BYTES = 32 << 20  # in one notebook, after which stdout and plots are dropped
MAX_OUTPUT_BYTES = 64 << 20  # in one notebook, after which the kernel is killed
_MIN_MESSAGE_BYTES = 500  # bounds the number of outputs
_DISPLAY_TYPES = ("display_data", "update_display_data", "clear_output")
_TRUNCATION_NOTICE: Content = {"name": "stdout", "text": "\n... Output truncated ...\n"}


class SandboxedExecute(Execute):
    """Reads `c.Execute.*` and `c.ExecutePreprocessor.*`, as its base class does."""

    def execute_notebook(
        self, notebook: NotebookNode, kernel: SandboxedKernel
    ) -> dict[int, Termination]:
        """Run the code cells of `notebook` in `kernel`, and store their outputs in it.

        Returns what the sandbox refused, by cell index. Once the kernel has been terminated, every
        cell gets an error, since nbgrader gives full points to a test with no output.
        """
        self.nb, self._output_bytes = notebook, 0
        self.reset_execution_trackers()
        refusals, termination = {}, None
        for index, cell in enumerate(notebook.cells):
            is_skipped = self.skip_cells_with_tag in cell.metadata.get("tags", [])
            if cell.cell_type != "code" or not cell.source.strip() or is_skipped:
                continue
            try:
                if refusal := termination or self._execute_cell(cell, index, kernel):
                    refusals[index] = refusal
            except WorkerTerminated as error:
                refusals[index] = termination = error.termination
            if termination:
                content = _build_error_content("KernelTerminated", str(termination))
                cell.outputs.insert(0, v4.new_output("error", **content))
        return refusals

    def _execute_cell(
        self, cell: NotebookNode, index: int, kernel: SandboxedKernel
    ) -> Termination | None:
        """Run `cell`, and return what the sandbox refused in it, if anything."""
        self.code_cells_executed += 1
        self.clear_before_next_output = False
        stream_bytes, is_truncated = Counter[str](), False
        for message_type, content in kernel.execute_cell(
            cell.source, self._get_timeout(cell), self.interrupt_on_timeout
        ):
            if message_type == "execute_reply":
                continue
            if self._reserve_output(message_type, content, stream_bytes):
                self._store_output(message_type, content, cell, index)
            elif not is_truncated:
                is_truncated = True
                self._store_output("stream", _TRUNCATION_NOTICE, cell, index)
        cell.execution_count = self.code_cells_executed
        reply = _build_error_content(str(content.get("ename"))[:100], "")
        reply["status"] = content.get("status")
        if kernel.has_timed_out and self.error_on_timeout:
            reply = self.error_on_timeout | {"status": "error"}
        # This adds an error output if the cell failed without one.
        self.on_cell_executed(cell=cell, execute_reply={"content": reply})  # type: ignore[no-untyped-call]
        return kernel.find_refusal(content)

    def _reserve_output(
        self, message_type: str, content: Content, stream_bytes: Counter[str]
    ) -> bool:
        """Count a message against the limits. Only one that cannot change a score is dropped."""
        size = max(len(json.dumps(content)), _MIN_MESSAGE_BYTES)
        stream_name = str(content.get("name")) if message_type == "stream" else ""
        is_optional = message_type in _DISPLAY_TYPES or stream_name == "stdout"
        if (stream_name and stream_bytes[stream_name] > MAX_STREAM_BYTES) or (
            is_optional and self._output_bytes + size > MAX_DISPLAY_BYTES
        ):
            return False
        stream_bytes[stream_name] += size
        self._output_bytes += size
        if self._output_bytes > MAX_OUTPUT_BYTES:
            raise WorkerTerminated(Cause.OUTPUT_LIMIT, MAX_OUTPUT_BYTES >> 20)
        return True

    def _store_output(
        self, message_type: str, content: Content, cell: NotebookNode, index: int
    ) -> None:
        if message_type not in (*_DISPLAY_TYPES, "stream", "execute_result", "error"):
            raise ProtocolError
        header = {"msg_type": message_type}
        message = header | {"header": header, "parent_header": {}, "content": content}
        try:
            self.process_message(message, cell, index)
        except (ValidationError, LookupError, TypeError, AttributeError, RecursionError):
            raise ProtocolError from None


def _build_error_content(name: str, message: str) -> Content:
    return {"ename": name, "evalue": message, "traceback": [f"{name}: {message}"]}
