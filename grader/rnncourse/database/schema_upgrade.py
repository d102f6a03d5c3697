"""Bring a gradebook's tables to the revision that `schema` declares."""

import sqlite3

from sqlalchemy import Connection, inspect, text

from rnncourse.errors import RnncourseError

SCHEMA_REVISION = "0003"  # the last in migrations/versions/; revisions sort in the order they run
VERSION_TABLE = "rnncourse_alembic_version"  # `alembic_version` is nbgrader's


class NewerSchemaError(RnncourseError):
    """The gradebook was migrated by a later release."""


def read_schema_revision(connection: Connection) -> str:
    """Return the gradebook's revision, or "" if it has none. Raise NewerSchemaError if unknown."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return ""
    revision = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) or ""
    if revision > SCHEMA_REVISION:
        raise NewerSchemaError(
            f"The gradebook {connection.engine.url.database} has schema revision {revision}, but "
            f"this release of rnncourse reads up to {SCHEMA_REVISION}. Install a newer release."
        )
    return revision


def upgrade_schema(connection: Connection) -> None:
    """Run the pending migrations in the transaction of `connection`, which the caller commits."""
    if read_schema_revision(connection) == SCHEMA_REVISION:
        return
    from alembic import command, config  # slow to import, and rarely needed

    driver_connection = connection.connection.driver_connection
    if isinstance(driver_connection, sqlite3.Connection) and not driver_connection.in_transaction:
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # sqlite3 would autocommit CREATE and ALTER
    options = config.Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    options.set_main_option("script_location", "rnncourse.database:migrations")
    command.upgrade(options, "head")
