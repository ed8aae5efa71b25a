"""The ordered log of what happened, and the hooks that it feeds."""
