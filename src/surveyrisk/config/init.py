"""Settings of `surveyrisk init`."""

from surveyrisk.config.command import Command


class InitSettings(Command):
    """It has no keys: the project is written in the working directory."""
