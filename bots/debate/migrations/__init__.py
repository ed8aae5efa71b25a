"""The history of the debate tables. A migration that has been released never changes."""
