"""Settings of `surveyrisk ui`."""

from pydantic import Field

from surveyrisk.config.command import Command


class UiSettings(Command):
    name: str | None = None
    """The experiment, registered model or dataset whose runs to show. By default the one that was used last."""
    port: int = Field(5000, ge=1, le=65535)
    """The port on 127.0.0.1. If it is in use, the next free one is taken."""
    browser: bool = True
    """Whether to open the page in a browser."""
