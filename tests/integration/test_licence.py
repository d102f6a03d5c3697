"""The licence reaches everyone who gets a part of the course, and names what is not ours."""

import re
import tomllib

from rnncourse.authoring import handout_files
from rnnlab.data import downloads
from support.helpers import ROOT

LICENCE_PAGE = (ROOT / "book/licence.md").read_text().lower()


def test_the_package_metadata_and_the_students_library_carry_the_licence():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["license"] == "MIT AND CC-BY-4.0"
    assert handout_files.read_library_files()["rnnlab/LICENSE"] == (ROOT / "LICENSE").read_bytes()


def test_every_redistributed_package_is_listed():
    pins = (ROOT / "grader/rnncourse/site/pins.txt").read_text()
    file_names = re.findall(r"^https://\S+/(\S+) ", pins, re.M)
    file_names += [
        source.file for sources in downloads.PACKAGES_BY_ASSIGNMENT.values() for source in sources
    ]
    packages = {file_name.partition("-")[0].lower() for file_name in file_names}
    assert "pyodide" in packages
    assert packages - set(re.findall(r"\w+", LICENCE_PAGE)) == set()
