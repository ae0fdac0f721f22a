"""Exam scripts through Python, the command and the page. A script is one photographed A4 page."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import processor_s, race
from rollmark.camera.photos import read_photo
from rollmark.exams.files import File
from rollmark.exams.references import enrol_handwriting, handwriting_consent
from rollmark.exams.results import script_results
from rollmark.models.handwriting.encoder_input import SIDE_PX
from rollmark.models.handwriting.encoders import DINOV2
from rollmark.models.handwriting.engine import HandwritingEngine
from rollmark.records.consents import record_consent
from rollmark.records.database import Records
from rollmark.records.exams import Exam, open_scripts, save_script
from rollmark.records.templates import open_template, save_template
from rollmark.settings import load_settings
from rollmark.web.app import create_app
from tests.factories import add_students, operator
from tests.web.site import lecturer, logged_in
from training.datasets import people
from training.handwriting.photographs import photographed

PEER = "the same DINOv2 on every tile of the page at 150 dpi, with no cleaning"
SCRIPTS, CLASSES = 6, (30, 300)


def run(data: Path) -> Iterator[dict]:
    writers = [files for files in people(data, "handwriting.iam").values() if len(files) > 2]
    engine, clock = HandwritingEngine(), processor_s
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "final"
        folder.mkdir()
        records = Records(load_settings(Path(scratch) / "home"))
        add_students(records, **{str(n): f"Student {n}" for n in range(max(CLASSES))})
        for n, files in enumerate(writers[:SCRIPTS]):
            consent = handwriting_consent(with_signature=False)
            enrol_handwriting(operator(records), engine, str(n), [File.at(files[0])], consent)
            (folder / f"{n}.jpg").write_bytes(_phone_photo(files[1:3], n))
        scripts = sorted(folder.iterdir())

        def read(file: Path) -> object:
            return engine.read(read_photo(file))

        page = race("exam page of 12 megapixels, Python", read, PEER, _tiles, scripts[:3], clock)
        yield page

        client = logged_in(create_app(records), lecturer(records, "examiner", "CS101"))

        def upload(file: Path) -> None:
            sent = {"files": {"files": (file.name, file.read_bytes())}, "data": {"modified_ms": 0}}
            client.post("/exams/scripts?course=CS101&exam=web", **sent).raise_for_status()

        yield race("exam script, web", upload, PEER, _tiles, scripts[:3], clock)
        yield _command(records, folder, scripts)
        for count in CLASSES:
            yield _ranking(records, engine, count, page["ms"])
        records.close()


def _phone_photo(pages: list[Path], seed: int) -> bytes:
    greys = [cv2.imread(str(page), cv2.IMREAD_GRAYSCALE) for page in pages]
    sheet = np.vstack([cv2.resize(grey, None, fx=1000 / grey.shape[1], fy=1) for grey in greys])
    photo = read_photo(photographed(sheet[:1400], np.random.default_rng(seed)))
    zoom = (12e6 / photo[..., 0].size) ** 0.5
    return cv2.imencode(".jpg", cv2.resize(photo, None, fx=zoom, fy=zoom))[1].tobytes()


def _tiles(file: Path) -> None:
    size = (5 * SIDE_PX, 8 * SIDE_PX)
    grey = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
    for row in np.split(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), 8):
        for tile in np.split(row, 5, axis=1):
            DINOV2.encode(tile)


def _command(records: Records, folder: Path, scripts: list[Path]) -> dict:
    peaks = []

    def check(_: None) -> None:
        command = [sys.executable, "-m", "rollmark", "exam", "check", folder, "--course", "CS101"]
        home = os.environ | {"ROLLMARK_HOME": str(records.settings.home)}
        with subprocess.Popen(command, env=home, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("rollmark exam check failed.")
        peaks.append(usage.ru_maxrss // 1024)

    name = f"exam of {len(scripts)} scripts, command with start-up"
    result = race(name, check, PEER, lambda _: list(map(_tiles, scripts)), [None], processor_s)
    return result | {"peak_mb": peaks[0]}


def _ranking(records: Records, engine: HandwritingEngine, count: int, page_ms: float) -> dict:
    """The class is made of copies of the scripts that the command has read."""
    exam, read = Exam("CS101", f"of {count}"), open_scripts(records, Exam("CS101", "final"))
    with records.writing():
        for n in range(count):
            copied = read[n % len(read)]
            if n >= len(read):
                template = open_template(records, copied.student, "handwriting", engine.model_id)
                record_consent(records, str(n), ["handwriting"], who="benchmark")
                save_template(records, str(n), "handwriting", engine.model_id, template, who="")
            save_script(records, exam, replace(copied, student=str(n)), "")
    started = processor_s()
    script_results(operator(records), exam)
    ms = 1000 * (processor_s() - started)
    return {
        "name": f"ranking {count} checked scripts, with every pair",
        "peer": "reading their pages again, at the time a page took above",
        "ratio": round(count * page_ms / ms, 2),
        "ms": round(ms, 2),
    }
