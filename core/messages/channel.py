"""What a channel is: translation and transport, with its limits declared as data."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from core.errors import MootError
from core.messages.types import Conversation, Inbound, Reply
from core.settings import Section, Settings


@dataclass(frozen=True)
class Capabilities:
    max_length: int | None = None
    """The longest message, in UTF-16 units."""
    buttons: bool = False
    edits: bool = False
    seconds_between_messages: float = 0
    read_by_people: bool = True
    """People are spared a flood of old replies; a program gets them all."""


@dataclass(frozen=True)
class Part:
    """One platform message: a reply, or a piece of one that already fits."""

    key: str
    """The same on every try, for platforms that can deduplicate."""
    to: Conversation
    reply: Reply
    job_id: str | None
    cause_id: str | None
    replaces: str | None = None
    """The receipt of the message to edit."""
    plain: bool = False
    """Send the text without formatting."""


class MarkupRefused(MootError):
    """The platform did not accept the formatting."""


class Undeliverable(MootError):
    """The platform will never take this message: the chat is gone, or Moot is blocked."""


class Channel(Protocol):
    @property
    def capabilities(self) -> Capabilities: ...

    async def send(self, part: Part) -> str | None:
        """Send it and return the platform's id for it. Raise `CommunicationError` to be called again later."""

    async def close(self) -> None: ...


Receive = Callable[[Inbound], Awaitable[None]]


@runtime_checkable
class Listening(Protocol):
    """A channel that also brings messages in."""

    async def listen(self, receive: Receive, connected: Callable[[], None]) -> None:
        """Pass messages on until cancelled. Acknowledge each to the platform only after `receive` has returned."""


@dataclass(frozen=True)
class ChannelKind:
    """What a module of `channels` exports as `channel`."""

    name: str
    open: Callable[[Settings], Channel | None]
    """Returns None when the channel is not configured."""
    sections: tuple[type[Section], ...] = ()
