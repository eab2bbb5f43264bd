import pytest

from simulacra_site.schema.releases import this_release
from simulacra_site.workspace import Workspace
from tests.backup.known import SAMPLES


@pytest.fixture
def sample():
    return SAMPLES / f"{this_release()}.zip"


@pytest.fixture
def workspace(settings, tmp_path):
    """Its files are this test's own. With `settings` in use, a restored secret key ends with the test too."""
    settings.WORKSPACE = Workspace(tmp_path / "home", settings.WORKSPACE.cache)
    settings.WORKSPACE.logs.mkdir(parents=True)
    return settings.WORKSPACE
