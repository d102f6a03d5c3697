"""Create the tables and indexes. A gradebook that predates migrations has some or all of them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0001", None

# nbgrader has no index from a student to their rows, so loading a class would take quadratic time.
_INDEXED_NBGRADER_COLUMNS = {
    "grade": "notebook_id",
    "comment": "notebook_id",
    "submitted_notebook": "assignment_id",
    "submitted_assignment": "student_id",
}
_NAME, _DIGEST, _UUID = sa.String(128), sa.String(64), sa.String(32)
_STUDENT_KEY = {"assignment": _NAME, "student": _NAME}
# By table: the primary key, the required columns and the nullable columns.
_TABLES: dict[str, tuple[dict[str, Any], ...]] = {
    "rnncourse_record": (
        _STUDENT_KEY,
        {
            "fingerprint": _DIGEST,
            "signature": _DIGEST,
            "version": _DIGEST,
            "problem": sa.Text,
            "note": sa.Text,
            "marks": sa.JSON,
            "marked": sa.JSON,
        },
        {},
    ),
    "rnncourse_placed": (_STUDENT_KEY, {}, {"attempt": sa.Integer}),
    "rnncourse_member": (_STUDENT_KEY, {"group": sa.Text}, {}),
    "rnncourse_extension": (_STUDENT_KEY, {"until": sa.DateTime}, {}),
    "rnncourse_sent": (_STUDENT_KEY, {"marks": sa.JSON}, {}),
    "rnncourse_exported_feedback": (
        {"assignment": _NAME, "serial": sa.BigInteger},
        {"digest": _DIGEST, "student": _NAME, "is_uploaded": sa.Boolean},
        {"score": sa.Double},
    ),
    "rnncourse_attempt": (
        {"id": sa.Integer},
        {
            "assignment": _NAME,
            "student": _NAME,
            "system": sa.Text,
            "sender": sa.Text,
            "label": sa.Text,
            "address": sa.Text,
            "digest": sa.Text,
            "folder": sa.Text,
            "late": sa.Boolean,
        },
        {"serial": sa.BigInteger, "clock": sa.DateTime, "time": sa.DateTime},
    ),
    "rnncourse_alias": ({"space": sa.String(160), "value": sa.String(256)}, {"student": _NAME}, {}),
    "rnncourse_terms": (
        {"assignment": _NAME},
        {},
        {"on_time": sa.Boolean, "column": sa.Text, "exports": sa.JSON, "solutions": sa.DateTime},
    ),
    "rnncourse_rescaled": ({"grade": _UUID}, {"share": sa.Double, "score": sa.Double}, {}),
    "rnncourse_held_score": ({"grade": _UUID}, {"score": sa.Double}, {}),
    "rnncourse_last_commit": ({"id": _UUID}, {}, {}),
}


def upgrade() -> None:
    """Create each table and index that does not exist yet."""
    connection, metadata = op.get_bind(), sa.MetaData()
    for table_name, (key, required, nullable) in _TABLES.items():
        columns = (
            sa.Column(name, column_type, primary_key=name in key, nullable=name in nullable)
            for name, column_type in (key | required | nullable).items()
        )
        sa.Table(table_name, metadata, *columns).create(connection, checkfirst=True)
    for table_name, name in _INDEXED_NBGRADER_COLUMNS.items():
        table = sa.Table(table_name, metadata, sa.Column(name, _UUID))
        sa.Index(f"rnncourse_{table_name}_{name}", table.c[name]).create(
            connection, checkfirst=True
        )
