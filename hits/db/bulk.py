"""Inserting hundreds of thousands of rows."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.db import connections, models

BATCH = 10_000


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[tuple[Any, ...]], **same: Any
) -> None:
    """Insert rows of plain values. Other columns take their value from `same`, or their default.

    bulk_create spends far longer on making model instances, and raters wait all that time
    for SQLite's one writer.
    """
    connection = connections["default"]
    others = {
        field.column: field.get_db_prep_save(
            same.get(field.attname, field.get_default()), connection
        )
        for field in model._meta.concrete_fields
        if not field.primary_key and field.attname not in columns
    }
    # A column that is left out is NULL, and SQLite's driver is slow to bind None.
    others = {column: value for column, value in others.items() if value is not None}
    names = [connection.ops.quote_name(str(name)) for name in (*columns, *others)]
    statement = (
        f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) "
        f"VALUES ({', '.join(['%s'] * len(names))})"
    )
    shared, rest = tuple(others.values()), iter(rows)
    with connection.cursor() as cursor:
        while batch := [row + shared for row in islice(rest, BATCH)]:
            cursor.executemany(statement, batch)
