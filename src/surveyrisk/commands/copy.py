"""`surveyrisk copy`: a copy a packaged YAML file to where the user can edit it."""

from pathlib import Path

from surveyrisk.config.copy import CopySettings
from surveyrisk.config.options import PACKAGED_CONFIG
from surveyrisk.errors import InputError, suggest_alternative


def run(settings: CopySettings) -> None:
    files = {f"{file.parent.name}/{file.stem}": file for file in PACKAGED_CONFIG.glob("*/*.yaml")}
    name = settings.file.removesuffix(".yaml")
    if name not in files:
        raise InputError(f"there is no packaged file '{name}'. {suggest_alternative(name, files)}")
    target = settings.output or Path("conf", f"{name}.yaml")
    if target.exists():
        raise InputError(f"{target} exists already. Change that file, or name another with output=.")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(files[name].read_bytes())
    print(f"Wrote {target}. Under ./conf it is used as {target.parent.name}={target.stem}.")
