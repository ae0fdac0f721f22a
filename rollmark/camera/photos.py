"""The one reader of every picture that a user hands in: faces, signatures, sheets."""

import io
import struct
from functools import cache
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageOps, UnidentifiedImageError

from rollmark.errors import SampleError
from rollmark.samples import Image

MAX_PIXELS = 80_000_000  # a phone's full-size mode makes 48 to 64 million
MAX_BYTES = 200_000_000
# Pillow would also open EPS, by running Ghostscript on the user's file.
FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")


def read_photo(source: Path | bytes, name: str | None = None) -> Image:
    """The picture as (height, width, 3) BGR, upright, with white under any transparency."""
    name = name or (source.name if isinstance(source, Path) else "The picture")
    content = _content(source, name)
    too_large = SampleError(f"{name} has more than {MAX_PIXELS // 10**6} megapixels.")
    _register_heif()
    try:
        with PIL.Image.open(io.BytesIO(content), formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise too_large
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
            return _bgr(picture)
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        raise too_large from None
    except UnidentifiedImageError:
        raise SampleError(f"{name} is not a picture. Use JPEG, PNG, HEIC, WebP or TIFF.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        raise SampleError(f"{name} is cut short or damaged. Save or copy it again.") from error


def _content(source: Path | bytes, name: str) -> bytes:
    if isinstance(source, Path):
        try:
            with source.open("rb") as file:
                source = file.read(min(source.stat().st_size or MAX_BYTES, MAX_BYTES) + 1)
        except OSError as error:
            raise SampleError(f"{name} cannot be read: {error.strerror}.") from error
    if not source:
        raise SampleError(f"{name} is empty.")
    if len(source) > MAX_BYTES:
        raise SampleError(f"{name} is larger than {MAX_BYTES // 10**6} MB.")
    return source


@cache
def _register_heif() -> None:
    import pi_heif

    pi_heif.register_heif_opener()


def _bgr(picture: PIL.Image.Image) -> Image:
    if picture.mode.startswith(("I", "F")):
        picture = _eight_bit(picture)
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    pixels = np.frombuffer(bytearray(picture.tobytes("raw", "BGR")), np.uint8)
    return pixels.reshape(picture.height, picture.width, 3)


def _eight_bit(picture: PIL.Image.Image) -> PIL.Image.Image:
    """Pillow clips deep greys at 255, which turns a 16-bit scan white."""
    grey = np.nan_to_num(np.asarray(picture, dtype=np.float32))
    brightest = float(grey.max())
    white = next((top for top in (1, 255, 4095, 65535) if brightest <= top), brightest)
    return PIL.Image.fromarray(np.rint(grey.clip(0) * (255 / white)).astype(np.uint8))
