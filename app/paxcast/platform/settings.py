"""What the environment configures."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


def data_folder() -> Path:
    return user_data_path("paxcast", appauthor=False)


class Settings(BaseSettings):
    """Each field is read from `PAXCAST_` and its name in capitals."""

    model_config = SettingsConfigDict(env_prefix="PAXCAST_", env_ignore_empty=True)

    database_url: SecretStr = Field(default_factory=lambda: SecretStr(f"sqlite:///{data_folder() / 'paxcast.db'}"))
    admin_key: SecretStr | None = None
