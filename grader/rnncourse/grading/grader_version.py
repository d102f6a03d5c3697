"""The hash that decides whether an unchanged submission is graded again."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

from rnncourse.database.schema import RELEASE_DIGEST_LENGTH
from rnncourse.sandbox.limits import Judge

# The sections of nbgrader's configuration on which the score of an instructor notebook depends.
_NBGRADER_SECTIONS = (
    *("Execute", "ExecutePreprocessor", "NotebookClient"),
    *("OverwriteCells", "IgnorePattern", "LimitOutput"),
)


def compute_grader_version(limits: Judge) -> str:
    """Return a hash of the release's code and catalogues, then one of the settings in `limits`."""
    paths = (
        path
        for package in ("rnncourse", "rnnlab", "rnnref")
        for path in sorted(Path(str(files(package))).rglob("*"))
        if path.suffix in (".py", ".toml")
    )
    code = b"\0".join(map(Path.read_bytes, paths))
    nbgrader_settings = [limits.config.get(section, {}) for section in _NBGRADER_SECTIONS]
    settings = json.dumps(
        [limits.trait_values(config=True), *nbgrader_settings],
        sort_keys=True,
        # The repr of a function, such as `timeout_func`, would differ from run to run.
        default=lambda value: getattr(value, "__qualname__", type(value).__name__),
    )
    digests = (hashlib.sha256(data).hexdigest() for data in (code, settings.encode()))
    return "".join(digest[:RELEASE_DIGEST_LENGTH] for digest in digests)
