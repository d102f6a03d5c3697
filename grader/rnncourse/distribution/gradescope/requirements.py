"""Pin the `grading` extra of rnncourse to the versions that are installed beside it."""

from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from rnncourse.errors import RnncourseError

_LINUX_MARKERS = {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"}


def pin_requirements() -> list[str]:
    """Return requirement lines for the `grading` extra and its transitive dependencies on Linux.

    A Linux-only dependency that is not installed, as on macOS, keeps its declared version range.
    """
    # The extra names a subset of the dependencies, which carry the version ranges.
    dependencies = _list_requirements("rnncourse", "")
    grading_names = {
        requirement.name
        for requirement in _list_requirements("rnncourse", "grading")
        if requirement not in dependencies
    }
    if not grading_names:  # an editable installation's metadata is not updated by `git pull`
        raise RnncourseError(
            "The installed rnncourse has no `grading` extra. Install it again with pip."
        )
    worklist = [requirement for requirement in dependencies if requirement.name in grading_names]
    lines: dict[str, str] = {}
    for requirement in worklist:  # breadth first: the loop appends each new dependency
        name = canonicalize_name(requirement.name)
        try:
            # An index does not serve a local version, such as 2.0.1+mkl.
            lines[name] = f"{name}=={Version(metadata.version(name)).public}"
        except metadata.PackageNotFoundError:
            lines[name] = f"{name}{requirement.specifier}"
        else:
            for extra in ("", *requirement.extras):
                worklist += [new for new in _list_requirements(name, extra) if new not in worklist]
    return [lines[name] for name in sorted(lines)]


def _list_requirements(distribution: str, extra: str) -> list[Requirement]:
    """Return what `distribution` requires on Linux, with `extra` or, for "", with none."""
    return [
        requirement
        for requirement in map(Requirement, metadata.requires(distribution) or [])
        if not requirement.marker or requirement.marker.evaluate(_LINUX_MARKERS | {"extra": extra})
    ]
