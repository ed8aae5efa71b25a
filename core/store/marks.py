"""Named numbers: how far a reader has come, or that something has been said once."""

from sqlalchemy import delete, insert, select

from core.store.tables import marks
from core.store.transaction import Transaction


def get(tx: Transaction, name: str) -> int | None:
    value: int | None = tx.scalar(select(marks.c.value).where(marks.c.name == name))
    return value


def put(tx: Transaction, name: str, value: int | None) -> None:
    tx.execute(delete(marks).where(marks.c.name == name))
    if value is not None:
        tx.execute(insert(marks), name=name, value=value)
