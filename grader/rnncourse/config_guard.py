"""Stop nbgrader when a course's nbgrader_config.py does not load.

nbgrader only logs that error and goes on with its defaults, so one typing error would run
submissions outside the sandbox and release my_answers.py. It still reads nbgrader_config.json,
which names the exporter below. Every course's JSON file holds that name.
"""

import json
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbgrader.converters.base import NbGraderException
from traitlets.config import PyFileConfigLoader

from rnncourse.storage.file_operations import write_atomically

CONFIG_FILE_NAME = "nbgrader_config.py"
GUARD_CONFIG_FILE_NAME = "nbgrader_config.json"


class ConfigCheckingExporter(NotebookExporter):
    """nbgrader's exporter. A converter creates it before it reads or deletes any file."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        converter: Any = self.parent
        try:
            PyFileConfigLoader(CONFIG_FILE_NAME, converter.coursedir.root).load_config()
        except Exception as error:
            self.log.error(
                message := f"{CONFIG_FILE_NAME} does not load, so nothing was run: {error!r}"
            )
            raise NbGraderException(message) from None


def write_guard_config(root: Path) -> None:
    """Give the course in `root` its nbgrader_config.json, unless it has one."""
    if not (root / GUARD_CONFIG_FILE_NAME).exists():
        setting = {"exporter_class": f"{__name__}.{ConfigCheckingExporter.__name__}"}
        config = dict.fromkeys(["Autograde", "GenerateAssignment"], setting)
        write_atomically(
            root / GUARD_CONFIG_FILE_NAME, json.dumps(config, indent=2).encode() + b"\n"
        )
