"""The first tables."""

from alembic.operations import Operations
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text

SERIAL = BigInteger().with_variant(Integer, "sqlite")


def upgrade(op: Operations) -> None:
    op.create_table(
        "debates",
        Column("id", Text, primary_key=True),
        Column("phase", Integer, nullable=False),
        Column("closing", Boolean, nullable=False),
    )

    op.create_table(
        "debate_messages",
        Column("id", SERIAL, primary_key=True),
        Column("debate_id", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("round", Integer, nullable=False),
        Column("phase", Text, nullable=False),
        Column("content", Text, nullable=False),
        Column("at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("debate_messages_debate", "debate_messages", ["debate_id", "id"])

    op.create_table(
        "debate_votes",
        Column("debate_id", Text, primary_key=True),
        Column("person", Text, primary_key=True),
        Column("vote", Text, nullable=False),
    )
