"""Store each cell result under named keys, with an outcome and a mistake id in place of a title.

The column is renamed too, so that an earlier release fails on it instead of misreading it.
"""

import json
from itertools import zip_longest
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0002", "0001"

# The id of every catalogued mistake at this revision, by task and title.
_MISTAKE_IDS = json.loads(Path(__file__).with_name("r0002_mistake_ids.json").read_bytes())


def upgrade() -> None:
    """Convert `rnncourse_record.marks` to `rnncourse_record.cell_results`."""
    op.alter_column(
        "rnncourse_record",
        "marks",
        new_column_name="cell_results",
        existing_type=sa.JSON,
        existing_nullable=False,
    )
    table = sa.table(
        "rnncourse_record",
        sa.column("assignment"),
        sa.column("student"),
        sa.column("cell_results", sa.JSON),
    )
    connection = op.get_bind()
    for assignment, student, marks in connection.execute(sa.select(table)).all():
        results = {key: _convert_mark(key, mark) for key, mark in marks.items()}
        update = sa.update(table).filter_by(assignment=assignment, student=student)
        connection.execute(update.values(cell_results=results))


def _convert_mark(cell_key: str, mark: list[Any]) -> dict[str, Any]:
    """Name the fields of `mark`, a list that may lack the last ones. An unknown title is kept."""
    result = dict(zip_longest(("score", "answer", "message", "error_table", "mistake_id"), mark))
    if not result["message"]:
        result |= {"message": "", "outcome": "not_tested"}
    elif result["score"] is None:
        result["outcome"] = "undecided"
    else:
        result["outcome"] = "passed" if result["message"].startswith("✓") else "failed"
    if result["error_table"]:
        result["error_table"] = dict(zip(("heading", "columns", "rows"), result["error_table"]))
    mistake_ids = _MISTAKE_IDS.get(cell_key.removeprefix("test_"), {})
    return result | {"mistake_id": mistake_ids.get(result["mistake_id"], result["mistake_id"])}
