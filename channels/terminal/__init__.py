"""The terminal. It is a client of the HTTP API, whether the engine runs in this process or in another."""
