"""The Gradescope zip installs the `grading` extra, and what that depends on."""

import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from rnncourse.distribution.gradescope.requirements import pin_requirements
from rnncourse.errors import RnncourseError
from support.helpers import ROOT


def parse_names(lines):
    return {canonicalize_name(Requirement(line).name) for line in lines}


@pytest.mark.slow
def test_the_pins_are_closed_under_dependencies_and_omit_the_sites_tools():
    names = parse_names(pin_requirements())
    # Students' code may import SciPy, as it may under `rnncourse grade`.
    assert {"numpy", "scipy", "nbgrader", "pyseccomp", "landlock"} <= names
    assert not {"jupyter-book", "sphinx", "jupyterlite-core", "pytest", "rnncourse"} & names
    for name in names:
        for dependency in map(Requirement, metadata.requires(name) or []):
            if not dependency.marker or dependency.marker.evaluate({"extra": ""}):
                assert canonicalize_name(dependency.name) in names, (name, dependency)


def test_a_plain_install_includes_the_grading_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    grading_names = parse_names(project["optional-dependencies"]["grading"])
    assert grading_names < parse_names(project["dependencies"])


def test_an_uninstalled_linux_dependency_keeps_its_declared_range(monkeypatch):
    declared = [
        "not-installed>=1.2; sys_platform == 'linux'",
        "site-only>=3",
        "not-installed; sys_platform == 'linux' and extra == 'grading'",
    ]
    monkeypatch.setattr(metadata, "requires", lambda name: declared)
    assert pin_requirements() == ["not-installed>=1.2"]


def test_metadata_without_the_extra_is_refused(monkeypatch):
    monkeypatch.setattr(metadata, "requires", lambda name: ["numpy>=2"])
    with pytest.raises(RnncourseError):
        pin_requirements()


@pytest.mark.slow
def test_grading_imports_nothing_of_jupyter_book():
    code = """
import sys
import rnncourse.cli, rnncourse.plugins, rnncourse.releasing, rnncourse.grading.whole_class
import rnncourse.distribution.solutions_bundle, rnncourse.distribution.gradescope.autograder_zip
print(*sys.modules)
"""
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "nbgrader" in modules
    assert not modules & {"jupyter_book", "sphinx", "myst_nb", "jupytext", "rnncourse.site"}
