"""A site's settings: `rollmark.toml` in its home folder, overridden by `ROLLMARK_*` variables."""

import os
import tomllib
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from rollmark.atomic import replacing
from rollmark.errors import InputError
from rollmark.settings.backup import BackupSettings
from rollmark.settings.devices import DeviceSettings
from rollmark.settings.door import DoorSettings, FaceSettings
from rollmark.settings.site import PrivacySettings, SiteSettings
from rollmark.settings.sync import SyncSettings
from rollmark.settings.web import WebSettings

FILE_NAME = "rollmark.toml"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ROLLMARK_", env_nested_delimiter="__", extra="forbid", frozen=True
    )

    home: Path
    key_file: Path | None = None
    site: SiteSettings = Field(default_factory=SiteSettings)
    door: DoorSettings = Field(default_factory=DoorSettings)
    face: FaceSettings = Field(default_factory=FaceSettings)
    devices: DeviceSettings = Field(default_factory=DeviceSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    privacy: PrivacySettings = Field(default_factory=PrivacySettings)
    sync: SyncSettings = Field(default_factory=SyncSettings)
    backup: BackupSettings = Field(default_factory=BackupSettings)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(home: Path | None = None) -> Settings:
    """The settings of the site in `home`; by default `ROLLMARK_HOME`, or the user's data folder."""
    home = home or Path(os.environ.get("ROLLMARK_HOME") or user_data_path("rollmark"))
    return _parse(home, _text(home))


def change_settings(home: Path, changes: dict[str, dict[str, Any]]) -> Settings:
    """Writes `{table: {name: value}}` into the file, keeping its comments, if all is valid."""
    import tomlkit

    _parse(home, text := _text(home))  # a fault that the file already has is named as usual
    document = tomlkit.parse(text)
    for table, values in changes.items():
        document.setdefault(table, {}).update(values)
    text = tomlkit.dumps(document)
    settings = _parse(home, text)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(home / FILE_NAME, private=True) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return settings


def overriding_variables() -> dict[str, str]:
    """For each setting that the environment decides, by dotted name, the variable that does."""
    given = {name.upper(): name for name in os.environ}
    found = {}
    for table, values in EnvSettingsSource(Settings)().items():
        for name in values if isinstance(values, dict) else ():
            whole_table = f"ROLLMARK_{table.upper()}"
            found[f"{table}.{name}"] = given.get(f"{whole_table}__{name.upper()}", whole_table)
    return found


def _text(home: Path) -> str:
    file = home / FILE_NAME
    try:
        return file.read_text(encoding="utf-8-sig") if file.exists() else ""
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{file} cannot be read: {error}.") from error


def _parse(home: Path, text: str) -> Settings:
    try:
        settings = Settings(**{**tomllib.loads(text), "home": home})
    except (tomllib.TOMLDecodeError, SettingsError) as error:
        raise InputError(f"{home / FILE_NAME}: {error}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        problem = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        name = ".".join(map(str, first["loc"]))
        raise InputError(f"{home / FILE_NAME}, {name}: {problem}.") from None
    # The folder that was asked for, even while ROLLMARK_HOME names another.
    return settings.model_copy(update={"home": home})
