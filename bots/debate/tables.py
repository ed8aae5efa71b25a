"""A debate's id is its job's, and the job holds its plan, its owner and its state."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text

from core.store.tables import SERIAL, required

metadata = MetaData()

debates = Table(
    "debates",
    metadata,
    Column("id", Text, primary_key=True),
    required("phase", Integer),
    required("closing", Boolean),  # No further phase begins, and the floor takes no more messages.
)

messages = Table(
    "debate_messages",
    metadata,
    Column("id", SERIAL, primary_key=True),
    required("debate_id", Text),
    required("kind", Text),
    required("author", Text),
    required("round", Integer),
    required("phase", Text),
    required("content", Text),
    required("at", Double),
    Index("debate_messages_debate", "debate_id", "id"),
    sqlite_autoincrement=True,
)

votes = Table(
    "debate_votes",
    metadata,
    Column("debate_id", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    required("vote", Text),
)
