"""Settings that every kind of dataset has."""

from pathlib import Path

from surveyrisk.config.strict import StrictSettings


class Dataset(StrictSettings):
    name: str | None = None
    """The name of the dataset and of its registered model. By default the file's stem."""
    public: bool = False
    """Whether a model that keeps training rows may be uploaded to a tracking server."""
    boundaries: Path | None = None
    """The areas' boundaries (.geojson, .shp or .zip), for the maps of `train`, `compare` and `evaluate`."""
    prepared: Path | None = None
    """The output of DVC's prepare stage, a cache that is read instead of the raw files."""
    validation: str = "clusters"
    """The cross-validation option to use when the command has no `validation=`."""
    allow: list[str] = []
    """Predictors to keep although the leakage check finds that they almost determine the outcome."""
