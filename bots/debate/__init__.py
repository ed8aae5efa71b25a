"""Debates, and the counting of votes."""

from bots.debate import consensus_operations, operations
from bots.debate.declaration import bot

__all__ = ["bot", "consensus_operations", "operations"]
