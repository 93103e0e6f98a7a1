"""Hydra plugins that make it find and load files as `config.options` does."""

import re

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf

from surveyrisk.config.options import get_search_path, list_options, load_option, read_option_text

SHARED_GROUPS = (
    "model",
    "search",
    "validation",
    "impute",
    "prepare",
    "select",
    "features",
    "balance",
    "scorecard",
)
"""The groups that are also loaded without Hydra: for ensemble members, studies and the Python API."""
PACKAGE_DIRECTIVE = re.compile(r"^#\s*@package\s", re.MULTILINE)


class OptionSource(ConfigSource):
    """Serves the options of `SHARED_GROUPS` through `load_option`, so that they mean the same everywhere."""

    @staticmethod
    def scheme() -> str:
        return "surveyrisk"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path in SHARED_GROUPS

    def is_config(self, config_path: str) -> bool:
        group, name = _split_config_path(config_path)
        if group not in SHARED_GROUPS or name not in list_options(group):
            return False
        # A file with this directive sets keys outside its group, which only Hydra can compose.
        return not PACKAGE_DIRECTIVE.search(read_option_text(group, name))

    def load_config(self, config_path: str) -> ConfigResult:
        config = OmegaConf.create(load_option(*_split_config_path(config_path)))
        return ConfigResult(self.provider, self.full_path(), config, header={"package": None})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return []  # Hydra's file sources list the same options.


class UserSearchPath(SearchPathPlugin):
    """Puts the user's directories first. Hydra's own --config-dir is last, so packaged files would shadow it."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for directory in reversed(get_search_path()):
            search_path.prepend("surveyrisk", f"file://{directory}")
        search_path.prepend("surveyrisk", f"{OptionSource.scheme()}://options")


def register_plugins() -> None:
    """Register both plugins with Hydra. Repeated calls have no further effect."""
    for plugin in (OptionSource, UserSearchPath):
        Plugins.instance().register(plugin)


def _split_config_path(config_path: str) -> tuple[str, str]:
    """Return the group and the option of a path such as `model/lgb`."""
    group, _, name = config_path.removesuffix(".yaml").rpartition("/")
    return group, name
