"""What a function that reads or writes the store is given."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection, Executable, Row

AnyRow: TypeAlias = "Row[*tuple[Any, ...]]"


class Transaction:
    """All or nothing. Functions that take one are synchronous and short, and touch nothing but the store."""

    def __init__(self, connection: Connection, now: float) -> None:
        self.connection = connection
        self.now = now
        self.announcements: list[tuple[Hashable, object]] = []

    def execute(self, statement: Executable, /, **values: object) -> int:
        """Run the statement and return the number of rows that it changed."""
        return self.connection.execute(statement, values).rowcount

    def execute_many(self, statement: Executable, rows: Sequence[Mapping[str, object]]) -> None:
        self.connection.execute(statement, rows)

    def all(self, statement: Executable, /, **values: object) -> Sequence[AnyRow]:
        return self.connection.execute(statement, values).all()

    def first(self, statement: Executable, /, **values: object) -> "AnyRow | None":
        return self.connection.execute(statement, values).first()

    def scalar(self, statement: Executable, /, **values: object) -> Any:
        return self.connection.execute(statement, values).scalar()

    def announce(self, topic: Hashable, item: object) -> None:
        """Publish on the bus once this transaction is durable, and not at all if it is not."""
        self.announcements.append((topic, item))
