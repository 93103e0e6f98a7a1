"""Settings of `surveyrisk promote`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from surveyrisk.config.command import Command, RegisteredName, refuse_keys


class PromoteSettings(Command):
    name: RegisteredName = None
    version: int = Field(ge=1)
    """The registered version to move. An archived one may be restored."""
    stage: Annotated[
        Literal["Production", "Staging", "Archived"], BeforeValidator(lambda stage: str(stage).title())
    ] = "Production"
    """The stage to move it to."""
    pin: bool = True
    """Whether the new champion stays even if a later `train` or `compare` scores better."""

    def get_unused_keys(self) -> dict[str, str]:
        return {} if self.stage == "Production" else refuse_keys("pin", remedy="Only a champion is pinned.")
