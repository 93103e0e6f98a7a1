"""`surveyrisk promote`: move a registered version between stages."""

from surveyrisk.config.promote import PromoteSettings
from surveyrisk.tracking.catalog import resolve_model_name
from surveyrisk.tracking.links import format_link, get_model_page
from surveyrisk.tracking.location import require_store
from surveyrisk.tracking.worker import call_store


def run(settings: PromoteSettings) -> None:
    require_store()
    name = resolve_model_name(settings.name)
    lines = call_store("registry:promote_version", name, str(settings.version), settings.stage, settings.pin)
    print(*lines, f"Registry: {format_link(get_model_page(name))}", sep="\n")
