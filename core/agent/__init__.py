"""The one agent loop, the roles that it plays, and delegation between them."""
