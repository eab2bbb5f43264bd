"""Writing many new rows at a fraction of the CPU that `bulk_create` takes: they travel as one JSON value."""

import json
from collections.abc import Sequence
from functools import cache

from django.db import connection, models

ROWS_AT_ONCE = 5000


def insert(rows: Sequence[models.Model]) -> None:
    """The rows are of one table, and their fields hold plain values. Ids that the database gives are not read back."""
    with connection.cursor() as cursor:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            cursor.execute(*insertion(rows[start : start + ROWS_AT_ONCE]))


def insertion(rows: Sequence[models.Model]) -> tuple[str, list[str]]:
    """The statement and its parameters."""
    statement, columns = _statement(type(rows[0]))
    values = [{column: getattr(row, attribute) for column, attribute in columns} for row in rows]
    return statement, [json.dumps(values, default=str)]


@cache
def _statement(model: type[models.Model]) -> tuple[str, list[tuple[str, str]]]:
    columns = [(str(each.column), each.attname) for each in model._meta.fields if each != model._meta.auto_field]
    table = connection.ops.quote_name(model._meta.db_table)
    names = ", ".join(connection.ops.quote_name(column) for column, _ in columns)
    return f"INSERT INTO {table} ({names}) SELECT {names} FROM jsonb_populate_recordset(NULL::{table}, %s)", columns
