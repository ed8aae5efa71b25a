"""The HTTP API. Replies are fetched by the client, and pushed only to a `callback_url`."""

from channels.http.callbacks import NAME, open_callbacks
from channels.http.settings import HttpSettings
from core.messages.channel import ChannelKind

HAND_OVER = "/hand-over"
"""Exists only on the private port of a `moot chat` or `moot send` that runs the engine itself."""

channel = ChannelKind(NAME, open_callbacks, (HttpSettings,))
