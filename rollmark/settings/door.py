"""How the door decides, and with which models."""

from typing import Literal

from pydantic import Field

from rollmark.settings.section import Section

Mode = Literal["both", "spot", "face", "signature", "none"]
Biometric = Literal["face", "signature"]
PixelRange = Literal["-1..1", "0..255"]

# What each mode may ask of a student. In "spot", most are asked for less.
BIOMETRICS: dict[Mode, tuple[Biometric, ...]] = {
    "both": ("face", "signature"),
    "spot": ("face", "signature"),
    "face": ("face",),
    "signature": ("signature",),
    "none": (),
}


class DoorSettings(Section):
    mode: Mode = "both"  # unless a course chooses; a biometric that it leaves out is off for all
    require_id: bool = False  # a card or student number first, so that every check is one-to-one
    false_accept_rate: float = Field(0.005, ge=1e-6, le=0.05)
    min_confidence: float = Field(0.7, ge=0.5, lt=1)
    liveness: bool = True
    cue: bool = True  # without it, a recorded video of the student passes as a live face

    @property
    def uses_face(self) -> bool:
        return "face" in BIOMETRICS[self.mode]

    @property
    def uses_signature(self) -> bool:
        return "signature" in BIOMETRICS[self.mode]

    @property
    def allowed_modes(self) -> list[Mode]:
        """Those that a course or a lecture may choose."""
        return [mode for mode, used in BIOMETRICS.items() if {*used} <= {*BIOMETRICS[self.mode]}]


class FaceSettings(Section):
    detector: Literal["haar", "cnn"] = "haar"
    embedder: str = "cnn"  # "cnn", "cnn-exact", "lbph", a folder or a hub id
    pixels: PixelRange | None = None  # the values that a folder's or a hub's embedder takes
