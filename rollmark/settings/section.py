"""The base of every table in `rollmark.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A misspelt setting is an error: ignored, it would silently leave the default in force."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
