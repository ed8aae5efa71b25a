"""Who is admitted, with which rights, and how often they may speak."""

from core.access.caller import Access, Caller

__all__ = ["Access", "Caller"]
