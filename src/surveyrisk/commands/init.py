"""`surveyrisk init`: a DVC project in the working directory. No existing file is changed."""

import shutil
import subprocess
from pathlib import Path

from surveyrisk.config.init import InitSettings
from surveyrisk.errors import InputError

TEMPLATE_DIRECTORY = Path(__file__).with_name("project_template")
TEMPLATE_SUFFIX = ".template"
"""Without it, git and DVC would apply the templates to this package's own repository."""
ROOT_IGNORE_FILE, DVC_CONFIG_FILE = Path(".gitignore"), Path(".dvc/config")
PRIVATE_DIRECTORIES = ("outputs", "prepared", "mlruns", ".surveyrisk")
NEXT_STEPS = """
Next: `dvc repro` trains on a packaged survey, and `dvc metrics show` prints the scores.
For your own file: put it in data/, run `dvc add data/FILE`, fill in conf/dataset/my_survey.yaml, and select it in
params.yaml."""


def run(settings: InitSettings) -> None:
    files, notes = _read_templates(), []
    if not shutil.which("git"):
        files[DVC_CONFIG_FILE] = files[DVC_CONFIG_FILE].replace("[core]\n", "[core]\n    no_scm = true\n")
        notes.append(
            "git is not installed, so `dvc exp` and `dvc metrics diff` do not work. To use them, install it, then "
            "run `git init` and `dvc config --unset core.no_scm`."
        )
    elif _run_git("rev-parse", "--git-dir").returncode:
        if (process := _run_git("init")).returncode:
            raise InputError(f"`git init` failed: {' '.join(process.stderr.split())}")
        print("Created a git repository, which DVC uses for experiments and comparisons.")
    if _list_missing_rules(ROOT_IGNORE_FILE, files[ROOT_IGNORE_FILE]):
        files |= {Path(name, ".gitignore"): "*\n!/.gitignore\n" for name in PRIVATE_DIRECTORIES}
    for path, text in files.items():
        if path.exists(follow_symlinks=False):
            print(f"Kept  {path}, which exists already.")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", newline="\n")
            print(f"Wrote {path}")
        if path.name == ".gitignore" and (rules := _list_missing_rules(path, text)):
            notes.append(f"to keep people's rows out of git, add these lines to {path}: {' '.join(rules)}")
    print(*(f"note: {note}" for note in notes), NEXT_STEPS, sep="\n")


def _read_templates() -> dict[Path, str]:
    """Return the text of each of a project's files, by its path in the project."""
    return {
        file.relative_to(TEMPLATE_DIRECTORY).with_suffix(""): file.read_text(encoding="utf-8")
        for file in sorted(TEMPLATE_DIRECTORY.rglob(f"*{TEMPLATE_SUFFIX}"))
    }


def _list_missing_rules(ignore_file: Path, template: str) -> list[str]:
    """Return the rules of `template` that `ignore_file` lacks; none if that file does not exist yet."""
    if not ignore_file.is_file():
        return []
    existing_rules = ignore_file.read_text(encoding="utf-8", errors="replace").splitlines()
    return [rule for rule in template.splitlines() if not rule.startswith("#") and rule not in existing_rules]


def _run_git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *arguments], capture_output=True, check=False, errors="replace")
