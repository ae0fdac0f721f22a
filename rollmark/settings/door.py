"""How the door decides, and with which models."""

from typing import Literal

from pydantic import Field

from rollmark.settings.section import Section

Mode = Literal["both", "face", "signature", "none"]
PixelRange = Literal["-1..1", "0..255"]


class DoorSettings(Section):
    mode: Mode = "both"  # the biometrics that this site uses; "none" leaves cards and PINs
    require_id: bool = False  # a card or student number first, so that every check is one-to-one
    false_accept_rate: float = Field(0.005, ge=1e-6, le=0.05)
    min_confidence: float = Field(0.7, ge=0.5, lt=1)
    liveness: bool = True
    cue: bool = True  # without it, a recorded video of the student passes as a live face

    @property
    def uses_face(self) -> bool:
        return self.mode in ("both", "face")

    @property
    def uses_signature(self) -> bool:
        return self.mode in ("both", "signature")


class FaceSettings(Section):
    detector: Literal["haar", "cnn"] = "haar"
    embedder: str = "cnn"  # "cnn", "cnn-exact", "lbph", a folder or a hub id
    pixels: PixelRange | None = None  # the values that a folder's or a hub's embedder takes
