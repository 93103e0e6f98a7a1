"""MLflow's git tags for the working directory.

MLflow's own lookup describes the repository of the installed script, not the project, and goes through GitPython,
which refuses the git of current Linux distributions. So this module asks git itself.
"""

import re
import subprocess

STATUS_COMMAND = (
    "git",
    "--no-optional-locks",
    "status",
    "--porcelain=v2",
    "--branch",
    "--untracked-files=no",
)


def get_git_tags() -> dict[str, str]:
    """Return the commit, and whether a tracked file differs from it; nothing without git, a repository or a commit."""
    try:
        status = subprocess.run(STATUS_COMMAND, capture_output=True, check=False, errors="replace").stdout
    except FileNotFoundError:
        return {}
    if not (commit := re.search(r"^# branch\.oid (\w+)", status, re.MULTILINE)):
        return {}
    is_dirty = any(not line.startswith("#") for line in status.splitlines())
    return {"mlflow.source.git.commit": commit[1], "mlflow.source.git.dirty": str(is_dirty).lower()}
