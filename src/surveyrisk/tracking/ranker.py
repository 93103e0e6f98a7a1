"""The ranker of outbreak reports in MLflow."""

from pathlib import Path

from surveyrisk.targeting.ranking.ranker import Ranker
from surveyrisk.targeting.ranking.storage import load_ranker
from surveyrisk.tracking.location import is_server, require_store
from surveyrisk.tracking.lookup import download_artifact
from surveyrisk.tracking.runs import Run


def log_ranker(run: Run, directory: Path, is_public: bool) -> str | None:
    """Upload the ranker and return its URI. It holds the reports' words, so only a public one goes to a server."""
    if is_server() and not is_public:
        return None
    run.log_artifact(directory)
    return f"runs:/{run.id}/{directory.name}"


def resolve_ranker(uri: str) -> Ranker:
    """Return the ranker in a directory, or at runs:/ID/ranker."""
    if not uri.startswith("runs:/"):
        return load_ranker(Path(uri).expanduser())
    require_store()
    with download_artifact(uri) as directory:
        return load_ranker(directory)
