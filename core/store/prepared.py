"""Statements that every message runs.

SQLAlchemy's work around a statement costs several times what SQLite needs to run it. A prepared statement is compiled
once and then goes straight to the driver. Its values must be plain text, numbers or None, since nothing converts them.
"""

import sqlite3
from collections import namedtuple
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Delete, Insert, Select, TextClause, Update
from sqlalchemy.dialects import sqlite

_DIALECT = sqlite.dialect(paramstyle="named")


class Prepared:
    def __init__(self, statement: "Select[*tuple[Any, ...]] | Insert | Update | Delete | TextClause") -> None:
        self.statement = statement
        # An INSERT or UPDATE sets the columns that it is given, so there is one form for each set of names.
        self._forms: dict[tuple[str, ...], tuple[str, dict[str, object]]] = {}
        self._row: Any = None

    def run(self, connection: sqlite3.Connection, values: Mapping[str, object]) -> sqlite3.Cursor:
        if (names := tuple(values)) not in self._forms:
            compiled = self.statement.compile(dialect=_DIALECT, column_keys=list(names))
            self._forms[names] = compiled.string, dict(compiled.construct_params(dict(values)) or {})
            for name in names:
                del self._forms[names][1][name]
        sql, constants = self._forms[names]
        return connection.execute(sql, {**constants, **values})

    def rows(self, connection: sqlite3.Connection, values: Mapping[str, object]) -> list[Any]:
        cursor = self.run(connection, values)
        self._row = self._row or namedtuple("Row", [column[0] for column in cursor.description])
        return list(map(self._row._make, cursor))
