"""The text of `--help`."""

from textwrap import fill
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from surveyrisk.cli.keys import Key

USAGE = "surveyrisk COMMAND [key=value ...] [-m] [--config FILE] [--config-dir DIR] [--cfg job] [--help]"
OPTIONS = {
    "-m, --multirun": "run a job for each combination of values, written as `key=a,b` or `key=range(0,5)`",
    "--config FILE": "start from a run's config.yaml, or from `runs:/ID`, instead of the defaults",
    "--config-dir DIR": "add a directory of your own YAML files",
    "--cfg job, --show": "print every setting and exit; `--package KEY` prints only that key",
}
COMMANDS = {
    "describe": "estimate weighted prevalence, and tabulate the study population (Table 1)",
    "train": "cross-validate one model, fit it on all rows, log and register it",
    "compare": "cross-validate several models, or a study, on the same folds and register the best",
    "predict": "add a risk to each row of a file",
    "evaluate": "score a saved model on another labelled dataset",
    "recalibrate": "update a saved model's intercept and slope on a new survey, and register it",
    "promote": "move a registered version between stages",
    "target": "rank areas vaccine by vaccine, with outbreak reports as evidence",
    "ui": "open MLflow on the comparison page",
    "copy": "copy a packaged YAML file into ./conf, to edit it",
    "init": "start a DVC project in the working directory, changing no existing file",
}
LINE_WIDTH = 120
DESCRIPTION_COLUMN = 40


def format_help(command: str | None) -> str:
    """Return the help of `command`, with all its keys, or the list of commands if it is None."""
    lines = [f"usage: {USAGE}\n"]
    if command is None:
        lines += [f"  {name:<13}{summary}" for name, summary in COMMANDS.items()]
        return "\n".join([*lines, "\n`surveyrisk COMMAND --help` lists a command's keys."])
    from surveyrisk.cli.keys import (
        list_command_keys,  # Imports Pydantic.
        list_group_sections,  # Imports Pydantic.
    )

    keys = list_command_keys(command)
    lines += [f"{command}: {COMMANDS[command]}.\n", *map(_format_key, keys)]
    # The datasets' sections are the longest, so they are last.
    groups = sorted((key.name for key in keys if key.options), key=lambda group: group == "dataset")
    for group in groups:
        for section in list_group_sections(command, group):
            lines += [f"\n{section.title}:", *map(_format_key, section.keys)]
    lines += [
        "\nEach key is shown with its default. ??? marks one that you or the chosen option must set.",
        *(f"  {option:<20}{summary}" for option, summary in OPTIONS.items()),
    ]
    return "\n".join(lines)


def _format_key(key: Key) -> str:
    """Return `key=default`, or a group's options, with the description in a second column."""
    from surveyrisk.cli.keys import format_value, list_choices

    value = " | ".join(key.options) or format_value(key.default)
    usage = f"{key.name}.*" if key.has_children else f"{key.name}={value}"
    usage = fill(usage, LINE_WIDTH, initial_indent="  ", subsequent_indent="      ")
    choices = list_choices(key.field.annotation) if key.field else []
    text = f"{key.description} One of: {' | '.join(choices)}" if len(choices) > 1 else key.description
    indent = " " * DESCRIPTION_COLUMN
    description = fill(
        text, LINE_WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    if len(usage) + 2 > DESCRIPTION_COLUMN:
        return f"{usage}\n{description}"
    return usage + description[len(usage) :]
