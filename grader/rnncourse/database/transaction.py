"""One transaction for each command, over the gradebook and the course's files.

Every `Gradebook` that is opened during the transaction shares its connection, so their commits
only flush. The real commit also stores the transaction's id, which decides after a kill whether
the file journal is kept or undone.
"""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbgrader import api
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    ExceptionContext,
    create_engine,
    delete,
    event,
    exc,
    insert,
    inspect,
    make_url,
    select,
)

from rnncourse.database.schema import LastCommit
from rnncourse.database.schema_upgrade import read_schema_revision, upgrade_schema
from rnncourse.storage.file_operations import StorageError
from rnncourse.storage.journal import Journal, activate_journal, recover_journals

INIT_TRANSACTION_ID = "init"  # committed once the course has its nbgrader_config.py
LOCK_TIMEOUT_SECONDS = 5
FORMGRADER_LOCK_TIMEOUT_SECONDS = 60  # longer than saving a class of 3,000 holds the write lock
_MANUALLY_EDITED_TABLES = {api.Grade.__table__, api.Comment.__table__}
_active_transactions: list["Transaction"] = []
if hasattr(os, "register_at_fork"):  # a connection must not be used on both sides of a fork
    os.register_at_fork(after_in_child=_active_transactions.clear)


class Transaction:
    """A command's database connection, and the writes made on it."""

    def __init__(self, connection: Connection) -> None:
        self.connection, self.has_writes = connection, False
        self._statements: list[tuple[str, Any]] | None = []  # None once they cannot be replayed
        event.listen(connection, "before_cursor_execute", self._record_statement, named=True)

    @contextmanager
    def release_write_lock(self) -> Iterator[None]:
        """Let formgrader save grades during a long step that does not use the gradebook.

        SQLite has one writer at a time. The writes so far are rolled back, and replayed after the
        block. The lock is kept if they changed grades or comments, which formgrader edits too.
        """
        driver_connection = self.connection.connection.driver_connection
        if not isinstance(driver_connection, sqlite3.Connection) or self._statements is None:
            yield
            return
        statements, self._statements = self._statements, None
        driver_connection.rollback()
        yield
        self.connection.exec_driver_sql("BEGIN IMMEDIATE")
        for statement, parameters in statements:
            self.connection.exec_driver_sql(statement, parameters).close()

    def _record_statement(self, statement: str, parameters: Any, context: Any, **_: object) -> None:
        if context.is_crud or context.isddl:
            self.has_writes = True
            if context.is_crud and context.compiled.statement.table in _MANUALLY_EDITED_TABLES:
                self._statements = None
            elif self._statements is not None:
                self._statements.append((statement, parameters))


def get_active_transaction() -> Transaction:
    """Return the innermost transaction that `begin_transaction` has begun."""
    return _active_transactions[-1]


@contextmanager
def begin_transaction(
    root: Path, db_url: str, course_id: str, before_begin: Callable[[], None] = lambda: None
) -> Iterator[api.Gradebook]:
    """Yield the gradebook of the course in `root`, migrated to the current schema.

    An exception or a kill undoes every change, including the migration. `before_begin` is called
    once an interrupted earlier command has been undone.
    """
    install_engine_factory()
    engine = _create_engine(db_url, LOCK_TIMEOUT_SECONDS)
    event.listen(engine, "handle_error", _raise_storage_error)
    try:
        if not inspect(engine).has_table(api.Grade.__tablename__):
            api.Gradebook(engine.url, "").close()  # first, since it stamps only an empty database
        _recover_interrupted_command(root, engine)
        before_begin()
        with engine.connect() as connection, _run_transaction(connection, Journal(root)):
            connection.dispose = lambda: None  # type: ignore[attr-defined]  # for Gradebook.close
            upgrade_schema(connection)
            with api.Gradebook(db_url, course_id) as gradebook:
                yield gradebook
    finally:
        engine.dispose()


def install_engine_factory() -> None:
    """Make nbgrader's `Gradebook` join the active transaction, and otherwise wait for one."""
    api.create_engine = _get_bind


def _get_bind(db_url: str | URL, **options: Any) -> Connection | Engine:
    for transaction in _active_transactions:
        if transaction.connection.engine.url == make_url(db_url):
            return transaction.connection
    return _create_engine(db_url, FORMGRADER_LOCK_TIMEOUT_SECONDS, **options)


def _create_engine(db_url: str | URL, lock_timeout_seconds: int, **options: Any) -> Engine:
    url = make_url(db_url)
    if url.get_backend_name() == "sqlite" and "timeout" not in url.query:
        options["connect_args"] = {"timeout": lock_timeout_seconds}
    return create_engine(url, **options)


def _recover_interrupted_command(root: Path, engine: Engine) -> None:
    committed_ids = {INIT_TRANSACTION_ID}
    with engine.connect() as connection:
        read_schema_revision(connection)  # refuse a later release's gradebook before any change
        if inspect(connection).has_table(LastCommit.__tablename__):
            committed_ids.update(connection.scalars(select(LastCommit.id)))
    if recover_journals(root, committed_ids):
        logging.getLogger(__name__).warning(
            "An earlier command was interrupted. Its changes have been undone."
        )


@contextmanager
def _run_transaction(connection: Connection, journal: Journal) -> Iterator[None]:
    database_transaction = connection.begin()
    _active_transactions.append(transaction := Transaction(connection))
    try:
        with activate_journal(journal):
            yield
        if transaction.has_writes:
            connection.execute(delete(LastCommit))
            connection.execute(insert(LastCommit).values(id=journal.transaction_id))
        database_transaction.commit()
    except KeyboardInterrupt:  # it may have come just after the commit
        connection.close()
        _recover_interrupted_command(journal.root, connection.engine)
        raise
    except BaseException:
        journal.roll_back()
        raise
    finally:
        _active_transactions.remove(transaction)
    journal.commit()


def _raise_storage_error(context: ExceptionContext) -> None:
    """Report a locked, full, read-only or damaged database before nbgrader logs a traceback."""
    error_types = (exc.OperationalError, exc.DatabaseError)
    if type(context.sqlalchemy_exception) in error_types and context.engine:
        raise StorageError(
            f"Cannot use {context.engine.url.database}: {context.original_exception}."
        )
