"""ORM queries that are compiled once.

Building a query's SQL costs several times as much as running it. That matters only where every
rater passes, so only those queries are prepared.
"""

from types import SimpleNamespace
from typing import Any

from django.db import connections
from django.db.models import Expression, QuerySet
from django.db.models.sql import UpdateQuery


class Parameter(Expression):
    """Stands for a number or a string that is given when the query is run."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class Statement:
    def __init__(self, query: Any) -> None:
        self.compiler = query.get_compiler("default")
        self.sql, self.parameters = self.compiler.as_sql()

    def bind(self, values: dict[str, Any]) -> list[Any]:
        return [values[p.name] if isinstance(p, Parameter) else p for p in self.parameters]


class Select(Statement):
    """Call it for a list of rows, each with these columns as its attributes."""

    def __init__(self, rows: QuerySet[Any], **columns: str) -> None:
        super().__init__(rows.values_list(*columns.values()).query)
        self.names = list(columns)
        self.converters = self.compiler.get_converters([c[0] for c in self.compiler.select])

    def __call__(self, **values: Any) -> list[SimpleNamespace]:
        with connections["default"].cursor() as cursor:
            rows = cursor.execute(self.sql, self.bind(values)).fetchall()
        rows = self.compiler.apply_converters(rows, self.converters)
        return [SimpleNamespace(**dict(zip(self.names, row, strict=True))) for row in rows]


class Update(Statement):
    """Call it for the number of rows changed."""

    def __init__(self, rows: QuerySet[Any], **changes: Any) -> None:
        query: Any = rows.query.chain(UpdateQuery)
        query.add_update_values(changes)
        super().__init__(query)

    def __call__(self, **values: Any) -> int:
        with connections["default"].cursor() as cursor:
            return cursor.execute(self.sql, self.bind(values)).rowcount
