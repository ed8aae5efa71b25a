"""The metered model call: the only road to a model."""
