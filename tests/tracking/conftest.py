import pytest

from surveyrisk.tracking.store import connect_store


@pytest.fixture
def client(surveyrisk):
    """Return MLflow's client of a new store in the test's directory."""
    return connect_store()
