"""Inserting hundreds of thousands of rows."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connections, models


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
    names = [connection.ops.quote_name(str(name)) for name in (*columns, *others)]
    shared = tuple(others.values())
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) "
            f"VALUES ({', '.join(['%s'] * len(names))})",
            [row + shared for row in rows],
        )
