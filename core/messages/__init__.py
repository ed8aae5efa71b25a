"""What people send, what Moot answers, and the stored roads between."""
