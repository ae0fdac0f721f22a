"""The fonts of invented sheets. Those held out are used only to measure."""

from functools import cache

from PIL import ImageFont

PACKAGES = """fonts-breip fonts-bwht fonts-comic-neue fonts-crosextra-caladea
fonts-crosextra-carlito fonts-dancingscript fonts-dejavu fonts-dkg-handwriting fonts-ecolier-court
fonts-humor-sans fonts-kaushanscript fonts-kristi fonts-liberation fonts-noto-core fonts-open-sans
fonts-rufscript fonts-sjfonts"""

# Each printed family is a regular and a bold file.
PRINTED = [
    ("LiberationSans-Regular.ttf", "LiberationSans-Bold.ttf"),
    ("LiberationSerif-Regular.ttf", "LiberationSerif-Bold.ttf"),
    ("LiberationSerif-Regular.ttf", "LiberationSerif-BoldItalic.ttf"),
    ("Carlito-Regular.ttf", "Carlito-Bold.ttf"),
    ("LiberationSansNarrow-Regular.ttf", "LiberationSansNarrow-Bold.ttf"),
    ("LiberationMono-Regular.ttf", "LiberationMono-Bold.ttf"),
    ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"),
    ("NotoSerif-Regular.ttf", "NotoSerif-Bold.ttf"),
]
PRINTED_HELD_OUT = [
    ("Caladea-Regular.ttf", "Caladea-Bold.ttf"),
    ("OpenSans-Regular.ttf", "OpenSans-Bold.ttf"),
    ("DejaVuSerifCondensed.ttf", "DejaVuSerifCondensed-Bold.ttf"),
]
WRITTEN = [
    "BecauseWeBuild-Regular.otf", "BecauseWeConnect-Regular.otf", "BecauseWeCreate-Regular.otf",
    "BecauseWeLearn-Regular.otf", "BecauseWeMentor-Regular.otf", "ComicNeue-Italic.otf",
    "DancingScript-Regular.otf", "KaushanScript-Regular.otf", "Ecolier-court.ttf", "dkg.ttf",
    "Humor-Sans.ttf", "Kristi.ttf", "Delphine.ttf",
]  # fmt: skip
WRITTEN_HELD_OUT = [
    "Breip.ttf",
    "SteveHand.ttf",
    "Rufscript010.ttf",
    "BecauseWeOrganize-Regular.otf",
]


@cache
def open_font(file: str, size_px: int) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(file, size_px, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        packages = " ".join(PACKAGES.split())
        raise SystemExit(f"{file} is missing. On Debian: apt-get install {packages}") from None
