"""Where the pages are served."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from rollmark.settings.section import Section


class WebSettings(Section):
    port: int = Field(8000, ge=0, le=65535)  # on loopback only; 0 picks a free one
    idle_minutes: int = Field(10, ge=1, le=720)  # until a login on the kiosk's own screen ends
    phones: bool = False  # also serve the lecturers' pages to the network, over TLS
    phone_address: str = "0.0.0.0"
    phone_port: int = Field(8443, ge=0, le=65535)
    hosts: tuple[str, ...] = ()  # DNS names of the kiosk, besides its host name and addresses
    certificate: Path | None = None  # unset: a self-signed one
    private_key: Path | None = None

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if self.private_key and not self.certificate:
            raise ValueError("private_key needs a certificate")
        return self
