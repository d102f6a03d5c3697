"""Migrations produce the declared schema, lose nothing, and are part of the transaction."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from rnncourse.database.results import CellOutcome, CellResult
from rnncourse.database.schema import Base, GradingRecord
from rnncourse.database.schema_upgrade import (
    SCHEMA_REVISION,
    VERSION_TABLE,
    NewerSchemaError,
    read_schema_revision,
)
from rnncourse.database.transaction import begin_transaction, get_active_transaction
from rnnlab.checks.error_table import ErrorTable
from rnnref.mistakes import MISTAKES_BY_ID
from support.helpers import ROOT
from support.quiz_course import create_nbgrader_database

# A result as releases up to 0.3.0 stored it, and the same after migration, by cell key.
LEGACY_RESULTS = {
    "test_lstm_init": (
        [1.0, "code", "✓ lstm_init passes every case.", None, None],
        CellResult(1.0, "code", "✓ lstm_init passes every case.", outcome=CellOutcome.PASSED),
    ),
    "test_lstm_step_backward": (
        [0.5, "code", "✗ fails", ["gate", ["i"], {"dW": [0.5]}], "s for s_prev"],
        CellResult(
            *(0.5, "code", "✗ fails", ErrorTable("gate", ["i"], {"dW": [0.5]})),
            *("lstm_step_backward.s-for-s-prev", CellOutcome.FAILED),
        ),
    ),
    "test_lstm_step": (
        [0.0, "code", "✗ fails", None, "a retired title"],
        CellResult(0.0, "code", "✗ fails", None, "a retired title", CellOutcome.FAILED),
    ),
    "test_memory_path": (
        [None, "code", "✗ unsure", None],
        CellResult(None, "code", "✗ unsure", outcome=CellOutcome.UNDECIDED),
    ),
    "longer": ([None, "Because.", "", None, None], CellResult(None, "Because.")),
}


def open_transaction(path):
    return begin_transaction(path.parent, f"sqlite:///{path}", "")


def execute_sql(path, statement, *parameters):
    with closing(sqlite3.connect(path, timeout=0)) as database, database:
        return database.execute(statement, parameters).fetchall()


def dump_database(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def assert_has_declared_schema(connection):
    options = {
        "version_table": VERSION_TABLE,
        "include_name": lambda name, kind, _: kind != "table" or name.startswith("rnncourse_"),
    }
    context = MigrationContext.configure(connection, opts=options)
    assert compare_metadata(context, Base.metadata) == []
    assert read_schema_revision(connection) == SCHEMA_REVISION


@pytest.fixture
def unversioned_path(tmp_path):
    """A gradebook as release 0.3.0 left it: all twelve tables, and no version table."""
    create_nbgrader_database(path := tmp_path / "gradebook.db")
    engine = create_engine(f"sqlite:///{path}")
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
        config.set_main_option("script_location", "rnncourse.database:migrations")
        command.upgrade(config, "0001")
    engine.dispose()
    execute_sql(path, f"DROP TABLE {VERSION_TABLE}")
    marks = json.dumps({key: stored for key, (stored, _) in LEGACY_RESULTS.items()})
    values = "'04_lstm', 'ada', 'fingerprint', 'signature', 'version', '', 'note', ?, '{}'"
    execute_sql(path, f"INSERT INTO rnncourse_record VALUES ({values})", marks)
    execute_sql(path, "INSERT INTO rnncourse_held_score VALUES ('grade', 0.5)")
    return path


def assert_is_migrated(path):
    with open_transaction(path) as gradebook:
        assert not get_active_transaction().has_writes
        assert_has_declared_schema(gradebook.db.connection())
        record = gradebook.db.get(GradingRecord, ("04_lstm", "ada"))
        assert record.cell_results == {key: result for key, (_, result) in LEGACY_RESULTS.items()}
        assert (record.fingerprint, record.note) == ("fingerprint", "note")
    assert execute_sql(path, "SELECT * FROM rnncourse_held_score") == [("grade", 0.5)]


def test_the_migrations_produce_the_declared_schema(tmp_path):
    create_nbgrader_database(path := tmp_path / "gradebook.db")
    with open_transaction(path) as gradebook:
        assert_has_declared_schema(gradebook.db.connection())
    plan = execute_sql(path, "EXPLAIN QUERY PLAN SELECT * FROM grade WHERE notebook_id = ''")
    assert "rnncourse_grade_notebook_id" in str(plan)


def test_positional_results_get_names_outcomes_and_mistake_ids(unversioned_path):
    with open_transaction(unversioned_path):
        pass
    assert_is_migrated(unversioned_path)


@pytest.mark.slow
def test_the_gradebook_of_8c0ded2_loses_nothing(tmp_path):
    shutil.unpack_archive(
        ROOT / "tests/compatibility/course_8c0ded2.tar.xz", tmp_path, filter="data"
    )
    path = tmp_path / "course/gradebook.db"
    other_rows = {
        line
        for line in dump_database(path)
        if line.startswith("INSERT") and "_record" not in line[:32]
    }
    records = execute_sql(path, "SELECT assignment, student, marks, marked FROM rnncourse_record")
    mistake_count = 0
    with open_transaction(path) as gradebook:
        assert_has_declared_schema(gradebook.db.connection())
        for assignment, student_id, marks, marked in records:
            record = gradebook.db.get(GradingRecord, (assignment, student_id))
            assert record.reviewed_answers == json.loads(marked)
            for key, (*fields, title) in json.loads(marks).items():
                result = record.cell_results[key]
                assert json.loads(json.dumps(result[:4])) == fields
                assert (result.mistake_id in MISTAKES_BY_ID) == (title is not None)
                mistake_count += title is not None
    assert mistake_count and other_rows <= set(dump_database(path))


def test_a_failed_command_undoes_the_migration(unversioned_path):
    dump = dump_database(unversioned_path)
    with pytest.raises(ZeroDivisionError), open_transaction(unversioned_path):
        raise ZeroDivisionError
    assert dump_database(unversioned_path) == dump


def test_formgrader_can_save_while_a_migrating_command_grades(unversioned_path):
    with open_transaction(unversioned_path), get_active_transaction().release_write_lock():
        execute_sql(unversioned_path, "INSERT INTO student (id) VALUES ('bo')")
    assert_is_migrated(unversioned_path)
    assert execute_sql(unversioned_path, "SELECT id FROM student") == [("bo",)]


def test_a_newer_schema_is_refused_and_left_unchanged(unversioned_path):
    execute_sql(unversioned_path, f"CREATE TABLE {VERSION_TABLE} AS SELECT '9999' AS version_num")
    dump = dump_database(unversioned_path)
    with (
        pytest.raises(NewerSchemaError, match=f"9999.*{SCHEMA_REVISION}"),
        open_transaction(unversioned_path),
    ):
        pass
    assert dump_database(unversioned_path) == dump


@pytest.mark.slow
def test_alembic_is_imported_only_to_migrate(unversioned_path):
    code = """
import pathlib, sys
from rnncourse.database.transaction import begin_transaction
with begin_transaction(pathlib.Path.cwd(), "sqlite:///gradebook.db", ""):
    print("alembic" in sys.modules)
"""
    for expected in ("True", "False"):
        output = subprocess.check_output([sys.executable, "-c", code], cwd=unversioned_path.parent)
        assert output.decode().strip() == expected
