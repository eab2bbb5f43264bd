"""Copying tables out and in by PostgreSQL's own catalogue, since the models may be of another release."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.db import connection

from simulacra_site.schema.releases import applied_migrations
from simulacra_site.transfer.backup.archive import CHUNK_BYTES, Table

# A server's own settings could change how values are spelt, hide rows, or end a long copy.
_SESSION = """
    SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
    SET LOCAL bytea_output = hex; SET LOCAL row_security = off; SET LOCAL statement_timeout = 0;
    SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    SELECT set_config(name, '0', true) FROM pg_settings WHERE name = 'transaction_timeout'
"""
_COLUMNS = """
    SELECT relname, array_agg(attname::text ORDER BY attnum)
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = quote_ident(current_schema())::regnamespace AND relkind = 'r'
        AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY relname ORDER BY relname
"""


def steady_session() -> None:
    """For the rest of the transaction."""
    _execute(_SESSION)


def our_tables() -> dict[str, list[str]]:
    """With their columns. Tables that someone else put in the same database are left out."""
    prefixes = ("django_", *(f"{app}_" for app, _ in applied_migrations()))
    return {name: columns for name, columns in _rows(_COLUMNS) if name.startswith(prefixes)}


def hold(tables: Iterable[str]) -> None:
    """Rows can still be written, but no table can be altered or dropped."""
    _execute(f"LOCK TABLE {_listed(tables)} IN ACCESS SHARE MODE")


def drop(tables: Iterable[str]) -> None:
    # Without CASCADE, which would take someone's views along in silence.
    _execute(f"DROP TABLE {_listed(tables)}")


def copy_out(table: str, columns: list[str], file: IO[bytes]) -> Table:
    with connection.cursor() as cursor, connection.wrap_database_errors:
        buffer = io.BytesIO()
        with cursor.copy(f"COPY {_listed([table])} ({_listed(columns)}) TO STDOUT") as copy:
            for row in copy:
                buffer.write(row)
                if buffer.tell() > CHUNK_BYTES:
                    file.write(buffer.getvalue())
                    buffer = io.BytesIO()
        file.write(buffer.getvalue())
        rows = cursor.rowcount
    counters = _rows(
        "SELECT name, pg_sequence_last_value(pg_get_serial_sequence(quote_ident(%s), name)) "
        "FROM unnest(%s::text[]) name",
        [table, columns],
    )
    return Table(columns=columns, rows=rows, counters={name: last for name, last in counters if last is not None})


def copy_in(name: str, table: Table, file: IO[bytes]) -> None:
    statement = f"COPY {_listed([name])} ({_listed(table.columns)}) FROM STDIN"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        while chunk := file.read(CHUNK_BYTES):
            copy.write(chunk)
    for column, last in table.counters.items():
        _execute("SELECT setval(pg_get_serial_sequence(quote_ident(%s), %s), %s)", [name, column, last])


@contextmanager
def loading(tables: list[str]) -> Iterator[None]:
    """Empties the tables and silences their triggers. Foreign keys are checked at the end, each in one pass."""
    _execute("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")
    keys = _rows(
        "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint "
        "WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])",
        [[_listed([table]) for table in tables]],
    )
    _execute(";".join(f"ALTER TABLE {table} DROP CONSTRAINT {name}" for table, name, _ in keys))
    _execute(";".join(f"ALTER TABLE {_listed([table])} DISABLE TRIGGER USER" for table in tables))
    _execute(";".join(f"DELETE FROM {_listed([table])}" for table in tables))
    yield
    _execute("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")
    _execute(";".join(f"ALTER TABLE {_listed([table])} ENABLE TRIGGER USER" for table in tables))
    _execute(f"ANALYZE {_listed(tables)}")
    _execute(";".join(f"ALTER TABLE {table} ADD CONSTRAINT {name} {rule}" for table, name, rule in keys))


def _listed(names: Iterable[str]) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def _execute(statement: str, parameters: list[Any] | None = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)


def _rows(query: str, parameters: list[Any] | None = None) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return list(cursor.fetchall())
