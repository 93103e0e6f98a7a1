"""Settings as strict typed objects. Nothing here imports a numerical library, so a mistyped key fails fast.

The docstring under a field is that key's description in `--help` and in docs/reference/configuration.md.
"""
