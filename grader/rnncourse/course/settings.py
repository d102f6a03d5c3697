"""`rnncourse.json`: the course directory's format version, and the instructor's settings."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from rnncourse.errors import RnncourseError
from rnncourse.storage.file_operations import write_atomically

SETTINGS_FILE_NAME, COURSE_FORMAT = "rnncourse.json", 1
# The stored format: each JSON key, with the attribute of CourseSettings that holds its value.
_ATTRIBUTES_BY_KEY = {
    "format": "format",
    "site": "site_url",
    "zone": "time_zone",
    "shipped": "notebook_digests",
    "penalty": "penalty_exports",
}


class SettingsFileError(RnncourseError):
    """`rnncourse.json` is damaged, or has a newer format."""


@dataclass
class CourseSettings:
    """The contents of `rnncourse.json`. The defaults describe a course without that file."""

    format: int = 1
    site_url: str | None = None
    time_zone: str | None = None
    # By assignment: the digest of its notebook as installed, and whether to export late penalties.
    notebook_digests: dict[str, str] = field(default_factory=dict)
    penalty_exports: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def read_file(cls, root: Path) -> "CourseSettings":
        """Read the settings of the course in `root`."""
        if not (path := root / SETTINGS_FILE_NAME).exists():
            return cls()
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > COURSE_FORMAT:
                raise SettingsFileError(
                    f"This course has format {stored['format']}, from a newer rnncourse. This one "
                    f"reads up to format {COURSE_FORMAT}, so upgrade it."
                )
            return cls(**{_ATTRIBUTES_BY_KEY[key]: value for key, value in stored.items()})
        except (ValueError, TypeError, KeyError) as error:
            raise SettingsFileError(
                f"{SETTINGS_FILE_NAME} is damaged ({error!r}). Restore or remove it."
            ) from None

    def write_file(self, root: Path) -> None:
        """Write the settings of the course in `root`."""
        stored = {key: getattr(self, attribute) for key, attribute in _ATTRIBUTES_BY_KEY.items()}
        write_atomically(root / SETTINGS_FILE_NAME, json.dumps(stored, indent=2).encode() + b"\n")
