"""The Alembic environment of the tables in `schema`. `schema_upgrade` runs it."""
