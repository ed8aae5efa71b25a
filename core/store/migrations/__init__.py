"""The history of the core's tables. A migration that has been released never changes."""
