import pytest

from tests.conftest import new_database


@pytest.fixture
def database_url(migrated_url, tmp_path):
    """An empty store, in place of the trained one."""
    with new_database(tmp_path, like=migrated_url) as url:
        yield url
