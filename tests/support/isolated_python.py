"""Virtual environments that have this one's libraries, but none of the course's packages."""

import os
import re
import subprocess
import sysconfig
import venv
from importlib import metadata
from pathlib import Path


def create_environment(directory, distribution_names=None):
    """Return the Python and the site-packages of a new environment in `directory`.

    It links to the installed `distribution_names`, or by default to all third-party ones.
    """
    venv.create(directory, symlinks=True)
    source = Path(sysconfig.get_path("purelib"))
    site_packages = next(directory.glob("lib/*/site-packages"))
    entries = {path.name for path in source.iterdir()}
    if distribution_names is not None:
        entries &= {path.parts[0] for name in distribution_names for path in metadata.files(name)}
    for entry in entries:
        if not re.search("rnn(course|lab|ref)|^studies$|__pycache__", entry):
            (site_packages / entry).symlink_to(source / entry)
    python = directory / "bin/python"
    assert "No module" in run_isolated(directory, python, "-c", "import rnnlab", status=1)
    return python, site_packages


def run_isolated(directory, *command, status=0):
    """Run `command` with `directory` as its home and no inherited variables. Return its output."""
    variables = {"PATH": os.defpath, "HOME": str(directory), "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(command, cwd=directory, env=variables, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def format_access_check(*paths):
    """Return code for a function's body that returns early if it can read rnnref or `paths`."""
    statements = ["import rnnref", *(f"open({str(path)!r}).read()" for path in paths)]
    return "".join(
        f"try:\n    {statement}\nexcept (ImportError, OSError):\n    pass\nelse:\n    return\n"
        for statement in statements
    )
