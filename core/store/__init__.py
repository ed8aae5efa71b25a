"""The SQL store: the one place where the truth is kept."""

from core.store.database import Store
from core.store.prepared import Prepared
from core.store.transaction import Transaction

__all__ = ["Prepared", "Store", "Transaction"]
