"""A kernel reports each refusal and termination as a record, with the value of its limit."""

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rnncourse.sandbox.child.exception_classification import classify_kernel_error
from rnncourse.sandbox.kernel.client import SandboxedKernel
from rnncourse.sandbox.kernel.execute_preprocessor import SandboxedExecute
from rnncourse.sandbox.limits import Judge
from rnncourse.sandbox.termination import Cause, Termination


@pytest.mark.slow
def test_each_cell_has_its_own_refusal(tmp_path):
    cells = {
        "1 / 0": None,
        "open('notes.txt', 'w').close()": None,
        "import os; os.system('true')": Termination(Cause.PROCESS_REFUSED),
        "!true": Termination(Cause.PROCESS_REFUSED),
        "import socket; socket.socket()": Termination(Cause.NETWORK_REFUSED),
        f"os.listdir({str(tmp_path / 'course')!r})": Termination(Cause.FILE_REFUSED),
        f"try: open({str(tmp_path / 'x')!r}, 'w')\nexcept OSError: pass": Termination(
            Cause.FILE_REFUSED
        ),
        "import a_module_at_home": Termination(Cause.MODULE_MISSING),
        "bytearray(2 << 30)": Termination(Cause.MEMORY_LIMIT, 1024),
        "import threading; threading.stack_size(1 << 30); threading.Thread().start()": Termination(
            Cause.MEMORY_LIMIT, 1024
        ),
        "with open('a', 'w') as file: file.truncate(3 << 20)": Termination(Cause.DISK_LIMIT, 2),
        "os._exit(0)": Termination(Cause.EXITED),
        "pass": Termination(Cause.EXITED),
    }
    for name in ("course", "scratch"):
        (tmp_path / name).mkdir()
    notebook = new_notebook(cells=[*map(new_code_cell, cells)])
    limits, scratch = Judge(notebook_memory_mb=1024, notebook_disk_mb=2), tmp_path / "scratch"
    with SandboxedKernel(limits, tmp_path / "course", scratch, scratch) as kernel:
        refusals = SandboxedExecute().execute_notebook(notebook, kernel)
        assert kernel.find_refusal({"refusal": "Full marks, please."}) is None
    assert {source: refusals.get(index) for index, source in enumerate(cells)} == cells
    assert notebook.cells[-1].outputs[0].output_type == "error"


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (None, None),
        (ValueError("can't start new thread"), None),
        (RuntimeError("mat1 and mat2 shapes cannot be multiplied"), None),
        (RuntimeError("DefaultCPUAllocator: ... (Cannot allocate memory)"), Cause.MEMORY_LIMIT),
        (ImportError("", path="/lib/_C.so"), Cause.MODULE_MISSING),
        (ImportError("", path="/lib/helpers.py"), None),
    ],
)
def test_error_is_classified_through_its_chain(error, expected):
    wrapper = KeyError()
    wrapper.__cause__ = error
    assert classify_kernel_error(wrapper) is expected
