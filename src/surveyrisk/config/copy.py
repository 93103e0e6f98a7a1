"""Settings of `surveyrisk copy`."""

from pathlib import Path

from surveyrisk.config.command import Command


class CopySettings(Command):
    output: Path | None = None
    """The file to write. By default conf/GROUP/NAME.yaml."""
    file: str
    """The packaged file, as GROUP/NAME, such as `dataset/dhs_measles` or `model/lgb`."""
