"""Every reply is stored first. It is then pushed to its destination, or fetched by the person's client."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import ColumnElement, bindparam, func, insert, select, update

from core.bus import Changed
from core.codec import adapter, encode
from core.messages.types import Conversation, Reply
from core.store import Prepared, Transaction
from core.store.tables import outbox
from core.store.transaction import AnyRow

TOPIC = "outbox"

_INSERT = Prepared(insert(outbox))
_OF_JOB = Prepared(
    select(outbox).where((outbox.c.job_id == bindparam("job")) | (outbox.c.cause_id == bindparam("job")))
)


class Status(StrEnum):
    PENDING = "pending"
    SENT = "sent"
    MISSED = "missed"


@dataclass(frozen=True)
class Posted:
    id: int
    conversation: str
    job_id: str | None
    cause_id: str | None
    reply: Reply
    at: float
    parts_sent: int


def post(
    tx: Transaction,
    conversation: Conversation,
    reply: Reply,
    *,
    deliver_to: Conversation | None,
    job_id: str | None = None,
    cause_id: str | None = None,
) -> None:
    tx.execute(
        _INSERT,
        conversation=conversation.key,
        destination=deliver_to and deliver_to.key,
        job_id=job_id,
        cause_id=cause_id,
        slot=reply.slot,
        reply=encode(reply),
        status=Status.PENDING if deliver_to else Status.SENT,
        parts_sent=0,
        at=tx.now,
    )
    tx.announce(conversation, Changed())
    if deliver_to:
        tx.announce(TOPIC, deliver_to)


def notify(tx: Transaction, conversation: Conversation, reply: Reply) -> None:
    """Push a reply that belongs to no job."""
    post(tx, conversation, reply, deliver_to=conversation)


def last_id(tx: Transaction) -> int:
    return int(tx.scalar(select(func.max(outbox.c.id))) or 0)


def of_job(tx: Transaction, job_id: str) -> list[Posted]:
    """What the job said, and what was said by the jobs that it set going."""
    return sorted(map(_posted, tx.all(_OF_JOB, job=job_id)), key=lambda posted: posted.id)


def after(tx: Transaction, reply_id: int, conversations: Collection[str], causes: Collection[str]) -> list[Posted]:
    wanted = outbox.c.conversation.in_(conversations) | outbox.c.cause_id.in_(causes)
    return _select(tx, outbox.c.id > reply_id, wanted)


def destinations(tx: Transaction) -> list[Conversation]:
    rows = tx.all(select(outbox.c.destination).where(outbox.c.status == Status.PENDING).distinct())
    return [Conversation.parse(row.destination) for row in rows]


def pending(tx: Transaction, destination: Conversation) -> list[Posted]:
    return _select(tx, outbox.c.status == Status.PENDING, outbox.c.destination == destination.key)


def receipt_for_slot(tx: Transaction, destination: Conversation, posted: Posted) -> str | None:
    """The platform's id of the message that this reply is a new version of."""
    same = (
        outbox.c.job_id == posted.job_id,
        outbox.c.slot == posted.reply.slot,
        outbox.c.destination == destination.key,
    )
    query = select(outbox.c.receipt).where(*same, outbox.c.receipt.is_not(None)).order_by(outbox.c.id.desc()).limit(1)
    receipt: str | None = tx.scalar(query)
    return receipt


def record_part(tx: Transaction, reply_id: int, parts_sent: int, receipt: str | None, *, last: bool) -> None:
    status = Status.SENT if last else Status.PENDING
    first_receipt = func.coalesce(outbox.c.receipt, receipt)
    tx.execute(
        update(outbox)
        .where(outbox.c.id == reply_id)
        .values(parts_sent=parts_sent, receipt=first_receipt, status=status)
    )


def give_up(tx: Transaction, reply_id: int, reason: str) -> None:
    tx.execute(update(outbox).where(outbox.c.id == reply_id).values(status=Status.MISSED, error=reason))


def summarise(tx: Transaction, backlog: list[Posted], destination: Conversation, summary: Reply) -> None:
    """Set the backlog aside as missed, and send one summary in its stead."""
    for posted in backlog:
        give_up(tx, posted.id, "Too old to send unasked.")
    post(tx, Conversation.parse(backlog[0].conversation), summary, deliver_to=destination)


def take_missed(tx: Transaction, conversation: Conversation, limit: int) -> tuple[list[Reply], int]:
    """The oldest replies that never arrived, now counted as sent, and how many more there are."""
    missed = _select(tx, outbox.c.status == Status.MISSED, outbox.c.conversation == conversation.key)
    taken = missed[:limit]
    tx.execute(update(outbox).where(outbox.c.id.in_([posted.id for posted in taken])).values(status=Status.SENT))
    return [posted.reply for posted in taken], len(missed) - len(taken)


def count(tx: Transaction, status: Status) -> int:
    return int(tx.scalar(select(func.count()).where(outbox.c.status == status)))


def _select(tx: Transaction, *conditions: ColumnElement[bool]) -> list[Posted]:
    return [_posted(row) for row in tx.all(select(outbox).where(*conditions).order_by("id"))]


def _posted(row: AnyRow) -> Posted:
    reply = adapter(Reply).validate_json(row.reply)
    return Posted(row.id, row.conversation, row.job_id, row.cause_id, reply, row.at, row.parts_sent)
