"""Give each stored cell result the key `faults`, for the located bugs of a wrong answer."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0003", "0002"


def upgrade() -> None:
    """Add `"faults": null` to every result in `rnncourse_record.cell_results`."""
    table = sa.table(
        "rnncourse_record",
        sa.column("assignment"),
        sa.column("student"),
        sa.column("cell_results", sa.JSON),
    )
    connection = op.get_bind()
    for assignment, student, old in connection.execute(sa.select(table)).all():
        results = {key: result | {"faults": None} for key, result in old.items()}
        update = sa.update(table).filter_by(assignment=assignment, student=student)
        connection.execute(update.values(cell_results=results))
