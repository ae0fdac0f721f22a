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
# A file, and the first and last code point of its letters.
OTHER_SCRIPTS = [
    ("NotoSansDevanagari-Regular.ttf", 0x915, 0x939),
    ("NotoSansBengali-Regular.ttf", 0x995, 0x9A8),
    ("NotoSansSinhala-Regular.ttf", 0xD9A, 0xDB1),
    ("NotoSansThai-Regular.ttf", 0xE01, 0xE2E),
    ("DejaVuSans.ttf", 0xFE8D, 0xFEF4),
    ("DejaVuSans.ttf", 0x430, 0x44F),
]
# By the role of the hands that write in them. A name with no suffix is a package of Fontsource's.
WRITTEN = {
    "learning": """BecauseWeBuild-Regular.otf BecauseWeConnect-Regular.otf
        BecauseWeCreate-Regular.otf BecauseWeLearn-Regular.otf BecauseWeMentor-Regular.otf
        ComicNeue-Italic.otf DancingScript-Regular.otf KaushanScript-Regular.otf Ecolier-court.ttf
        dkg.ttf Humor-Sans.ttf Kristi.ttf Delphine.ttf annie-use-your-telescope bad-script caveat
        cedarville-cursive gaegu homemade-apple indie-flower licorice liu-jian-mao-cao long-cang
        marck-script mr-de-haviland nanum-brush-script reenie-beanie rock-salt sacramento
        shadows-into-light sue-ellen-francisco swanky-and-moo-moo whisper""",
    "calibration": """architects-daughter chilanka gloria-hallelujah mansalva ms-madi
        nanum-pen-script vibur""",
    "held out": """Breip.ttf SteveHand.ttf Rufscript010.ttf BecauseWeOrganize-Regular.otf
        covered-by-your-grace handlee kalam oooh-baby schoolbell the-girl-next-door
        zhi-mang-xing""",
}


@cache
def open_font(name: str, size_px: int) -> ImageFont.FreeTypeFont:
    file = name if "." in name else f"{name}-latin-400-normal.woff"
    try:
        return ImageFont.truetype(file, size_px, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        from_npm = (font for font in " ".join(WRITTEN.values()).split() if "." not in font)
        raise SystemExit(
            f"{file} is missing. On Debian:\napt-get install {' '.join(PACKAGES.split())}\n"
            "npm install --prefix ~/.local/share/fonts/fontsource "
            + " ".join(f"@fontsource/{font}" for font in from_npm)
        ) from None
