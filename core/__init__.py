"""The engine and its mechanisms. Nothing here names a platform or a bot."""
