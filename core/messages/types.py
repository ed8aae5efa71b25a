"""The one inbound type and the one outbound type."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol, runtime_checkable
from urllib.parse import unquote

from core.files import File


@dataclass(frozen=True)
class Conversation:
    channel: str
    chat: str
    thread: str = ""

    @cached_property
    def key(self) -> str:
        parts = (self.channel, self.chat, self.thread) if self.thread else (self.channel, self.chat)
        return ":".join(part.replace("%", "%25").replace(":", "%3A") for part in parts)

    @classmethod
    def parse(cls, key: str) -> "Conversation":
        return cls(*map(unquote, key.split(":")))


@dataclass(frozen=True)
class EarlierMessage:
    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True)
class Inbound:
    id: str
    """The platform's own id for the message, unique within its channel."""
    conversation: Conversation
    person: str
    text: str
    name: str = ""
    private: bool = True
    language: str | None = None
    earlier: tuple[EarlierMessage, ...] = ()
    """What was said before Moot joined. It seeds a conversation that has no history."""
    profile: str | None = None
    """What the front end knows of the person, as JSON. It reaches the prompt as data."""


@dataclass(frozen=True)
class Button:
    """Pressing it sends `command` as a message from whoever pressed, so their rights are checked as usual."""

    label: str
    command: str


@dataclass(frozen=True)
class Reply:
    text: str
    """Markdown."""
    buttons: tuple[Button, ...] = ()
    files: tuple[File, ...] = ()
    slot: str | None = None
    """A job's replies with the same slot are versions of one message, such as its progress."""


@runtime_checkable
class Presentable(Protocol):
    """A result that knows how to read in chat."""

    def present(self) -> Reply | str | None: ...


def present(result: object) -> Reply | None:
    """The reply that shows an operation's or a job's result, if it has anything to show."""
    shown = result.present() if isinstance(result, Presentable) else result
    if isinstance(shown, Reply) or shown is None:
        return shown
    return Reply(str(shown))
