"""Reading sheets, beside Tesseract reading only the print of the same photos."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from benchmarks.sheet_site import COURSE, Site, scratch_site
from benchmarks.timing import processor_s, race
from rollmark.camera.photos import read_photo
from rollmark.paper.cells.inspection import inspect_page
from rollmark.paper.recording.marks import record_cells
from rollmark.paper.rows.reading import Directions, Reader
from rollmark.web.app import create_app
from tests.factories import operator
from tests.web.site import administrator, logged_in
from training.sheets import layouts
from training.sheets.camera import photographed
from training.sheets.hands import Hands
from training.sheets.own_pages import invented_scrawl, sign, sign_in_cell

CLASS = 30
PHONE_PX = 4032
PEER = "tesseract on the same photo, which reads its print and no signature"
PDF_PAGES = int(os.environ.get("SHEET_PAGES", "10"))  # 100 takes two minutes


def run(data: Path) -> Iterator[dict]:
    cv2.setNumThreads(1)
    with scratch_site(CLASS, np.random.default_rng(0)) as site:
        site.enrol_on_paper(
            [[invented_scrawl(writer, n) for n in range(6)] for writer in range(CLASS)]
        )
        home = site.galleries.records.settings.home
        own = [_own_photo(site, home / f"own-{n}.jpg") for n in range(4)]

        def read(file: Path, directions: Directions) -> None:
            reading = Reader(operator(site.galleries.records), site.galleries, directions).read(
                inspect_page(read_photo(file))
            )
            record_cells(operator(site.galleries.records), site.galleries, reading.cells)

        yield race(
            "own sheet of 30 rows, verified and recorded",
            lambda f: read(f, Directions()),
            PEER,
            _ocr,
            own[:3],
            processor_s,
        )
        other = _other_photo(site, home / "other.jpg")
        told = (Directions(COURSE, [site.lecture().id]) for _ in range(2))
        yield race(
            "other sheet of 30 rows, with OCR",
            lambda f: read(f, next(told)),
            PEER,
            _ocr,
            [other] * 2,
            processor_s,
        )
        yield race(
            "own sheet, by the command",
            lambda f: _command(home, f),
            PEER,
            _ocr,
            own[3:],
            processor_s,
        )
        records = site.galleries.records
        client = logged_in(create_app(records), administrator(records))

        def upload(file: Path) -> None:
            client.post(
                f"/sheets/upload?course={COURSE}", files={"files": file.read_bytes()}
            ).raise_for_status()

        yield race("own sheet, upload to review page", upload, PEER, _ocr, own[:2], processor_s)
        yield _memory(home, own)


def _memory(home: Path, photos: list[Path]) -> dict:
    peaks = []
    for count in (2, PDF_PAGES):
        document = pypdfium2.PdfDocument.new()
        for n in range(count):
            page, picture = document.new_page(595, 842), pypdfium2.PdfImage.new(document)
            picture.load_jpeg(photos[n % len(photos)], inline=True)
            picture.set_matrix(pypdfium2.PdfMatrix().scale(595, 842))
            page.insert_obj(picture)
            page.gen_content()
        document.save(home / "scan.pdf")
        started = processor_s()
        peaks.append(_command(home, home / "scan.pdf"))
    return {
        "name": f"peak memory over a PDF of {PDF_PAGES} pages",
        "peer": "the same command on 2 pages",
        "ratio": round(peaks[0] / peaks[1], 2),
        "mb": peaks[1],
        "peer_mb": peaks[0],
        "ms_a_page": round(1000 * (processor_s() - started) / PDF_PAGES),
    }


def _own_photo(site: Site, file: Path) -> Path:
    page = site.sign_in_page()
    for row in range(CLASS):
        sign(page, sign_in_cell(row), invented_scrawl(row or 1, 6 + site.lectures))
    return _saved(photographed(page.pixels, site.rng), file)


def _other_photo(site: Site, file: Path) -> Path:
    hands = Hands([invented_scrawl(writer, 20) for writer in range(CLASS)], [], ["DejaVuSans.ttf"])
    ids, names = zip(*((student.id, student.name) for student in site.students), strict=True)
    sheet = layouts.Invented(
        hands, ("DejaVuSerif.ttf", "DejaVuSerif-Bold.ttf"), site.rng, ids, names
    )
    sheet.start(layouts.PORTRAIT)
    columns = [
        ("serial", 12, "No"),
        ("id", 35, "Index"),
        ("name", 75, "Name"),
        ("signed", 55, "Signature"),
    ]
    sheet.headings(16, 30, 8, columns)
    sheet.body(16, 38, [8] * CLASS, columns)
    return _saved(photographed(sheet.picture, site.rng), file)


def _saved(photo: np.ndarray, file: Path) -> Path:
    zoom = PHONE_PX / len(photo)
    cv2.imwrite(str(file), cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC))
    return file


def _command(home: Path, file: Path) -> int:
    """Returns its peak memory in megabytes."""
    # A child's own count would start from this process's size, so it reports its high-water mark.
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    code = f"{report}; from rollmark.cli.main import program; program()"
    command = [sys.executable, "-c", code, "sheet", "read", str(file), "--json"]
    ran = subprocess.run(
        command,
        env=os.environ | {"ROLLMARK_HOME": str(home)},
        capture_output=True,
        text=True,
        check=True,
    )
    return int(ran.stdout.split("VmHWM:")[1].split()[0]) // 1024


def _ocr(file: Path) -> None:
    subprocess.run(
        ["tesseract", file, "stdout"],
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        capture_output=True,
        check=True,
    )
