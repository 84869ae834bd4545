"""What the environment configures."""

import os
from pathlib import Path

from pydantic import SecretStr


def data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("paxcast", appauthor=False)


class Settings:
    """A variable that is empty counts as unset."""

    def __init__(self) -> None:
        url, key = os.environ.get("PAXCAST_DATABASE_URL"), os.environ.get("PAXCAST_ADMIN_KEY")
        self.database_url = SecretStr(url or f"sqlite:///{data_folder() / 'paxcast.db'}")
        self.admin_key = SecretStr(key) if key else None
