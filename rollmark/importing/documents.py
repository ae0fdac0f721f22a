"""The pages of a scan or a photo, one at a time, so that a long PDF needs little memory."""

import io
import struct
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import PIL.Image

from rollmark.camera.photos import MAX_PIXELS, read_photo
from rollmark.errors import SampleError
from rollmark.samples import Image

MAX_PAGES = 200
LONG_SIDE_PX = 2340  # A4 at 200 dots an inch
_PDFIUM = threading.Lock()  # it crashes if two threads are inside it, even with two documents


def read_pages(
    source: Path | bytes, name: str | None = None, long_side_px: int = LONG_SIDE_PX
) -> Iterator[Image]:
    """Each page of a PDF or TIFF, or the one page of any other picture, as upright BGR.

    A PDF's page is drawn `long_side_px` long whatever size it claims, since phones and scanners
    claim anything. Pictures keep their own size.
    """
    name = name or (source.name if isinstance(source, Path) else "The file")
    head = _head(source)
    if b"%PDF-" in head:
        yield from _pdf_pages(source, name, long_side_px)
    elif head.startswith((b"II*\0", b"MM\0*")):
        yield from _tiff_pages(source, name)
    else:
        yield read_photo(source, name)


def _head(source: Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source[:1024]
    try:
        with source.open("rb") as file:
            return file.read(1024)
    except OSError:
        return b""  # `read_photo` says why


def _check_count(pages: int, name: str) -> None:
    if pages > MAX_PAGES:
        raise SampleError(f"{name} has more than {MAX_PAGES} pages. Split it.")


def _damaged(name: str) -> SampleError:
    return SampleError(f"{name} is cut short or damaged. Save or copy it again.")


def _tiff_pages(source: Path | bytes, name: str) -> Iterator[Image]:
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    too_large = SampleError(f"{name} has a page of more than {MAX_PIXELS // 10**6} megapixels.")
    try:
        with PIL.Image.open(file, formats=["TIFF"]) as tiff:
            count = getattr(tiff, "n_frames", 1)
            _check_count(count, name)
            for number in range(count):
                tiff.seek(number)
                if tiff.width * tiff.height > MAX_PIXELS:
                    raise too_large
                alone = io.BytesIO()
                tiff.copy().save(alone, "TIFF", compression="raw")
                yield read_photo(alone.getvalue(), name)
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        raise too_large from None
    except (OSError, ValueError, TypeError, SyntaxError, EOFError, struct.error) as error:
        raise _damaged(name) from error


def _pdf_pages(source: Path | bytes, name: str, long_side_px: int) -> Iterator[Image]:
    import pypdfium2

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(source)) as document:
            count = len(document)
        _check_count(count, name)
        for number in range(count):
            # Opened anew, because an open document keeps the pictures of every page it has drawn.
            with _PDFIUM, closing(pypdfium2.PdfDocument(source)) as document:
                page = document[number]
                scale = long_side_px / max(*page.get_size(), 1)
                with closing(page.render(scale, maybe_alpha=False)) as bitmap:
                    pixels = np.array(bitmap.to_numpy()[..., :3])
            yield pixels
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise SampleError(f"{name} has a password. Save a copy without one.") from error
        raise _damaged(name) from error
