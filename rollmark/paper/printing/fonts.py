"""Finds installed fonts that between them can print every name."""

import subprocess
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from rollmark.errors import InputError

FAMILY = "Noto Sans"
INSTALL = "On Debian: sudo apt-get install fontconfig fonts-noto-core fonts-noto-cjk"
_FORMAT = "%{file}\t%{index}\t%{color}\t%{charset}\n"


@dataclass(frozen=True, slots=True)
class Font:
    file: Path
    index: int  # within a collection


def fonts_for(text: str) -> tuple[list[Font], set[str]]:
    """The fonts to use, best first, and the characters that none of them has."""
    missing = {c for c in text if unicodedata.category(c) not in ("Cc", "Cf")}
    fonts = []
    for line in _by_preference().splitlines():
        file, index, coloured, charset = line.split("\t")
        if coloured == "True" or Path(file).suffix.lower() not in (".ttf", ".otf", ".ttc"):
            continue
        spans = [[int(end, 16) for end in span.split("-")] for span in charset.split()]
        if has := {c for c in missing if any(span[0] <= ord(c) <= span[-1] for span in spans)}:
            # The high bits of an index name an instance of a variable font.
            fonts.append(Font(Path(file), int(index) & 0xFFFF))
            missing -= has
    if not fonts:
        raise InputError(f"No font is installed. {INSTALL}")
    return fonts, missing


def _by_preference() -> str:
    try:
        asked = ["fc-match", "--sort", "--format", _FORMAT, FAMILY]
        return subprocess.run(asked, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(f"Printing needs fontconfig and a font. {INSTALL}") from error
