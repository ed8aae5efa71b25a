"""The first tables."""

from alembic.operations import Operations
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text

SERIAL = BigInteger().with_variant(Integer, "sqlite")


def upgrade(op: Operations) -> None:
    op.create_table(
        "jobs",
        Column("seq", SERIAL, primary_key=True),
        Column("id", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("version", Integer, nullable=False),
        Column("title", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("owner", Text, nullable=False),
        Column("conversation", Text, nullable=False),
        Column("caller", Text, nullable=False),
        Column("input", Text, nullable=False),
        Column("mode", Text, nullable=False),
        Column("message_key", Text),
        Column("parent_id", Text),
        Column("root_id", Text, nullable=False),
        Column("cause_id", Text, nullable=False),
        Column("follows_id", Text),
        Column("awaiting", Text),
        Column("lease", Integer, nullable=False),
        Column("crashes", Integer, nullable=False),
        Column("deadline", Double),
        Column("result", Text),
        Column("error", Text),
        Column("created_at", Double, nullable=False),
        Column("heartbeat_at", Double),
        Column("ended_at", Double),
    )
    op.create_index("jobs_cause", "jobs", ["cause_id"])
    op.create_index("jobs_conversation", "jobs", ["conversation", "seq"])
    op.create_index("jobs_id", "jobs", ["id"], unique=True)
    op.create_index("jobs_message_key", "jobs", ["message_key"], unique=True)
    op.create_index("jobs_owner", "jobs", ["owner", "seq"])
    op.create_index("jobs_root", "jobs", ["root_id"])
    op.create_index("jobs_status", "jobs", ["status"])

    op.create_table(
        "steps",
        Column("job_id", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("result", Text, nullable=False),
        Column("at", Double, nullable=False),
    )

    op.create_table(
        "outbox",
        Column("id", SERIAL, primary_key=True),
        Column("conversation", Text, nullable=False),
        Column("destination", Text),
        Column("job_id", Text),
        Column("cause_id", Text),
        Column("slot", Text),
        Column("reply", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("parts_sent", Integer, nullable=False),
        Column("receipt", Text),
        Column("error", Text),
        Column("at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("outbox_cause", "outbox", ["cause_id"])
    op.create_index("outbox_conversation", "outbox", ["conversation", "id"])
    op.create_index("outbox_job", "outbox", ["job_id"])
    op.create_index("outbox_status", "outbox", ["status", "destination"])

    op.create_table(
        "conversations",
        Column("key", Text, primary_key=True),
        Column("model", Text),
        Column("history_after", BigInteger, nullable=False),
    )

    op.create_table(
        "history",
        Column("id", SERIAL, primary_key=True),
        Column("conversation", Text, nullable=False),
        Column("person", Text, nullable=False),
        Column("messages", Text, nullable=False),
        Column("at", Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("history_conversation", "history", ["conversation", "id"])

    op.create_table(
        "events",
        Column("id", SERIAL, primary_key=True),
        Column("type", Text, nullable=False),
        Column("person", Text),
        Column("conversation", Text),
        Column("job_id", Text),
        Column("data", Text, nullable=False),
        Column("at", Double, nullable=False),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "usage",
        Column("id", SERIAL, primary_key=True),
        Column("person", Text, nullable=False),
        Column("job_id", Text, nullable=False),
        Column("root_id", Text, nullable=False),
        Column("seat", Text, nullable=False),
        Column("model", Text, nullable=False),
        Column("input_tokens", BigInteger, nullable=False),
        Column("output_tokens", BigInteger, nullable=False),
        Column("estimated", Boolean, nullable=False),
        Column("usd", Double),
        Column("at", Double, nullable=False),
    )
    op.create_index("usage_at", "usage", ["at"])
    op.create_index("usage_root", "usage", ["root_id"])

    op.create_table(
        "spending",
        Column("account", Text, primary_key=True),
        Column("tokens", BigInteger, nullable=False),
        Column("usd", Double, nullable=False),
    )

    op.create_table(
        "reservations",
        Column("id", Text, primary_key=True),
        Column("person", Text, nullable=False),
        Column("job_id", Text, nullable=False),
        Column("root_id", Text, nullable=False),
        Column("seat", Text, nullable=False),
        Column("model", Text, nullable=False),
        Column("input_tokens", BigInteger, nullable=False),
        Column("output_tokens", BigInteger, nullable=False),
        Column("usd", Double),
        Column("at", Double, nullable=False),
    )

    op.create_table(
        "members",
        Column("person", Text, primary_key=True),
        Column("access", Text, nullable=False),
        Column("added_by", Text, nullable=False),
        Column("at", Double, nullable=False),
    )

    op.create_table(
        "pairings",
        Column("person", Text, primary_key=True),
        Column("code", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("conversation", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("told_at", Double, nullable=False),
    )

    op.create_table(
        "tokens",
        Column("digest", Text, primary_key=True),
        Column("id", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("revoked_at", Double),
    )

    op.create_table(
        "marks",
        Column("name", Text, primary_key=True),
        Column("value", BigInteger, nullable=False),
    )
