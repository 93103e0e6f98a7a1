"""A module per command: the only place where the parts meet."""
