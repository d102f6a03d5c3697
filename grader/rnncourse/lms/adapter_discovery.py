"""Discover the modules of `adapters/`, so that a new LMS needs no change to any other module."""

import pkgutil
from importlib import import_module

from rnncourse.lms import adapters
from rnncourse.lms.adapter_protocol import GradeSheet, LmsAdapter
from rnncourse.roster.table_reader import Table


def load_adapters() -> list[LmsAdapter]:
    """Return every LMS's adapter, in the order in which their formats are tried."""
    modules = pkgutil.iter_modules(adapters.__path__, f"{adapters.__name__}.")
    return sorted(
        (import_module(module.name).ADAPTER for module in modules),
        key=lambda adapter: adapter.detection_order,
    )


def parse_grade_sheet(
    table: Table, assignment_name: str, time_zone: str | None = None
) -> GradeSheet | None:
    """Return `table` as the grade sheet of the first LMS that recognises it, or None."""
    sheets = (adapter.parse_sheet(table, assignment_name, time_zone) for adapter in load_adapters())
    return next(filter(None, sheets), None)


def format_lms_names() -> str:
    """Return the names of the supported LMSs, for an error message."""
    return ", ".join(sorted(adapter.name for adapter in load_adapters()))
