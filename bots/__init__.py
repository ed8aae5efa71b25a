"""One folder a bot. Each exports `bot`, and uses another only by calling its operations."""
