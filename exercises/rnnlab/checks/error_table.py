"""Relative errors by gate or step as an HTML table, which needs no plotting library."""

from html import escape
from typing import NamedTuple

from rnnlab.checks.comparison import TOLERANCE

NO_VALUE = -1.0  # in a row, where the array has no element for that step
_CELL_STYLE = (
    "padding:2px 8px;text-align:center;border:2px solid transparent;background-clip:padding-box"
)
_CORRECT_STYLE = "background-color:#dcecf7;color:#22272e"
_INCORRECT_STYLE = "background-color:#b84a00;color:white"


class ErrorTable(NamedTuple):
    """Relative errors, with a row for each array and a column for each gate or step."""

    heading: str
    columns: list[str]
    rows: dict[str, list[float]]


def render_error_table(table: ErrorTable) -> str:
    """Return `table` as HTML. Blue ticks and orange numbers keep it readable without colour."""
    header = "".join(f'<th style="{_CELL_STYLE}">{escape(column)}</th>' for column in table.columns)
    body = "".join(
        f'<tr><th style="text-align:left">{escape(path)}</th>{"".join(map(_render_cell, row))}</tr>'
        for path, row in table.rows.items()
    )
    return (
        '<table style="font-size:13px;border-collapse:collapse">'
        f'<caption style="text-align:left">Relative error by {escape(table.heading)}</caption>'
        f"<tr><td></td>{header}</tr>{body}</table>"
    )


def _render_cell(error: float) -> str:
    style, text = (_INCORRECT_STYLE, f"{error:.2g}") if error > TOLERANCE else (_CORRECT_STYLE, "✓")
    return "<td></td>" if error == NO_VALUE else f'<td style="{_CELL_STYLE};{style}">{text}</td>'
